"""A task as the Python calls hand it out."""

from dataclasses import dataclass, field, fields
from functools import cached_property

from qrl.abstraction.solving import solve
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.environments.base import Environment
from qrl.environments.gym import Gymnasium
from qrl.planning.optimum import Optimum
from qrl.structure.modify import Structure, structure_of


class _Given(Environment):
    """The default settings, for a model that no settings built, such as a merged one."""

    kind: str = "task"

    def build(self) -> MDP:
        raise InputError("task: no settings built this model, so they cannot build it again")


@dataclass(frozen=True, repr=False)
class Live:
    """A simulator with no table."""

    settings: Gymnasium

    def __repr__(self) -> str:
        return f"Live({self.settings.id})"


@dataclass(frozen=True, eq=False, repr=False)
class Task(MDP):
    """A model, with the settings that say how to study it: its budget, episode limit, subgoals and solver."""

    settings: Environment = field(default_factory=_Given)

    @classmethod
    def of(cls, model: object, settings: Environment | None = None) -> "Task":
        if isinstance(model, Task):
            return model
        if isinstance(model, Live):
            raise InputError("task: a live task has no table, so it can only be learned. Give bins to estimate one")
        if not isinstance(model, MDP):
            hint = (
                '; for a Gymnasium environment, give its id with kind="gymnasium"'
                if hasattr(model, "action_space")
                else ""
            )
            raise InputError(f"task: should come from qrl.environment, but is of type {type(model).__name__}{hint}")
        return cls(**{part.name: getattr(model, part.name) for part in fields(MDP)}, settings=settings or _Given())

    @cached_property
    def optimum(self) -> Optimum:
        return solve(self, self.settings.solver)

    @cached_property
    def structure(self) -> Structure:
        return structure_of(self)


def as_task(given: MDP | Live) -> Task | Live:
    return given if isinstance(given, Live) else Task.of(given)
