"""Q-learning and SARSA, with the thesis's kinds of shaping."""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.abstraction.clusters import Clustering
from qrl.arrays import Floats, Ints
from qrl.compiled import hot_loop
from qrl.learning.base import Briefing, GraphBriefing, Knows, ModelBriefing
from qrl.learning.table import Stepping, StepSizes, Table, TableAgent, choose, rank, step_size, value
from qrl.learning.world import World, position, running, step
from qrl.settings import Count, Settings
from qrl.structure.modify import manual_reward

_SHAPING_OF = dict.fromkeys(["beta", "subgoal_bonus", "bad_penalty"], "manual_reward") | {
    "potential_scale": "potential"
}


class Merge(Settings):
    episode: Count = 100
    """The states are merged after this many episodes."""
    clustering: Clustering = "kmeans"
    clusters: Annotated[int, Field(ge=1, le=10**6)] = 4
    """At most this many to a category."""


class TemporalDifference(Stepping):
    method: Literal["q_learning", "sarsa"]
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

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "TemporalDifferenceAgent":
        q = np.full(briefing.pairs, self.initial_value)
        if self.shaping == "potential":
            # Shaping by a potential, 0 at endings, makes the same choices as starting from it (Wiewiora).
            assert isinstance(briefing, GraphBriefing)
            q += potential(briefing, self.potential_scale)[briefing.graph.state_of_pair]
        return self.continuing(briefing.first_pair, briefing.discount, q, self.manual(briefing), rng)

    def manual(self, briefing: Briefing) -> Floats | None:
        if self.shaping != "manual_reward":
            return None
        assert isinstance(briefing, ModelBriefing)
        return manual_reward(briefing.mdp, briefing.structure, self.subgoal_bonus, self.bad_penalty)

    def continuing(
        self, first_pair: Ints, discount: float, q: Floats, manual: Floats | None, rng: np.random.Generator
    ) -> "TemporalDifferenceAgent":
        """An agent that learns on from the values `q`."""
        shaped = np.empty(0) if manual is None else self.beta / self.alpha * manual
        rule = Rule(discount, self.method == "sarsa", self.shaping == "td_bonus", shaped)
        return TemporalDifferenceAgent(self.table(first_pair, q, rng), self.step_sizes(len(q)), rule)


class Rule(NamedTuple):
    discount: float
    on_policy: bool
    td_bonus: bool
    manual: Floats  # beta / alpha times the manual reward, or empty


class TemporalDifferenceAgent(TableAgent):
    def __init__(self, table: Table, sizes: StepSizes, rule: Rule) -> None:
        self.table, self.sizes, self.rule = table, sizes, rule

    def learn(self, world: World) -> None:
        _learn(world, self.table, self.sizes, self.rule)


def potential(briefing: GraphBriefing, scale: float) -> Floats:
    """The value of walking straight to a goal, as far as the bounds on the reward let one guess it."""
    graph, discount = briefing.graph, briefing.discount
    if not graph.goal.any():
        return np.zeros(graph.states)
    worst, best = briefing.reward_bounds
    distance = briefing.structure.distance
    farthest = distance[distance <= graph.states].max() + 1
    before_last = np.maximum(np.minimum(distance, farthest) - 1, 0)
    each_step = scale * (best if best < 0 else min(0, max(worst, -best / farthest)))
    fade = discount**before_last
    return each_step * (before_last if discount == 1 else (1 - fade) / (1 - discount)) + best * fade


@hot_loop
def _learn(world: World, table: Table, sizes: StepSizes, rule: Rule) -> None:
    q = table.q
    state = position(world)
    pair = next_pair = choose(table, world, state)
    while running(world):
        reward, reached, ended, over = step(world, pair)
        if ended:
            onward = 0.0
        elif rule.on_policy:
            next_pair = choose(table, world, reached)
            onward = q[next_pair]
        else:
            onward = value(table, reached)

        error = reward + rule.discount * onward - q[pair]
        if rule.td_bonus:
            error += onward - q[pair]
        if len(rule.manual):
            error += rule.manual[pair]
        q[pair] += step_size(sizes, pair) * error
        rank(table, state)

        state = position(world)
        pair = next_pair if rule.on_policy and not over else choose(table, world, state)
