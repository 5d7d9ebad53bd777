"""All that an agent has learned, as named arrays.

The names are those of its attributes and their fields, and saved agents hold them. Renaming or reshaping
one therefore needs a new agent format, with a migration.
"""

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

import numpy as np

from qrl.learning.continuous.forest import Forest
from qrl.learning.qualitative.mixture import UNIFORM

AGENT_FORMAT = 4


class Savable(Protocol):
    saved: ClassVar[tuple[str, ...]]  # the attributes to store


def snapshot(agent: Savable) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for name in agent.saved:
        arrays |= arrays_of(getattr(agent, name), name)
    return arrays


def restore(agent: Savable, arrays: Mapping[str, np.ndarray]) -> None:
    """Into a new agent with the same settings."""
    for name in agent.saved:
        setattr(agent, name, restored(getattr(agent, name), name, arrays))


def upgraded(saved: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A saved agent's arrays in the newest format."""
    arrays = dict(saved)
    if arrays["qrl_agent_format"] == 1 and "core.posterior.novelty" in arrays:
        unseen = arrays.pop("core.posterior.novelty") * arrays.pop("core.posterior.surprise")
        arrays["core.posterior.unseen"] = np.full(len(arrays["q"]), unseen)
        arrays["core.patience"] = arrays["core.round_end"]  # so its round runs to the end, as it would have
        arrays["core.round_end"], arrays["mixture"] = arrays["core.round_end"].reshape(1), UNIFORM
    if arrays["qrl_agent_format"] <= 2 and "core.patience" in arrays:
        arrays["core.stalled"] = np.zeros(1, bool)
    if arrays["qrl_agent_format"] <= 3 and "stretch.began" in arrays:  # it kept no masks
        actions = json.loads(arrays["settings"].tobytes())["actions"]["sizes"][0]
        arrays |= {"offered": np.ones((len(arrays["log"]), actions), bool), "legal": np.ones(actions, bool)}
        leaf = Forest(np.zeros(1, int), np.full(1, -1), np.zeros(1), np.zeros((1, 2), int), np.ones((1, actions)))
        arrays |= arrays_of(leaf, "round.model.legal")
    return arrays


def arrays_of(value: Any, name: str) -> dict[str, np.ndarray]:
    if not isinstance(value, tuple):
        return {name: np.asarray(value)}
    parts = (arrays_of(getattr(value, field), f"{name}.{field}") for field in value._fields)  # type: ignore[attr-defined]
    return {key: array for part in parts for key, array in part.items()}


def restored(new: Any, name: str, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(new, tuple):
        fields = new._fields  # type: ignore[attr-defined]
        return type(new)(*(restored(getattr(new, field), f"{name}.{field}", arrays) for field in fields))
    stored = arrays[name]
    if stored.ndim != np.ndim(new):
        raise ValueError(f"{name} has the wrong shape")
    return stored.astype(new.dtype) if isinstance(new, np.ndarray) else type(new)(stored.item())
