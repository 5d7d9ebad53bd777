"""Prioritized sweeping (Moore and Atkeson, 1993) with small backups (van Seijen and Sutton, 2013).

    Q(s, a) = Σ n(s, a, s') / n(s, a) × [mean reward + discount × U(s')]

U(s) is the value that s last passed on. A state waits in a queue by |max_a Q(s, a) - U(s)|, and passing
that change on corrects each pair that leads there by its share of it. A pair keeps its initial value
for its first `known_after` tries, so an optimistic one explores as R-max does.
"""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.arrays import Bools, Floats
from qrl.compiled import hot_loop, inline
from qrl.learning.counts import NONE, TransitionCounts, is_full, record
from qrl.learning.heap import Heap, is_empty, pop, promote
from qrl.learning.prior import PriorKnowledge
from qrl.learning.q_table import EpsilonGreedy, QTable, TableAgent, count_episode, epsilon_greedy, max_value, rank
from qrl.settings import Count


class PrioritizedSweeping(EpsilonGreedy):
    cost: ClassVar[float] = 30

    method: Literal["prioritized_sweeping"]
    planning_steps: Count = 10
    """States swept after each real step, at most."""
    threshold: Annotated[float, Field(ge=0)] = 1e-3
    """Smaller changes of value are not passed on."""
    initial_value: float | Literal["optimistic"] = 0.0
    """Of every action. Optimistic is the most that the bounds on the reward allow."""
    known_after: Count = 1
    """An action keeps its initial value until it has been tried this often."""

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> "SweepingAgent":
        return SweepingAgent(self, prior, rng)

    def initial(self, prior: PriorKnowledge) -> float:
        return prior.value_bound if self.initial_value == "optimistic" else self.initial_value


class SweepingAgent(TableAgent):
    def __init__(self, settings: PrioritizedSweeping, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        self.settings, self.prior = settings, prior
        self.core = SweepingCore(
            table=settings.table(prior.first_pair, np.full(prior.pairs, settings.initial(prior)), rng),
            counts=TransitionCounts.empty(prior.states, prior.pairs),
            passed_on=np.full(prior.states, settings.initial(prior)),
            queue=Heap.empty(prior.states),
            discount=prior.discount,
            planning_steps=settings.planning_steps,
            threshold=settings.threshold,
            known_after=settings.known_after,
        )

    def resume(self) -> None:
        self.core = self.core._replace(counts=self.core.counts.with_room())

    def restrict(self, state: int, legal: Bools) -> None:
        super().restrict(state, legal)
        _review(self.core, state)

    def bound_rewards(self, bounds: tuple[float, float]) -> None:
        q, unknown = self.core.table.q, self.core.counts.tries < self.core.known_after
        q[unknown & np.isfinite(q)] = self.settings.initial(replace(self.prior, reward_bounds=bounds))
        _review_all(self.core)


class SweepingCore(NamedTuple):
    table: QTable
    counts: TransitionCounts
    passed_on: Floats  # U
    queue: Heap
    discount: float
    planning_steps: int
    threshold: float
    known_after: int

    def act(self, state: int) -> int:
        return epsilon_greedy(self.table, state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        record(self.counts, state, pair, reward, next_state, terminated)
        if self.counts.tries[pair] >= self.known_after:
            self.table.q[pair] = _full_backup(self, pair)
        _review(self, state)
        for _ in range(self.planning_steps):
            if is_empty(self.queue):
                break
            _pass_on(self, pop(self.queue))
        count_episode(self.table, terminated or truncated)

    def paused(self) -> bool:
        return is_full(self.counts)


@inline
def _full_backup(core: SweepingCore, pair: int) -> float:
    total, index = 0.0, core.counts.latest_of_pair[pair]
    while index != NONE:
        outcome = core.counts.outcomes[index]
        onward = 0.0 if outcome.terminated else core.passed_on[outcome.successor]
        total += outcome.total + outcome.count * core.discount * onward
        index = outcome.sibling
    return total / core.counts.tries[pair]


@inline
def _pass_on(core: SweepingCore, state: int) -> None:
    table, counts = core.table, core.counts
    change, core.passed_on[state] = max_value(table, state) - core.passed_on[state], max_value(table, state)
    index = counts.latest_arrival[state]
    while index != NONE:
        outcome = counts.outcomes[index]
        if counts.tries[outcome.pair] >= core.known_after:
            table.q[outcome.pair] += core.discount * outcome.count / counts.tries[outcome.pair] * change
            if table.q[outcome.pair] >= max_value(table, outcome.state):  # else the best is untouched
                _review(core, outcome.state)
        index = outcome.arrival


@inline
def _review(core: SweepingCore, state: int) -> None:
    rank(core.table, state)
    moved = abs(max_value(core.table, state) - core.passed_on[state])
    if moved > core.threshold:
        promote(core.queue, state, moved)


@hot_loop
def _review_all(core: SweepingCore) -> None:
    for state in range(len(core.passed_on)):
        _review(core, state)
