"""What every kind of environment has in common."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from qrl.errors import InputError
from qrl.graph import UNREACHABLE
from qrl.mdp import DEFAULT_DISCOUNT, MDP
from qrl.settings import Count, Settings, Subgoals


class Size(NamedTuple):
    states: int
    outcomes: int


class Environment(Settings):
    kind: str
    discount: Annotated[float, Field(ge=0, le=1)] = DEFAULT_DISCOUNT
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

    def bare(self) -> Self:
        """With only the settings that `build` uses."""
        shared = {key: field.default for key, field in Environment.model_fields.items() if key != "kind"}
        return self.model_copy(update=shared)

    def model(self) -> MDP:
        self.size()
        return replace(self.build(), discount=self.discount, source=self.bare().plain())


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise not_utf8(path) from None


def not_utf8(path: Path) -> InputError:
    return InputError(f"{path.name} is not UTF-8 text; save it as UTF-8")


def require_way_to_goal(mdp: MDP) -> MDP:
    if (mdp.graph.goal_distance[mdp.graph.starts] == UNREACHABLE).all():
        raise InputError("goal: no path leads to it from the start")
    return mdp
