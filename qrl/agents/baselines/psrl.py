"""Posterior sampling (Strens, 2000; Osband, Russo and Van Roy, 2013): draw a model, and follow its optimal policy.

    p(· | s, a) ~ Dirichlet(n(s, a, ·) + prior_count × base)
    r(s, a) ~ Normal-Gamma, from a prior that is worth `prior_count` steps

The base is the graph's outcomes, or without one all states. Then each draw gives the prior's whole share to one
random state, which is close to the Dirichlet, as nearly all of its mass lies on a few. The rewards' prior mean is what
`prior_rewards` says of the graph, or without one the middle of their range.

It draws again whenever an episode ends. For episodes that last long, it also does when it has doubled a pair's count
(Ouyang et al., 2017), or its steps have grown by a fifth. `interval` spaces only those draws.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.agents.common.counted_model import ModelBasedAgent, plan
from qrl.agents.common.counts import NONE, TransitionCounts, is_full, record
from qrl.agents.common.q_table import QTable, greedy_table, rank_all
from qrl.agents.merge import Mergeable
from qrl.agents.prior import GraphKnowledge, PriorKnowledge
from qrl.agents.saving import stored
from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import kernel
from qrl.core.graph import Graph
from qrl.core.mdp import MDP
from qrl.core.settings import Share
from qrl.planning.backups import action_values
from qrl.simulation.rng import bits

_LONGEST = 0.2  # of the steps so far
_PAIRS_A_STEP = 1000  # so that the time for draws grows with the steps, and not also with the size of the task
_TOLERANCE = 1e-3  # of a typical reward: below the noise of a draw


class Psrl(Mergeable):
    cost = 1500
    description = "Posterior sampling{features} acts optimally in a model that it draws from its posterior"

    method: Literal["psrl"]
    knows: Literal["nothing", "graph"] = "nothing"
    prior_count: Annotated[float, Field(ge=1e-3)] = 0.1
    """The steps that the prior is worth, for each state-action pair."""
    interval: Share | None = None
    """Within an episode, a drawn model is kept for at least this share of the steps so far. By default, for one
    step for each thousand pairs."""

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> "PsrlAgent":
        return PsrlAgent(self, prior, rng)


class PsrlAgent(ModelBasedAgent):
    def __init__(self, settings: Psrl, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        super().__init__(prior)
        self.settings, counts = settings, self.first_counts(settings.prior_count)
        table, timetable = greedy_table(prior.first_pair, rng), np.zeros(2, int)
        self.core = PsrlCore(table, counts, np.zeros(prior.states), np.zeros(prior.pairs), timetable)
        self.replan()

    def resume(self) -> None:
        super().resume()
        if self.core.counts.steps[0] >= self.core.timetable[1]:
            self.replan()

    def replan(self) -> None:
        prior, (table, counts, values, doubled_at, timetable) = self.prior, self.core
        rng, strength = np.random.default_rng(bits(table.rng_state)), self.settings.prior_count
        anywhere = 0.0 if isinstance(prior, GraphKnowledge) else strength
        first, successor, ends, probability, sums = _draw_outcomes(counts, anywhere, rng)
        graph = Graph.unmarked(prior.first_pair, prior.action, first, successor, ends)

        legal, steps = table.q > -np.inf, counts.steps[0]
        expected = self.expected_rewards(sum(prior.reward_bounds) / 2 if anywhere else self.usual_reward())
        reward = draw_rewards(counts.tries, sums, expected, prior, strength, rng)
        reward = np.where(legal, reward, prior.reward_bounds[0])[graph.pair_of_outcome]
        model = MDP(graph, probability, reward, np.zeros(prior.states), (), discount=prior.planning_discount)

        values[:] = plan(model, values if steps else None, _TOLERANCE)
        table.q[legal] = action_values(model, values)[legal]
        rank_all(table)
        doubled_at[:] = 2 * counts.tries + 2
        interval = self.settings.interval
        shortest = prior.pairs / _PAIRS_A_STEP if interval is None else interval * steps
        timetable[:] = steps + shortest, steps + max(prior.states, _LONGEST * steps)


@kernel
def _draw_outcomes(
    counts: TransitionCounts, anywhere: float, rng: np.random.Generator
) -> tuple[Ints, Ints, Bools, Floats, Floats]:
    """Draws a model's outcomes. The last array has each pair's sums of rewards and of their squares."""
    pairs, size = len(counts.tries), counts.size[0] + len(counts.tries) * (anywhere > 0)
    first, successor = np.zeros(pairs + 1, np.int32), np.empty(size, np.int32)
    ends, weight, sums = np.zeros(size, np.bool_), np.empty(size), np.zeros((2, pairs))
    for pair in range(pairs):
        row, index = first[pair], counts.latest_of_pair[pair]
        while index != NONE:
            outcome = counts.outcomes[index]
            successor[row], ends[row] = outcome.successor, outcome.terminated
            weight[row] = outcome.count + outcome.prior
            sums[0, pair] += outcome.total
            sums[1, pair] += outcome.squares
            row, index = row + 1, outcome.sibling
        if anywhere > 0:
            successor[row], weight[row] = int(rng.random() * len(counts.latest_arrival)), anywhere
            row += 1
        first[pair + 1], total = row, 0.0
        for drawn in range(first[pair], row):
            # A lone outcome is certain, and a tiny shape can give 0.
            weight[drawn] = 1.0 if row == first[pair] + 1 else rng.standard_gamma(weight[drawn]) + 1e-300
            total += weight[drawn]
        for drawn in range(first[pair], row):
            weight[drawn] /= total
    return first, successor, ends, weight, sums


def draw_rewards(
    tries: Floats, sums: Floats, expected: Floats, prior: PriorKnowledge, strength: float, rng: np.random.Generator
) -> Floats:
    """Returns each pair's mean reward, within the bounds. `expected` is the prior's mean."""
    weight, (total, squares) = strength + tries, sums
    mean = (strength * expected + total) / weight
    scatter = np.maximum(squares + strength * expected**2 - weight * mean**2, 0) + strength * prior.reward_range**2 / 4
    variance = scatter / (2 * rng.standard_gamma(weight / 2) + 1e-300)
    return np.clip(mean + np.sqrt(variance / weight) * rng.standard_normal(len(mean)), *prior.reward_bounds)


@stored("=table counts drawn_values=values doubling_tries=doubled_at next_draw=timetable")
class PsrlCore(NamedTuple):
    table: QTable  # of the drawn model
    counts: TransitionCounts
    values: Floats
    doubled_at: Floats  # the tries of each pair
    timetable: Ints  # the earliest step of the next draw within an episode, and the latest

    def act(self, state: int) -> int:
        return self.table.best[state]

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        record(self.counts, state, pair, reward, next_state, terminated)
        now, doubled = self.counts.steps[0], self.counts.tries[pair] >= self.doubled_at[pair]
        if terminated or truncated or (doubled and now >= self.timetable[0]):
            self.timetable[1] = now

    def paused(self) -> bool:
        return self.counts.steps[0] >= self.timetable[1] or is_full(self.counts)
