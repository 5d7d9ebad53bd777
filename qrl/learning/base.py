"""What the settings of every learning method have in common."""

from abc import abstractmethod
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from qrl.environments.base import Environment
from qrl.learning.agent import Agent
from qrl.learning.observer import Observer
from qrl.learning.prior import Knows, ObservationKnowledge, PriorKnowledge
from qrl.settings import Count, Settings, Subgoals
from qrl.simulation.simulator import NEVER


class Phase(NamedTuple):
    """A later part of a run: the stage that prepares it from the run so far, and the stage that learns on."""

    name: str
    prepare: str
    learn: str
    libraries: tuple[str, ...] = ()


class Learner(Settings):
    cost: ClassVar[float] = 1.0  # of a step, against Q-learning's, to size jobs

    method: str
    steps: Count | dict[str, Count] | None = None
    """This learner's own budget, for all environments or by name."""
    only: Annotated[list[str], Field(min_length=1)] | None = None
    """The environments to run on. By default all that suit the method."""
    subgoals: Subgoals | None = None
    """In place of the environment's subgoals: modify, random, or a list of states."""

    label: str | None = None
    """Its name in figures and LaTeX, where text between dollar signs is mathematics."""
    shield: bool = False
    """Whether it is offered only the actions from which danger can be avoided for certain."""

    @abstractmethod
    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> Agent: ...

    def observer(self, prior: ObservationKnowledge, rng: np.random.Generator) -> Observer:
        """In place of `agent`, for a learner that knows observations."""
        raise NotImplementedError

    def without_table(self) -> Self:
        """With the defaults that it has on a live task."""
        return self

    @property
    def knowledge(self) -> Knows:
        return "nothing"

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those that its steps depend on, beyond NumPy, SciPy and numba."""
        return ("scikit-learn",) * (self.knowledge == "observations")

    @property
    def is_built_in(self) -> bool:
        return True

    @property
    def stated_knowledge(self) -> Knows:
        """What it knew, for the report. A shield is made from the graph."""
        return "graph" if self.shield and self.knowledge != "model" else self.knowledge

    @property
    def uses_subgoals(self) -> bool:
        return False

    def unused(self) -> dict[str, str]:
        return {} if self.uses_subgoals else {"subgoals": "a method and settings that use subgoals"}

    def unmet_need(self, environment: Environment | None) -> str | None:
        """What the method needs, if this environment does not suit it."""
        if environment is None:
            return None
        if (task := environment.live_task) is None:
            return None if self.knowledge != "observations" or environment.has_variables else "a task with variables"
        knows = self.without_table().knowledge
        if knows in ("graph", "model") or self.later_phases or self.shield:
            return "a table for these settings, and a live task has none"
        if knows == "nothing" and task.states.continuous and task.bins is None:
            other = ", or else knows: observations" if not self.is_built_in else ""
            return f"bins, as the observation is continuous{other}"
        return None

    @property
    def later_phases(self) -> tuple[Phase, ...]:
        return ()

    @property
    def first_phase_episodes(self) -> int:
        return NEVER

    def first_phase(self) -> Self:
        """With only the settings that the first phase uses, so that learners which differ later can share it."""
        return self
