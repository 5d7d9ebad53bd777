"""Results on disk: dataclasses of arrays as .npz files, written whole or not at all, and never pickled."""

import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from qrl.core.errors import InputError

T = TypeVar("T")
PARTIAL = ".partial"
_type_hints = cache(get_type_hints)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Removes a result that fails its checksum, so that the next run makes it again."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        path.unlink()
        raise InputError(f"{path} was damaged and has been removed; run again") from error


def save(path: Path, result: Any) -> None:
    """Each array goes under its dotted name, such as `seed_3.q`, and all else into the JSON text `index`."""
    arrays: dict[str, Any] = {}
    index = json.dumps(_flatten(result, "", arrays), default=np.generic.item)
    with atomically(path) as partial, partial.open("wb") as file:
        np.savez(file, index=np.frombuffer(index.encode(), np.uint8), **arrays)


def load(path: str | Path, kind: type[T]) -> T:
    with reading(Path(path)), np.lib.npyio.NpzFile(Path(path).open("rb"), own_fid=True) as arrays:
        index = json.loads(arrays["index"].tobytes())
        return rebuild(kind, index, lambda _, part: arrays[part["array"]] if list(part) == ["array"] else None)


def _flatten(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name.lstrip(".")] = value
        return {"array": name.lstrip(".")}
    if is_dataclass(value):
        return {part.name: _flatten(getattr(value, part.name), f"{name}.{part.name}", arrays) for part in fields(value)}
    if isinstance(value, dict):
        return {key: _flatten(item, f"{name}.{key}", arrays) for key, item in value.items()}
    if isinstance(value, list) and value and not isinstance(value[0], str):
        names = [f"seed_{item.seed}" if hasattr(item, "seed") else number for number, item in enumerate(value)]
        return [_flatten(item, f"{name}.{own}", arrays) for own, item in zip(names, value, strict=True)]
    return value


def rebuild(kind: Any, stored: Any, resolve: Callable[[Any, dict[str, Any]], Any]) -> Any:
    """Makes a `kind` from JSON data. `resolve` gives what a dict refers to, or None if it is plain."""
    if isinstance(stored, dict) and (found := resolve(kind, stored)) is not None:
        return found
    if isinstance(kind, UnionType) and stored is not None:  # dataclasses are told apart by their fields
        classes = filter(is_dataclass, get_args(kind))
        fitting = (each for each in classes if {part.name for part in fields(each)} == {*stored})
        return rebuild(next(fitting, get_args(kind)[0]), stored, resolve)
    if get_origin(kind) is list:
        return [rebuild(get_args(kind)[0], item, resolve) for item in stored]
    if get_origin(kind) is dict and get_args(kind)[1] is not Any:
        return {key: rebuild(get_args(kind)[1], item, resolve) for key, item in stored.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        hints = _type_hints(kind)
        return kind(**{name: rebuild(hints[name], part, resolve) for name, part in stored.items()})
    return stored
