"""A laboratory for tabular reinforcement learning. The calls that users make are in `qrl.api`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qrl.api import agent, environment, evaluate, export, learn, load_agent, merge, modify, solve, to_gymnasium
    from qrl.errors import InputError

__all__ = [
    "InputError",
    "agent",
    "environment",
    "evaluate",
    "export",
    "learn",
    "load_agent",
    "merge",
    "modify",
    "solve",
    "to_gymnasium",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that a workflow job does not pay seconds for libraries that only notebooks need.
    if name in __all__:
        return getattr(import_module("qrl.api"), name)
    raise AttributeError(f"module 'qrl' has no attribute {name!r}")
