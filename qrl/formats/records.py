"""Lines of JSON, Parquet files, and arrays as in D4RL (Fu et al., 2020), each as a data frame."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qrl.core.errors import InputError, blaming
from qrl.core.mdp import refuse_oversize
from qrl.core.spaces import MAX_VARIABLES
from qrl.formats.arrays import MAX_BYTES
from qrl.formats.listing import READABLE
from qrl.formats.npz_reader import load_arrays
from qrl.formats.text import not_utf8

_CHUNK = 100_000  # lines held as Python objects at a time
_ONE_A_LINE = "each line should be one JSON object"
_ENDS = ("terminals", "timeouts", "terminations", "truncations")


def of_json_lines(path: Path, ignore: list[str]) -> pd.DataFrame:
    parts = list[pd.DataFrame]()
    try:
        with blaming(path.name), path.open(encoding="utf-8-sig") as file:
            while lines := [*islice(file, _CHUNK)]:
                refuse_oversize(0, len(parts) * _CHUNK + len(lines))
                records = json.loads(f"[{','.join(line if line.strip() else '{}' + line for line in lines)}]")
                if len(records) != len(lines) or not all(type(record) is dict for record in records):
                    raise InputError(_ONE_A_LINE)
                parts.append(flattened(pd.DataFrame(records), ignore))
    except UnicodeDecodeError:
        raise not_utf8(path.name, READABLE) from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {len(parts) * _CHUNK + error.lineno}: {_ONE_A_LINE}") from None
    except RecursionError as error:
        raise InputError(f"{path.name}: {error}") from None
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True)


def of_parquet(path: Path, ignore: list[str]) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(f"{path.name}: reading Parquet needs pyarrow; run pip install pyarrow") from None
    try:
        with blaming(path.name):
            about = parquet.read_metadata(path)
            refuse_oversize(0, about.num_rows)
            if 8 * about.num_rows * about.num_columns > MAX_BYTES:
                raise InputError(f"its columns unpack to more than the limit of {MAX_BYTES:,} bytes")
            return flattened(pd.read_parquet(path, engine="pyarrow"), ignore)
    except (ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not a Parquet file, or is damaged ({error})") from None


def of_npz(path: Path, ignore: list[str]) -> pd.DataFrame:
    try:
        return of_arrays(load_arrays(path, ignore) | dict.fromkeys(ignore), ignore)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise InputError(f"{path.name} is not an .npz file of plain arrays ({error})") from None


def of_arrays(given: Mapping[str, Any], ignore: list[str]) -> pd.DataFrame:
    """An ignored array leaves an empty column, whatever its shape."""
    arrays = {str(name): _as_array(name, own) for name, own in _unnested(given, ignore).items()}
    if not arrays:
        raise InputError("there are no arrays")
    _split_final_observations(arrays)
    first, steps = next((name, len(own)) for name, own in arrays.items())
    if other := next((name for name, own in arrays.items() if len(own) != steps), None):
        raise InputError(
            f"{first} has {steps:,} entries and {other} {len(arrays[other]):,}. A log has one for each step; list any "
            "other array under ignore"
        )
    refuse_oversize(0, steps)
    columns = {title: column for name, own in arrays.items() for title, column in _columns(name, own).items()}
    return pd.DataFrame(columns | dict.fromkeys(given.keys() & {*ignore}, np.nan))


def flattened(frame: pd.DataFrame, ignore: list[str]) -> pd.DataFrame:
    """Gives each item of a cell that holds a list or a dict a column of its own, such as state_0 or state.x."""
    frame = frame.reset_index(drop=not any(frame.index.names))
    parts = [_flattened(frame.iloc[:, place], ignore) for place in range(frame.shape[1])]
    return pd.concat(parts, axis=1) if parts else frame


def _flattened(column: pd.Series, ignore: list[str]) -> pd.DataFrame:
    name, filled = str(column.name), column.dropna() if column.dtype == object else column[:0]
    if filled.empty or not isinstance(filled.iloc[0], list | dict | np.ndarray):
        return column.to_frame()
    if name in ignore:
        return pd.DataFrame({name: np.nan}, column.index)
    if isinstance(filled.iloc[0], dict):
        if not all(isinstance(cell, dict) for cell in filled):
            raise InputError(f"some entries of {name} are objects, and some are not")
        parts = flattened(pd.json_normalize(filled.tolist()).add_prefix(f"{name}."), ignore)
    else:
        parts = pd.DataFrame(_columns(name, _as_array(name, filled.tolist())))
    return parts.set_axis(filled.index).reindex(column.index)


def _unnested(given: Mapping[str, Any], ignore: list[str], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, own in given.items():
        if (title := f"{prefix}{name}") not in ignore:
            found |= _unnested(own, ignore, f"{title}.") if isinstance(own, Mapping) else {title: own}
    return found


def _as_array(name: str, given: Any) -> np.ndarray:
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(f"the entries of {name} differ in their length") from None
    if not array.ndim:
        raise InputError(f"{name} is a single value, and a log has one for each step; list it under ignore")
    return array.astype(str) if array.dtype.kind == "S" else array


def _columns(name: str, array: np.ndarray) -> dict[str, Any]:
    """An action of several numbers is named by all of them."""
    array = array.reshape(len(array), int(np.prod(array.shape[1:])))
    if array.shape[1] > MAX_VARIABLES:
        raise InputError(f"each entry of {name} has {array.shape[1]:,} numbers; the limit is {MAX_VARIABLES}")
    if array.shape[1] == 1:
        return {name: array[:, 0]}
    if name.lower() in ("action", "actions"):
        distinct, which = np.unique(array, axis=0, return_inverse=True)
        return {name: np.array([f"({','.join(map(str, row))})" for row in distinct], object)[which]}
    return {f"{name}_{place}": array[:, place] for place in range(array.shape[1])}


def _split_final_observations(arrays: dict[str, np.ndarray]) -> None:
    """As in Minari, each episode may have one more observation than steps."""
    flags = [arrays[name].ravel() != 0 for name in _ENDS if name in arrays]
    if not flags or len({*map(len, flags)}) > 1 or not len(flags[0]):
        return
    ends = np.logical_or.reduce(flags)
    place = np.arange(len(ends)) + np.append(0, ends[:-1].cumsum())
    for name in [name for name in arrays if name.partition(".")[0] == "observations"]:
        if len(own := arrays[name]) == place[-1] + 2 and f"next_{name}" not in arrays:
            arrays[name], arrays[f"next_{name}"] = own[place], own[place + 1]
