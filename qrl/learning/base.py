"""What a learner is given, and what it must offer."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Protocol

import numpy as np
from pydantic import Field

from qrl.arrays import Floats, Ints
from qrl.graph import Graph
from qrl.learning.world import World
from qrl.mdp import MDP
from qrl.settings import Count, Settings, Subgoals
from qrl.structure.modify import Structure

Knows = Literal["nothing", "graph", "model"]


@dataclass(frozen=True)
class Briefing:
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
class GraphBriefing(Briefing):
    graph: Graph
    structure: Structure


@dataclass(frozen=True)
class ModelBriefing(GraphBriefing):
    mdp: MDP


def brief(knows: Knows, mdp: MDP, structure: Structure) -> Briefing:
    """All that a learner gets besides its steps, so its label cannot understate what it saw."""
    basics = mdp.graph.first_pair, mdp.graph.action, mdp.discount, mdp.reward_bounds
    if knows == "nothing":
        return Briefing(*basics)
    if knows == "graph":
        return GraphBriefing(*basics, mdp.graph.without_repeats(), structure)
    return ModelBriefing(*basics, mdp.graph, structure, mdp)


class Agent(Protocol):
    """One run of a learner."""

    def learn(self, world: World) -> None:
        """Steps for as long as the world is running."""

    def action_values(self) -> Floats:
        """For each pair. The agent's policy is greedy on them, with ties split evenly."""

    def groups(self) -> Ints | None:
        """Which states share what they learn, if any do."""
        return None


class Learner(Settings):
    needs_kind: ClassVar[str | None] = None  # of environment
    cost: ClassVar[float] = 1.0  # of a step, against Q-learning's, to size jobs

    method: str
    steps: Count | dict[str, Count] | None = None
    """This learner's own budget, for all environments or by name."""
    only: Annotated[list[str], Field(min_length=1)] | None = None
    """The environments to run on. By default all that suit the method."""
    subgoals: Subgoals | None = None
    """In place of the environment's subgoals: modify, random, or a list of states."""

    @property
    @abstractmethod
    def knowledge(self) -> Knows: ...

    @property
    def uses_subgoals(self) -> bool:
        return False

    def unused(self) -> dict[str, str]:
        return {} if self.uses_subgoals else {"subgoals": "a method and settings that use subgoals"}

    @abstractmethod
    def agent(self, briefing: Briefing, rng: np.random.Generator) -> Agent: ...
