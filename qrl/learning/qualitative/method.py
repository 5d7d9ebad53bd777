"""The settings of `qualitative`, and which agent each kind of knowledge gets."""

from typing import ClassVar, Literal, Self

import numpy as np

from qrl.learning.base import Learner
from qrl.learning.continuous.agent import ContinuousObserver
from qrl.learning.discrete.agent import DiscreteObserver
from qrl.learning.observer import Observer
from qrl.learning.prior import GraphKnowledge, Knows, ObservationKnowledge, PriorKnowledge
from qrl.learning.qualitative.agent import GivenGraphAgent, LearnedGraphAgent, Pools, QualitativeAgent


class Qualitative(Learner):
    cost: ClassVar[float] = 60

    method: Literal["qualitative"]
    knows: Literal["graph", "observations", "nothing"] = "graph"
    """Without the graph, it builds one from its own steps. On a live task the default is observations."""
    pooling: bool | Literal["probabilities", "rewards"] = True
    """What merged states share: both, neither, or one of the two."""
    modify: bool = True
    """Whether it uses Modify's subgoals and bad states."""

    @property
    def knowledge(self) -> Knows:
        return self.knows

    @property
    def uses_subgoals(self) -> bool:
        return self.knows == "graph" and self.modify

    def unused(self) -> dict[str, str]:
        unused = super().unused() | ({} if self.knows == "graph" else {"modify": "knows: graph"})
        return unused | ({"pooling": "knows: graph or nothing"} if self.knows == "observations" else {})

    def without_table(self) -> Self:
        """Settings that only other kinds of knowledge have keep the default, and so need a table."""
        chosen = self.model_fields_set & {"knows", "pooling", "modify", "subgoals"}
        return self if chosen else self.model_copy(update={"knows": "observations"})

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> QualitativeAgent:
        pools = Pools(*(self.pooling in (True, what) for what in Pools._fields))
        if isinstance(prior, GraphKnowledge):
            return GivenGraphAgent(prior, self.modify, pools, rng)
        return LearnedGraphAgent(prior, pools, rng)

    def observer(self, prior: ObservationKnowledge, rng: np.random.Generator) -> Observer:
        return ContinuousObserver(prior, rng) if prior.continuous else DiscreteObserver(prior, rng)
