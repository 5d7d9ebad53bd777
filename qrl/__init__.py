"""A laboratory for decisions and reinforcement learning. The calls that users make are in `qrl.api`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qrl.core import fingerprint  # which notes the state of the source before any more of it is loaded

if TYPE_CHECKING:
    from qrl.api.advice import recommend
    from qrl.api.agents import agent, load_agent
    from qrl.api.assessing import assess, evaluate
    from qrl.api.figures import plot, report
    from qrl.api.learning import learn
    from qrl.api.tasks import environment, export, merge, modify, solve, to_gymnasium
    from qrl.api.trees import load_tree, tree
    from qrl.core.errors import InputError

_CALLS = {
    "qrl.api.advice": ["recommend"],
    "qrl.api.agents": ["agent", "load_agent"],
    "qrl.api.assessing": ["assess", "evaluate"],
    "qrl.api.figures": ["plot", "report"],
    "qrl.api.learning": ["learn"],
    "qrl.api.tasks": ["environment", "export", "merge", "modify", "solve", "to_gymnasium"],
    "qrl.api.trees": ["load_tree", "tree"],
    "qrl.core.errors": ["InputError"],
}
_MODULES = {name: module for module, names in _CALLS.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    # Lazy, so that a workflow job does not pay seconds for libraries that only notebooks need.
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'qrl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
