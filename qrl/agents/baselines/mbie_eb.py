"""Model-based interval estimation with an exploration bonus (Strehl and Littman, 2008).

    Q(s, a) = mean reward + beta × range / sqrt(n(s, a)) + discount × Σ p(s' | s, a) × max_a' Q(s', a')

`range` is that of the rewards, which is 1 in the paper. An untried pair is worth the most possible. With
the graph it leads where the graph says, and pays what `prior_rewards` says. The equations are solved anew as
the steps grow by a twentieth, and kept up to date in between by small backups.
"""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.agents.common.counted_model import ModelBasedAgent, counted, model_of, plan
from qrl.agents.common.counts import TransitionCounts, is_full, record
from qrl.agents.common.heap import Heap
from qrl.agents.common.q_table import QTable, greedy_table, rank_all
from qrl.agents.common.small_backups import Sweeping, SweepsValues, onward_value, sweep
from qrl.agents.merge import Mergeable
from qrl.agents.prior import GraphKnowledge, PriorKnowledge
from qrl.agents.saving import stored
from qrl.core.arrays import Ints, totals
from qrl.planning.backups import action_values

_REPLANNING = 0.05  # of the steps so far
_PLANNING_STEPS = 10


class MbieEb(Mergeable):
    cost = 60
    description = "MBIE-EB{features} plans on counted outcomes, with a bonus for rarely tried actions"

    method: Literal["mbie_eb"]
    knows: Literal["nothing", "graph"] = "nothing"
    beta: Annotated[float, Field(ge=0)] = 0.1
    """The bonus after one try, as a share of the rewards' range."""
    optimistic: bool = True
    """With the graph: whether an untried step that is no goal or hazard pays the best reward, or the usual one."""

    def unused(self) -> dict[str, str]:
        return super().unused() | ({} if self.knows == "graph" else {"optimistic": "knows: graph"})

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> "MbieAgent":
        return MbieAgent(self, prior, rng)


class MbieAgent(ModelBasedAgent, SweepsValues):
    def __init__(self, settings: MbieEb, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        self.settings, knows_graph = settings, isinstance(prior, GraphKnowledge)
        super().__init__(prior)
        values, queue = np.zeros(prior.states), Heap.empty(prior.states)
        sweeping = Sweeping(
            values, queue, prior.planning_discount, _PLANNING_STEPS, 0.0, known_after=int(not knows_graph)
        )
        table, counts = greedy_table(prior.first_pair, rng), self.first_counts(strength=1.0)
        self.core = MbieCore(table, counts, sweeping, 0.0, np.zeros(1, int))
        self.replan()

    def resume(self) -> None:
        super().resume()
        if self.core.counts.steps[0] == self.core.replan_at[0]:
            self.replan()

    def bound_rewards(self, bounds: tuple[float, float]) -> None:
        super().bound_rewards(bounds)
        self.replan()

    def replan(self) -> None:
        prior, (table, counts, sweeping, *_) = self.prior, self.core
        bonus, (worst, best) = self.settings.beta * prior.reward_range, prior.reward_bounds
        graph, outcomes = counted(counts.listed, prior)
        tries, legal = np.maximum(counts.tries, 1), table.q > -np.inf
        unseen = self.expected_rewards(best if self.settings.optimistic else self.usual_reward())
        reward = np.where(counts.tries > 0, totals(graph.pair_of_outcome, outcomes["total"]) / tries, unseen)
        reward = np.where(legal, reward + bonus / np.sqrt(tries), worst)
        # An untried pair stays put for ever at the best reward, or where even that costs, ends the episode at once.
        untried = (counts.tries + counts.prior_counts == 0) & legal & (best + bonus < 0)
        graph = replace(graph, ends=graph.ends | untried[graph.pair_of_outcome])
        model = model_of(graph, outcomes["count"] + outcomes["prior"], reward[graph.pair_of_outcome], prior)

        sweeping.passed_on[:] = plan(model, sweeping.passed_on if counts.steps[0] else None)
        table.q[legal] = action_values(model, sweeping.passed_on)[legal]
        rank_all(table)
        replan_at = counts.steps + max(4, int(_REPLANNING * counts.steps[0]))
        threshold = 1e-4 * prior.reward_range
        self.core = self.core._replace(
            sweeping=sweeping._replace(threshold=threshold), bonus=bonus, replan_at=replan_at
        )


@stored("=table counts sweeping bonus next_plan=replan_at")
class MbieCore(NamedTuple):
    table: QTable
    counts: TransitionCounts
    sweeping: Sweeping
    bonus: float
    replan_at: Ints  # one number

    def act(self, state: int) -> int:
        return self.table.best[state]

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        record(self.counts, state, pair, reward, next_state, terminated)
        mean, onward = onward_value(self.sweeping, self.counts, pair)
        self.table.q[pair] = mean + self.bonus / np.sqrt(self.counts.tries[pair]) + onward
        sweep(self.sweeping, self.table, self.counts, state)

    def paused(self) -> bool:
        return self.counts.steps[0] == self.replan_at[0] or is_full(self.counts)
