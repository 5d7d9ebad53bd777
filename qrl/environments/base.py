"""What every kind of environment has in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.core.errors import InputError
from qrl.core.graph import UNREACHABLE
from qrl.core.mdp import MAX_REWARD, MDP, Criterion
from qrl.core.settings import Count, Settings, Solver, Subgoals, TreeSettings
from qrl.environments.horizon import with_horizon
from qrl.environments.live import LiveTask
from qrl.environments.variables import states_from


class Size(NamedTuple):
    states: int
    outcomes: int


class Environment(Settings):
    episode_length_matters: ClassVar[bool] = False  # enough to work it out at every checkpoint

    kind: str
    discount: Annotated[float, Field(ge=0, le=1)] | None = None
    """By default what the task's file says, else 0.99."""
    criterion: Criterion | None = None
    """With average, the long-run reward a step counts, and the discount only guides the learners."""
    steps: Count | None = None
    """One run's budget. By default 1,000 for each state-action pair, from 100,000 to 100 million; live, 10,000."""
    seeds: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """Its own number of runs, in place of the study's."""
    episode_limit: Count | None = None
    """Steps after which a learner's episode is cut short. By default 10 a state, and at least 200."""
    subgoals: Subgoals = "modify"
    """Modify's subgoals, as many random states, or a list of states."""
    solver: Solver | None = None
    """By default modified policy iteration, or with a horizon backward induction."""
    horizon: Count | None = None
    """The episode ends after this many steps. The time becomes part of the state."""
    tree: TreeSettings | bool | None = None
    """The policy as a decision tree. By default a task with variables gets one, where that takes seconds."""
    after: str | None = None
    """An environment's name. Each learner warm starts from where it ended there, and also runs from scratch."""
    sweep: dict[str, Any] | None = None
    """A list of values for some keys. It makes one environment for each combination."""

    @model_validator(mode="after")
    def _has_a_long_run(self) -> Self:
        if self.criterion == "average" and self.horizon is not None:
            raise ValueError("criterion: a task with a horizon has no long run; remove one of the two")
        return self

    @abstractmethod
    def build(self) -> MDP:
        """Returns the model with no horizon. It must not depend on the keys above, so that changing them reuses it."""

    def size(self) -> Size:
        """Returns a cheap estimate, to size jobs. It refuses what is surely past the limits."""
        return Size(10_000, 100_000)

    def describe(self) -> str:
        """Says what the task is, as the start of the report's first sentence on it."""
        return "A model made in Python"

    def libraries(self) -> tuple[str, ...]:
        """Names the libraries that `build` uses, beyond NumPy and SciPy."""
        return ()

    def states_as_given(self, mdp: MDP) -> Sequence[Any]:
        """Returns what a user's function is shown in each state. With a horizon, those of the first step."""
        return states_from(mdp) if mdp.variables else mdp.state_names

    def actions_as_given(self, mdp: MDP) -> Sequence[Any]:
        """Returns what a user's function answers for each action."""
        return mdp.action_names

    @property
    def has_variables(self) -> bool:
        return True

    @property
    def live_task(self) -> LiveTask | None:
        """It is set if there is no model, and learners step a simulator."""
        return None

    @property
    def has_simulator(self) -> bool:
        """Whether the model only stands in for a simulator, in which policies can be tried."""
        return False

    def bare(self) -> Self:
        """Keeps only the settings that decide the model."""
        kept = ("kind", "horizon", "criterion")
        shared = {key: field.default for key, field in Environment.model_fields.items() if key not in kept}
        return self.model_copy(update=shared)

    def as_simulator(self) -> Self:
        """Keeps only the settings that decide what a live task does."""
        return self.model_copy(update={"steps": None, "tree": None, "seeds": None})

    def model(self) -> MDP:
        self.size()
        mdp = self.build()
        if not (np.abs(mdp.reward_bounds) <= MAX_REWARD).all():
            raise InputError(f"a reward is not finite, or beyond the limit of {MAX_REWARD:.0e}; scale the rewards down")
        criterion = self.criterion or ("discounted" if self.horizon else mdp.criterion)
        mdp = replace(mdp, source=self.bare().plain(), criterion=criterion).with_discount(self.discount)
        return mdp if self.horizon is None else with_horizon(mdp, self.horizon)


def source_of(path: Path | None) -> str:
    return "Python" if path is None else f"the file {path.name}"


def in_costs_if_nothing_pays(mdp: MDP) -> MDP:
    """A task of the user's that has costs and no positive reward is about costs, whatever its column is called."""
    least, greatest = mdp.reward_bounds
    return replace(mdp, in_costs=mdp.in_costs or least < 0 >= greatest)


def require_way_to_goal(mdp: MDP) -> MDP:
    if (mdp.graph.goal_distance[mdp.graph.starts] == UNREACHABLE).all():
        raise InputError("goal: no path leads to it from the start")
    return mdp
