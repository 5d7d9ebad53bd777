"""Dyna-Q (Sutton, 1990; Sutton and Barto, 2018, section 8.2): Q-learning that also learns from its model.

After each real step it makes the Q-learning update for n more pairs, drawn uniformly from those tried.
Each one's outcome is drawn as often as it was seen, with its mean reward, so it is right on stochastic tasks.
"""

from typing import Literal, NamedTuple, Self

import numpy as np

from qrl.agents.common.counts import NONE, TransitionCounts, is_full, record
from qrl.agents.common.matching import Matching
from qrl.agents.common.q_table import Incremental, QTable, QTableAgent, add, count_episode, epsilon_greedy, max_value
from qrl.agents.prior import PriorKnowledge
from qrl.agents.saving import stored
from qrl.core.arrays import Ints
from qrl.core.compiled import inline
from qrl.core.settings import Natural
from qrl.simulation.rng import below, uniform


class DynaQ(Incremental):
    cost = 30
    description = "Dyna-Q{features} adds replays of remembered steps to Q-learning"

    method: Literal["dyna_q"]
    planning_steps: Natural = 10
    """Replayed steps after each real one."""

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> "DynaAgent":
        table = self.table(prior.first_pair, np.full(prior.pairs, self.initial_value), rng)
        counts, tried = TransitionCounts.empty(prior.states, prior.pairs), np.zeros(prior.pairs + 1, np.uint32)
        core = DynaCore(table, counts, tried, self.alpha, self.alpha_decay, prior.discount, self.planning_steps)
        return DynaAgent(prior, core)


class DynaAgent(QTableAgent):
    def warm_start(self, earlier: Self, matching: Matching) -> None:
        super().warm_start(earlier, matching)
        self.core = self.core._replace(counts=self.core.counts.plus(matching.thinned(earlier.core.counts)))
        tried = np.flatnonzero(self.core.counts.tries)
        self.core.tried[: len(tried) + 1] = len(tried), *tried


@stored("=table counts tried_pairs=tried")
class DynaCore(NamedTuple):
    table: QTable
    counts: TransitionCounts
    tried: Ints  # how many pairs were tried, and then which
    alpha: float
    alpha_decay: float
    discount: float
    planning_steps: int

    def act(self, state: int) -> int:
        return epsilon_greedy(self.table, state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        counts, rng_state = self.counts, self.table.rng_state
        if counts.tries[pair] == 0:
            self.tried[0] += 1
            self.tried[self.tried[0]] = pair
        _update(self, counts.outcomes[record(counts, state, pair, reward, next_state, terminated)], reward)
        for _ in range(self.planning_steps):
            replayed = self.tried[1 + below(rng_state, self.tried[0])]
            outcome = counts.outcomes[counts.latest_of_pair[replayed]]
            draw = uniform(rng_state) * counts.tries[replayed] - outcome.count
            while draw >= 0 and outcome.sibling != NONE:
                outcome = counts.outcomes[outcome.sibling]
                draw -= outcome.count
            _update(self, outcome, outcome.total / outcome.count)
        count_episode(self.table, terminated or truncated)

    def paused(self) -> bool:
        return is_full(self.counts)


@inline
def _update(core: DynaCore, outcome: np.record, reward: float) -> None:
    size = core.alpha / (1 + core.alpha_decay * (core.counts.tries[outcome.pair] - 1))  # only real visits shrink it
    onward = 0.0 if outcome.terminated else max_value(core.table, outcome.successor)
    add(core.table, outcome.state, outcome.pair, size * (reward + core.discount * onward - core.table.q[outcome.pair]))
