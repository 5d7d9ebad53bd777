"""All that an agent has learned, as named arrays.

The names are those of its attributes and their fields, and saved agents hold them. Renaming or reshaping
one therefore needs a new agent format, with a migration.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qrl.learning.agent import CompiledAgent


def snapshot(agent: CompiledAgent[Any]) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for name in agent.saved:
        arrays |= _arrays(getattr(agent, name), name)
    return arrays


def restore(agent: CompiledAgent[Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Into a new agent with the same settings."""
    for name in agent.saved:
        setattr(agent, name, _restored(getattr(agent, name), name, arrays))


def _arrays(value: Any, name: str) -> dict[str, np.ndarray]:
    if not isinstance(value, tuple):
        return {name: np.asarray(value)}
    parts = (_arrays(getattr(value, field), f"{name}.{field}") for field in value._fields)  # type: ignore[attr-defined]
    return {key: array for part in parts for key, array in part.items()}


def _restored(new: Any, name: str, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(new, tuple):
        fields = new._fields  # type: ignore[attr-defined]
        return type(new)(*(_restored(getattr(new, field), f"{name}.{field}", arrays) for field in fields))
    stored = arrays[name]
    if stored.ndim != np.ndim(new):
        raise ValueError(f"{name} has the wrong shape")
    return stored.astype(new.dtype) if isinstance(new, np.ndarray) else type(new)(stored.item())
