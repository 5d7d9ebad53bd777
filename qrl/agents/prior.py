"""What a learner is told besides its own steps. Its `knows` label selects the type, so cannot understate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.graph import Graph
from qrl.core.mdp import MDP
from qrl.core.spaces import ActionSpace, Space
from qrl.structure.modify import Structure

Knows = Literal["nothing", "observations", "graph", "model"]

_STEP_COST = 1e-3  # of the rewards' range, so that plans prefer short ways


@dataclass(frozen=True)
class PriorKnowledge:
    """A learner that knows nothing is told the legal actions, and bounds on the reward."""

    first_pair: Ints
    action: Ints
    discount: float
    reward_bounds: tuple[float, float]

    @classmethod
    def dense(cls, states: int, actions: int, discount: float, reward_bounds: tuple[float, float]) -> "PriorKnowledge":
        """Makes every action legal everywhere."""
        first_pair = np.arange(0, states * actions + 1, actions, dtype=np.int32)
        return cls(first_pair, np.tile(np.arange(actions, dtype=np.int32), states), discount, reward_bounds)

    @property
    def states(self) -> int:
        return len(self.first_pair) - 1

    @cached_property
    def actions(self) -> int:
        return int(self.action.max()) + 1

    @property
    def pairs(self) -> int:
        return len(self.action)

    @property
    def goals(self) -> Bools:
        """The states that are known to be goals."""
        return np.zeros(self.states, bool)

    @property
    def reward_range(self) -> float:
        """Where all rewards are equal, their size."""
        worst, best = self.reward_bounds
        return best - worst or abs(best) or 1.0

    @property
    def planning_discount(self) -> float:
        """It is just below 1 in place of 1, where an estimated model could be unbounded."""
        return self.discount if self.discount < 1 else 1 - 1e-6

    @property
    def value_bound(self) -> float:
        """No state is worth more. At discount 1, a guess: the best reward once for each state."""
        best = self.reward_bounds[1]
        return best if best <= 0 else best * (1 / (1 - self.discount) if self.discount < 1 else self.states)


@dataclass(frozen=True)
class GraphKnowledge(PriorKnowledge):
    graph: Graph
    structure: Structure

    @property
    def goals(self) -> Bools:
        return self.graph.goal


@dataclass(frozen=True)
class ModelKnowledge(GraphKnowledge):
    mdp: MDP


@dataclass(frozen=True)
class ObservationKnowledge:
    """A learner that knows observations is shown each state that it reaches. It is not told which states there are."""

    variables: Sequence[str]
    continuous: bool  # whether any variable is
    actions: int
    discount: float
    reward_bounds: tuple[float, float] | None  # which a live task does not tell
    points: Floats | None = None  # on a live task, each action's numbers, indexed [action, number]

    @classmethod
    def of(cls, mdp: MDP) -> "ObservationKnowledge":
        return cls([*mdp.variables], False, len(mdp.action_names), mdp.discount, mdp.reward_bounds)

    @classmethod
    def of_spaces(
        cls, states: Space, actions: ActionSpace, discount: float, names: list[str] | None
    ) -> "ObservationKnowledge":
        return cls(names or states.names, states.continuous, actions.count, discount, None, actions.points)


def bounds_so_far(least: float, greatest: float) -> tuple[float, float]:
    """Until a reward is positive, it expects one as large as the greatest cost so far, or else 1."""
    least = min(least, 0.0)
    return float(least), float(greatest if greatest > 0 else -least or 1.0)


def first_step_reward(bounds: tuple[float, float]) -> float:
    """Returns what an ordinary step is assumed to pay before any evidence."""
    return float(np.clip(-_STEP_COST * (bounds[1] - bounds[0]), *bounds))


def prior_rewards(wins: Bools, hazards: Bools, bounds: tuple[float, float], ordinary: float) -> Floats:
    """Of outcomes that it has not seen, every learner assumes that a goal pays the best, and a hazard the worst."""
    return np.select([wins, hazards], [bounds[1], bounds[0]], ordinary)


def prior_knowledge(knows: Knows, mdp: MDP, structure: Structure) -> PriorKnowledge:
    basics = mdp.graph.first_pair, mdp.graph.action, mdp.discount, mdp.reward_bounds
    if knows in ("nothing", "observations"):
        return PriorKnowledge(*basics)
    if knows == "graph":
        return GraphKnowledge(*basics, mdp.graph.without_repeats(), structure)
    return ModelKnowledge(*basics, mdp.graph, structure, mdp)
