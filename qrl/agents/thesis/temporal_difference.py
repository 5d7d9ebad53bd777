"""The settings that Q-learning and SARSA share, which add up to the thesis's method: shaping, and the merge."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.abstraction.clusters import Clustering
from qrl.agents.common.q_table import Incremental, QTable, QTableAgent, StepSizes
from qrl.agents.prior import GraphKnowledge, Knows, ModelKnowledge, PriorKnowledge
from qrl.agents.thesis.shaping import ManualReward, Shaping, TdBonus, Unshaped, potential
from qrl.core.arrays import Floats
from qrl.core.settings import Count, Settings
from qrl.structure.modify import manual_reward

_SHAPING_OF = {
    **dict.fromkeys(["beta", "subgoal_bonus", "bad_penalty"], "manual_reward"),
    "potential_scale": "potential",
}


class Merge(Settings):
    episode: Count = 100
    """The states are merged after this many episodes."""
    clustering: Clustering = "kmeans"
    clusters: Annotated[int, Field(ge=1, le=10**6)] = 4
    """At most this many to a category."""


class TemporalDifference(Incremental):
    shaping: Literal["none", "td_bonus", "manual_reward", "potential"] = "none"
    beta: Annotated[float, Field(ge=0)] = 0.1
    """The weight of the manual reward. It decays with the step size."""
    subgoal_bonus: float = 1.0
    """What the manual reward adds for entering a subgoal."""
    bad_penalty: float = 1.0
    """What it takes away for entering a bad state."""
    potential_scale: Annotated[float, Field(ge=0)] = 1.0
    """Multiplies what the potential charges for each step to the goal."""
    merge: Merge | None = None

    @model_validator(mode="after")
    def _step_is_stable(self) -> Self:
        if self.shaping == "td_bonus" and self.alpha > 0.5:
            raise ValueError("alpha: at most 0.5 with td_bonus, which doubles the step size")
        return self

    @abstractmethod
    def core(self, table: QTable, sizes: StepSizes, discount: float, shaping: Shaping) -> tuple[Any, ...]: ...

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> QTableAgent:
        q = np.full(prior.pairs, self.initial_value)
        if self.shaping == "potential":
            assert isinstance(prior, GraphKnowledge)
            q += potential(prior, self.potential_scale)[prior.graph.state_of_pair]
        return self.learning_on(prior, self.table(prior.first_pair, q, rng), self.manual(prior))

    def learning_on(self, prior: PriorKnowledge, table: QTable, manual: Floats | None) -> QTableAgent:
        shaping: Shaping = TdBonus() if self.shaping == "td_bonus" else Unshaped()
        if manual is not None:
            shaping = ManualReward(self.beta / self.alpha * manual)
        return QTableAgent(prior, self.core(table, self.step_sizes(prior.pairs), prior.discount, shaping))

    def manual(self, prior: PriorKnowledge) -> Floats | None:
        if self.shaping != "manual_reward":
            return None
        assert isinstance(prior, ModelKnowledge)
        return manual_reward(prior.mdp, prior.structure, self.subgoal_bonus, self.bad_penalty)

    @property
    def knowledge(self) -> Knows:
        if self.merge is not None or self.shaping == "manual_reward":
            return "model"
        return "graph" if self.shaping == "potential" else "nothing"

    @property
    def uses_subgoals(self) -> bool:
        return self.knowledge == "model"

    def unused(self) -> dict[str, str]:
        return super().unused() | {key: f"shaping: {kind}" for key, kind in _SHAPING_OF.items() if kind != self.shaping}

    @property
    def merge_episode(self) -> int | None:
        return None if self.merge is None else self.merge.episode

    def before_merge(self) -> Self:
        return self if self.merge is None else self.model_copy(update={"merge": Merge(episode=self.merge.episode)})
