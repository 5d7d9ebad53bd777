"""What a learner is told besides its own steps. Its `knows` label selects the type, so cannot understate it."""

from dataclasses import dataclass
from typing import Literal

from qrl.arrays import Ints
from qrl.graph import Graph
from qrl.mdp import MDP
from qrl.structure.modify import Structure

Knows = Literal["nothing", "graph", "model"]


@dataclass(frozen=True)
class PriorKnowledge:
    """For a learner that knows nothing: the legal actions, and bounds on the reward."""

    first_pair: Ints
    action: Ints
    discount: float
    reward_bounds: tuple[float, float]

    @property
    def states(self) -> int:
        return len(self.first_pair) - 1

    @property
    def actions(self) -> int:
        return int(self.action.max()) + 1

    @property
    def pairs(self) -> int:
        return len(self.action)

    @property
    def value_bound(self) -> float:
        """No state is worth more. At discount 1, a guess: the best reward once for each state."""
        best = self.reward_bounds[1]
        return best if best <= 0 else best * (1 / (1 - self.discount) if self.discount < 1 else self.states)


@dataclass(frozen=True)
class GraphKnowledge(PriorKnowledge):
    graph: Graph
    structure: Structure


@dataclass(frozen=True)
class ModelKnowledge(GraphKnowledge):
    mdp: MDP


def prior_knowledge(knows: Knows, mdp: MDP, structure: Structure) -> PriorKnowledge:
    basics = mdp.graph.first_pair, mdp.graph.action, mdp.discount, mdp.reward_bounds
    if knows == "nothing":
        return PriorKnowledge(*basics)
    if knows == "graph":
        return GraphKnowledge(*basics, mdp.graph.without_repeats(), structure)
    return ModelKnowledge(*basics, mdp.graph, structure, mdp)
