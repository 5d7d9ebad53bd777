"""What an agent keeps when it is saved.

Each class declares the names under which its attributes are stored, so the code may be renamed while files keep
theirs. What follows from the settings is not stored. Changing a stored name or its shape takes a new format, with a
step in `migrations`.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Arrays = Mapping[str, np.ndarray]


def stored(names: str) -> Callable[[type[T]], type[T]]:
    """Declares a class's saved state, as in "tries action_values=q =table".

    Each word is a stored name, and after `=` the attribute that holds it, if that is called otherwise. For an attribute
    with a saved state of its own the name is a prefix, which may be empty.
    """

    def declare(kind: Any) -> type[T]:
        own = {word.rpartition("=")[2]: word.partition("=")[0] for word in names.split()}
        kind.stored_as = getattr(kind, "stored_as", {}) | own
        return kind

    return declare


def state_of(value: Any, name: str = "") -> dict[str, np.ndarray]:
    if not hasattr(value, "stored_as"):
        return {} if value is None else {name: np.asarray(value)}
    return {key: array for _, part, own in _parts(value, name) for key, array in state_of(part, own).items()}


def restored(blank: Any, arrays: Arrays, name: str = "") -> Any:
    """`blank` was made with the same settings. A named tuple is replaced, and any other object is changed."""
    if hasattr(blank, "stored_as"):
        found = {attribute: restored(part, arrays, own) for attribute, part, own in _parts(blank, name)}
        if hasattr(blank, "_replace"):
            return blank._replace(**found)
        vars(blank).update(found)
    elif blank is not None:
        if arrays[name].ndim != np.ndim(blank):
            raise ValueError(f"{name} has the wrong shape")
        return arrays[name].astype(blank.dtype) if isinstance(blank, np.ndarray) else type(blank)(arrays[name].item())
    return blank


def _parts(value: Any, prefix: str) -> Iterator[tuple[str, Any, str]]:
    for attribute, name in value.stored_as.items():
        yield attribute, getattr(value, attribute), ".".join(filter(None, [prefix, name]))
