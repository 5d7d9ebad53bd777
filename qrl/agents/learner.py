"""What the settings of every learning method have in common."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from qrl.agents.base import Agent
from qrl.agents.prior import Knows
from qrl.core.settings import Count, Settings, Subgoals
from qrl.environments.base import Environment


class Learner(Settings):
    cost: ClassVar[float] = 1.0  # of a step, against Q-learning's, to size jobs
    is_built_in: ClassVar[bool] = True
    description: ClassVar[str] = "{method}{features} is a learner"  # for the report, filled in from its settings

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
    def agent(self, prior: Any, rng: np.random.Generator) -> Agent:
        """Makes one run's agent. `prior` is of the type in `qrl.agents.prior` that `knowledge` selects."""

    def without_table(self) -> Self:
        """Returns it with the defaults that it has on a live task."""
        return self

    @property
    def knowledge(self) -> Knows:
        """By default it is the method's key `knows`, if it has one."""
        return getattr(self, "knows", "nothing")

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those that its steps depend on, beyond NumPy, SciPy and numba."""
        return ("scikit-learn",) if self.knowledge == "observations" else ()

    @property
    def stated_knowledge(self) -> Knows:
        """What it knew, for the report. A shield is made from the graph."""
        return "graph" if self.shield and self.knowledge != "model" else self.knowledge

    @property
    def uses_subgoals(self) -> bool:
        return False

    def unused(self) -> dict[str, str]:
        return {} if self.uses_subgoals else {"subgoals": "a method and settings that use subgoals"}

    def unmet_need(self, environment: Environment) -> str | None:
        """Returns what the method needs, if this environment does not suit it."""
        if (task := environment.live_task) is None:
            return None if self.knowledge != "observations" or environment.has_variables else "a task with variables"
        knows = self.without_table().knowledge
        if knows in ("graph", "model") or self.merge_episode is not None or self.shield:
            return "a table for these settings, and a live task has none"
        if knows == "nothing" and task.states.continuous and task.bins is None:
            other = ", or else knows: observations" if not self.is_built_in else ""
            return f"bins, as the observation is continuous{other}"
        return None

    @property
    def merge_episode(self) -> int | None:
        """The episode after which its states are merged, if they are."""
        return None

    def before_merge(self) -> Self:
        """Keeps only the settings that are used until then, so that learners which differ later share those runs."""
        return self
