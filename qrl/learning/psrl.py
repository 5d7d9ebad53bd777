"""Posterior sampling (Strens, 2000; Osband, Russo and Van Roy, 2013): draw a model, and follow its optimal policy.

    p(· | s, a) ~ Dirichlet(n(s, a, ·) + prior_count × base)
    r(s, a) ~ Normal-Gamma, from a prior at the middle of the rewards' range that is worth `prior_count` steps

The base is the graph's outcomes, or without one all states. Then each draw gives the prior's whole share to one
random state, which is close to the Dirichlet, as nearly all of its mass lies on a few.

It draws again when an episode ends. For tasks that never end, it also does when it has doubled a pair's
count (Ouyang et al., 2017), or its steps have grown by a fifth. To save time, a draw lasts at least
`interval` times the steps so far.
"""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.arrays import Floats, Ints, totals
from qrl.learning.base import Learner
from qrl.learning.counted_model import ModelBasedAgent, counted, model_of, plan
from qrl.learning.counts import OUTCOME, TransitionCounts, is_full, record
from qrl.learning.prior import GraphKnowledge, Knows, PriorKnowledge
from qrl.learning.q_table import QTable, greedy_table, rank_all
from qrl.planning.backups import action_values
from qrl.settings import Share
from qrl.simulation.rng import bits

_LONGEST = 0.2  # of the steps so far
_TOLERANCE = 1e-3  # of a typical reward: below the noise of a draw


class Psrl(Learner):
    cost: ClassVar[float] = 100

    method: Literal["psrl"]
    knows: Literal["nothing", "graph"] = "nothing"
    prior_count: Annotated[float, Field(ge=1e-3)] = 0.1
    """The steps that the prior is worth, for each state-action pair."""
    interval: Share = 0.003
    """A drawn model is kept for at least this share of the steps so far."""

    @property
    def knowledge(self) -> Knows:
        return self.knows

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> "PsrlAgent":
        return PsrlAgent(self, prior, rng)


class PsrlAgent(ModelBasedAgent):
    def __init__(self, settings: Psrl, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        counts = TransitionCounts.empty(prior.states, prior.pairs)
        if isinstance(prior, GraphKnowledge):
            counts = TransitionCounts.on_graph(prior.graph, settings.prior_count)
        self.settings = settings
        table, timetable = greedy_table(prior.first_pair, rng), np.zeros(2, int)
        super().__init__(PsrlCore(table, counts, np.zeros(prior.states), np.zeros(prior.pairs), timetable), prior)
        self.replan()

    def resume(self) -> None:
        super().resume()
        if self.core.counts.steps[0] >= self.core.timetable[1]:
            self.replan()

    def bound_rewards(self, bounds: tuple[float, float]) -> None:
        self.prior = replace(self.prior, reward_bounds=bounds)

    def replan(self) -> None:
        prior, (table, counts, values, doubled_at, timetable) = self.prior, self.core
        rng, strength = np.random.default_rng(bits(table.rng_state)), self.settings.prior_count
        anywhere = np.zeros(0 if isinstance(prior, GraphKnowledge) else prior.pairs, OUTCOME)
        anywhere["pair"], anywhere["prior"] = np.arange(len(anywhere)), strength
        anywhere["successor"] = rng.integers(prior.states, size=len(anywhere))
        graph, outcomes = counted(counts, prior, anywhere)

        pair, legal, steps = graph.pair_of_outcome, table.q > -np.inf, counts.steps[0]
        sums = totals(pair, outcomes["total"]), totals(pair, outcomes["squares"])
        reward = np.where(legal, draw_rewards(counts.tries, *sums, prior, strength, rng), prior.reward_bounds[0])
        weight = rng.standard_gamma(outcomes["count"] + outcomes["prior"]) + 1e-300  # a tiny shape can give 0
        model = model_of(graph, weight, reward[pair], prior)

        values[:] = plan(model, values if steps else None, _TOLERANCE)
        table.q[legal] = action_values(model, values)[legal]
        rank_all(table)
        doubled_at[:] = 2 * counts.tries + 2
        timetable[:] = steps + self.settings.interval * steps, steps + max(prior.states, _LONGEST * steps)


def draw_rewards(
    tries: Floats, total: Floats, squares: Floats, prior: PriorKnowledge, strength: float, rng: np.random.Generator
) -> Floats:
    """Each pair's mean reward, within the bounds."""
    middle, weight = sum(prior.reward_bounds) / 2, strength + tries
    mean = (strength * middle + total) / weight
    scatter = np.maximum(squares + strength * middle**2 - weight * mean**2, 0) + strength * prior.reward_range**2 / 4
    variance = scatter / (2 * rng.standard_gamma(weight / 2) + 1e-300)
    return np.clip(mean + np.sqrt(variance / weight) * rng.standard_normal(len(mean)), *prior.reward_bounds)


class PsrlCore(NamedTuple):
    table: QTable  # of the drawn model
    counts: TransitionCounts
    values: Floats
    doubled_at: Floats  # the tries of each pair
    timetable: Ints  # the earliest step of the next draw, and the latest

    def act(self, state: int) -> int:
        return self.table.best[state]

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        record(self.counts, state, pair, reward, next_state, terminated)
        now, over = self.counts.steps[0], terminated or truncated
        if now >= self.timetable[0] and (over or self.counts.tries[pair] >= self.doubled_at[pair]):
            self.timetable[1] = now

    def paused(self) -> bool:
        return self.counts.steps[0] >= self.timetable[1] or is_full(self.counts)
