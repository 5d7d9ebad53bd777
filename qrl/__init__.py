"""A laboratory for tabular reinforcement learning. The calls that users make are in `qrl.api`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qrl import fingerprint  # noqa: F401 (which notes the state of the source before any more of it is loaded)

if TYPE_CHECKING:
    from qrl.api.advice import recommend
    from qrl.api.agents import agent, load_agent
    from qrl.api.figures import plot, report
    from qrl.api.learning import learn
    from qrl.api.tasks import environment, evaluate, export, merge, modify, solve, to_gymnasium
    from qrl.errors import InputError

_MODULES = {
    **dict.fromkeys(["agent", "load_agent"], "qrl.api.agents"),
    **dict.fromkeys(["plot", "report"], "qrl.api.figures"),
    **dict.fromkeys(["environment", "evaluate", "export", "merge", "modify", "solve", "to_gymnasium"], "qrl.api.tasks"),
    "learn": "qrl.api.learning",
    "recommend": "qrl.api.advice",
    "InputError": "qrl.errors",
}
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
    "plot",
    "recommend",
    "report",
    "solve",
    "to_gymnasium",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that a workflow job does not pay seconds for libraries that only notebooks need.
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'qrl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
