"""Reading a task from an .npz file: qrl's own versioned format, or any layout of arrays."""

import json
import math
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO, get_args

import numpy as np

from qrl.core.errors import InputError
from qrl.core.graph import REDRAW
from qrl.core.mdp import SUM_TOLERANCE, Criterion, Layout, Outcomes
from qrl.formats.arrays import MAX_BYTES, Arrays, read_arrays, read_discount, refuse_unknown
from qrl.formats.listing import READABLE, Listing, ReadOptions

FORMAT_VERSION = 1
_OWN_ARRAYS = {*Outcomes._fields, "qrl_format", "labels", "start", "goal", "discount", "cells", "arrows", "variables"}
_STATED = ("texts", "criterion", "in_costs")


def read_npz(path: Path, options: ReadOptions) -> Listing:
    try:
        arrays = load_arrays(path, options.ignore)
        if "qrl_format" not in arrays:
            return read_arrays(arrays, replace(options, ignore=[]))
        if options.layout is not None or options.arrays:
            raise InputError(
                f"{'arrays' if options.arrays else 'layout'} has no effect on a model that qrl exported; remove it"
            )
        return _own_format(arrays)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is not an .npz file of plain numeric arrays ({error}); {READABLE}") from None


def load_arrays(path: Path, ignore: list[str]) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        if absent := [name for name in ignore if name not in members]:
            raise InputError(f"it has no array {absent[0]!r} to ignore")
        wanted = {name: member for name, member in members.items() if name not in ignore}
        as_stored = "qrl_format" in wanted
        if sum(_bytes_needed(archive.open(member), as_stored) for member in wanted.values()) > MAX_BYTES:
            raise InputError(f"its arrays unpack to more than the limit of {MAX_BYTES:,} bytes")
        return {name: np.lib.format.read_array(archive.open(member)) for name, member in wanted.items()}


def _bytes_needed(file: IO[bytes], as_stored: bool) -> int:
    """Reads only the array's header."""
    first = np.lib.format.read_magic(file) == (1, 0)
    shape, _, kind = (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(file)
    return math.prod(shape) * max(kind.itemsize, 1 if as_stored else 8)


def _own_format(arrays: Arrays) -> Listing:
    if arrays["qrl_format"] > FORMAT_VERSION:
        raise InputError(f"it has format {arrays['qrl_format']}, which needs a newer qrl")
    refuse_unknown(sorted(set(arrays) - _OWN_ARRAYS))
    labels = json.loads(arrays["labels"].tobytes())
    rows = Outcomes._make([*(arrays[name] for name in Outcomes._fields[:-1]), arrays.get("wins")])
    start, names, actions = arrays["start"], labels["states"], labels["actions"]
    variables = dict(zip(labels.get("variables", []), arrays.get("variables", np.zeros(0)).tolist(), strict=True))
    limits = (rows.state, 0, len(start)), (rows.action, 0, len(actions)), (rows.successor, REDRAW, len(start))
    pair = np.unique(rows.state.astype(np.int64) * len(actions) + rows.action, return_inverse=True)[1]
    if not (
        all(((low <= column) & (column < high)).all() for column, low, high in limits)
        and len(start) == len(names) == len(arrays["goal"])
        and np.isfinite(rows.reward).all()
        and (rows.probability > 0).all()
        and (np.abs(np.bincount(pair, rows.probability) - 1) <= SUM_TOLERANCE).all()
        and (start >= 0).all()
        and all(len(own) == len(start) for own in variables.values())
        and all(np.nanmax(variables[name]) < len(own) for name, own in labels.get("texts", {}).items())
        and labels.get("criterion", "discounted") in get_args(Criterion)
    ):
        raise InputError("its arrays do not describe a model")
    layout = Layout(arrays["cells"], arrows=arrays.get("arrows"), **labels["layout"]) if "layout" in labels else None
    goal = arrays["goal"].astype(bool)
    listing = Listing(rows, names, actions, start, goal, discount=read_discount(arrays), layout=layout, exported=True)
    return replace(listing, variables=variables, **{key: labels[key] for key in _STATED if key in labels})
