"""A task as the Python calls hand it out."""

from dataclasses import dataclass, field, fields
from functools import cached_property

from qrl.environments.base import Environment, Size
from qrl.errors import InputError
from qrl.mdp import MDP
from qrl.structure.modify import Structure, structure_of


class _Given(Environment):
    """The default settings, for a model that no settings built, such as a merged one."""

    kind: str = "task"

    def build(self) -> MDP:
        raise NotImplementedError

    def size(self) -> Size:
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class Live:
    """A simulator with no table."""

    settings: Environment

    def __repr__(self) -> str:
        return f"Live({self.settings.plain().get('id')})"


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
            hint = '; for a Gymnasium environment, give its id with kind="gymnasium"' * hasattr(model, "action_space")
            raise InputError(f"task: should come from qrl.environment, but is of type {type(model).__name__}{hint}")
        return cls(**{part.name: getattr(model, part.name) for part in fields(MDP)}, settings=settings or _Given())

    @cached_property
    def structure(self) -> Structure:
        return structure_of(self)
