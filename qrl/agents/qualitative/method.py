"""The settings of `qualitative`, and which agent each kind of knowledge gets."""

from typing import Literal, Self

import numpy as np

from qrl.agents.base import Agent
from qrl.agents.merge import Mergeable
from qrl.agents.prior import GraphKnowledge, ObservationKnowledge, PriorKnowledge
from qrl.agents.qualitative.adaptive import AdaptiveAgent
from qrl.agents.qualitative.discrete.agent import DiscreteAgent
from qrl.agents.qualitative.tabular.agent import GivenGraphAgent, LearnedGraphAgent, Pools


class Qualitative(Mergeable):
    cost = 60
    description = "qrl's own learner{features} plans on an estimated model, and explores where that is uncertain"

    method: Literal["qualitative"]
    knows: Literal["graph", "observations", "nothing"] = "graph"
    """Without the graph, it builds one from its own steps. On a live task the default is observations."""
    pooling: bool | Literal["probabilities", "rewards"] = True
    """What merged states share: both, neither, or one of the two."""
    modify: bool = True
    """Whether it uses Modify's subgoals and bad states."""

    @property
    def uses_subgoals(self) -> bool:
        return self.knows == "graph" and self.modify

    def unused(self) -> dict[str, str]:
        unused = super().unused() | ({} if self.knows == "graph" else {"modify": "knows: graph"})
        return unused | ({"pooling": "knows: graph or nothing"} if self.knows == "observations" else {})

    def without_table(self) -> Self:
        """Settings that only other kinds of knowledge have keep the default, and so need a table."""
        chosen = self.model_fields_set & {"knows", "pooling", "modify", "subgoals", "merge"}
        return self if chosen else self.model_copy(update={"knows": "observations"})

    def agent(self, prior: PriorKnowledge | ObservationKnowledge, rng: np.random.Generator) -> Agent:
        if isinstance(prior, ObservationKnowledge):
            return AdaptiveAgent(prior, rng) if prior.reward_bounds is None else DiscreteAgent(prior, rng)
        pools = Pools(*(self.pooling in (True, what) for what in Pools._fields))
        if isinstance(prior, GraphKnowledge):
            return GivenGraphAgent(prior, self.modify, pools, rng)
        return LearnedGraphAgent(prior, pools, rng)
