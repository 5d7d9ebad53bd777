"""The settings that Q-learning and SARSA share, which add up to the thesis's method: shaping, and the merge."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.agents.common.q_table import Incremental, QTable, QTableAgent, StepSizes
from qrl.agents.prior import GraphKnowledge, Knows, ModelKnowledge, PriorKnowledge
from qrl.agents.thesis.shaping import ManualReward, Shaping, TdBonus, Unshaped, potential
from qrl.core.arrays import Floats
from qrl.structure.modify import manual_reward

_SHAPING_OF = {
    **dict.fromkeys(["beta", "subgoal_bonus", "bad_penalty"], "manual_reward"),
    "potential_scale": "potential",
}


class TemporalDifference(Incremental):
    carries_values = True

    shaping: Literal["none", "td_bonus", "manual_reward", "potential"] = "none"
    beta: Annotated[float, Field(ge=0)] = 0.1
    """The weight of the manual reward. It decays with the step size."""
    subgoal_bonus: float = 1.0
    """What the manual reward adds for entering a subgoal."""
    bad_penalty: float = 1.0
    """What it takes away for entering a bad state."""
    potential_scale: Annotated[float, Field(ge=0)] = 1.0
    """Multiplies what the potential charges for each step to the goal."""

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
        return QTableAgent(prior, self.core(table, self.step_sizes(len(table.q)), prior.discount, shaping))

    def manual(self, prior: PriorKnowledge) -> Floats | None:
        if self.shaping != "manual_reward":
            return None
        assert isinstance(prior, ModelKnowledge)
        return manual_reward(prior.mdp, prior.structure, self.subgoal_bonus, self.bad_penalty)

    @property
    def knowledge(self) -> Knows:
        if (self.merge is not None and not self.merge.is_exact) or self.shaping == "manual_reward":
            return "model"
        return "graph" if self.shaping == "potential" else "nothing"

    @property
    def uses_subgoals(self) -> bool:
        return self.knowledge == "model"

    def unused(self) -> dict[str, str]:
        return super().unused() | {key: f"shaping: {kind}" for key, kind in _SHAPING_OF.items() if kind != self.shaping}
