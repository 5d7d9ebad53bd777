"""What every kind of environment has in common."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field

from qrl.arrays import Bools
from qrl.errors import InputError
from qrl.graph import UNREACHABLE
from qrl.mdp import MAX_REWARD, MDP
from qrl.settings import Count, Settings, Subgoals


class Size(NamedTuple):
    states: int
    outcomes: int


class Environment(Settings):
    kind: str
    discount: Annotated[float, Field(ge=0, le=1)] | None = None
    """By default what the task's file says, else 0.99."""
    steps: Count | None = None
    """One run's budget. By default 1,000 for each state-action pair, from 100,000 to 100 million."""
    episode_limit: Count | None = None
    """Steps after which a learner's episode is cut short. By default 10 a state, and at least 200."""
    subgoals: Subgoals = "modify"
    """Modify's subgoals, as many random states, or a list of states."""

    @abstractmethod
    def build(self) -> MDP:
        """The model. It must not depend on the keys above, so that changing them reuses it."""

    @abstractmethod
    def size(self) -> Size:
        """A cheap estimate, to size jobs. It refuses what is surely past the limits."""

    @property
    def has_simulator(self) -> bool:
        """Whether the model only stands in for a simulator, in which policies can be tried."""
        return False

    def real_returns(self, mdp: MDP, policies: list[Bools]) -> list[float]:
        """Each policy's mean return in that simulator."""
        return []

    def bare(self) -> Self:
        """With only the settings that `build` uses."""
        shared = {key: field.default for key, field in Environment.model_fields.items() if key != "kind"}
        return self.model_copy(update=shared)

    def model(self) -> MDP:
        self.size()
        mdp = self.build()
        if not (np.abs(mdp.reward_bounds) <= MAX_REWARD).all():
            raise InputError(f"a reward is not finite, or beyond the limit of {MAX_REWARD:.0e}; scale the rewards down")
        return replace(mdp, source=self.bare().plain()).with_discount(self.discount)


def read_text(path: Path, formats: str) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise not_utf8(path, formats) from None


def not_utf8(path: Path, formats: str) -> InputError:
    return InputError(f"{path.name} is not UTF-8 text; {formats}")


def require_way_to_goal(mdp: MDP) -> MDP:
    if (mdp.graph.goal_distance[mdp.graph.starts] == UNREACHABLE).all():
        raise InputError("goal: no path leads to it from the start")
    return mdp
