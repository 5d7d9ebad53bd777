"""Keeping action values close to those of a counted model, by small backups (van Seijen and Sutton, 2013).

    Q(s, a) = the pair's own term + discount × Σ p(s' | s, a) × U(s')

U(s) is the value that s last passed on. A state waits in a queue by |max_a Q(s, a) - U(s)|, and passing
that change on corrects each pair that leads there by its share of it.
"""

from typing import NamedTuple

from qrl.agents.common.counts import NONE, TransitionCounts
from qrl.agents.common.heap import Heap, is_empty, pop, promote
from qrl.agents.common.q_table import QTable, QTableAgent, max_value, rank
from qrl.agents.saving import stored
from qrl.core.arrays import Bools, Floats
from qrl.core.compiled import hot_loop, inline


@stored("values=passed_on queue discount planning_steps threshold known_after")
class Sweeping(NamedTuple):
    passed_on: Floats  # U
    queue: Heap
    discount: float
    planning_steps: int
    threshold: float  # smaller changes are not passed on
    known_after: int  # tries, before which a pair's value is left alone


@inline
def onward_value(sweeping: Sweeping, counts: TransitionCounts, pair: int) -> tuple[float, float]:
    """Returns the pair's mean reward, and the discounted mean of U after it."""
    paid, onward, index = 0.0, 0.0, counts.latest_of_pair[pair]
    while index != NONE:
        outcome = counts.outcomes[index]
        paid += outcome.total
        onward += 0.0 if outcome.terminated else (outcome.count + outcome.prior) * sweeping.passed_on[outcome.successor]
        index = outcome.sibling
    return paid / counts.tries[pair], sweeping.discount * onward / (counts.tries[pair] + counts.prior_counts[pair])


@inline
def sweep(sweeping: Sweeping, table: QTable, counts: TransitionCounts, state: int) -> None:
    """Passes on a change in one of the state's action values."""
    review(sweeping, table, state)
    for _ in range(sweeping.planning_steps):
        if is_empty(sweeping.queue):
            break
        _pass_on(sweeping, table, counts, pop(sweeping.queue))


@inline
def review(sweeping: Sweeping, table: QTable, state: int) -> None:
    rank(table, state)
    moved = abs(max_value(table, state) - sweeping.passed_on[state])
    if moved > sweeping.threshold:
        promote(sweeping.queue, state, moved)


@hot_loop
def review_all(sweeping: Sweeping, table: QTable) -> None:
    for state in range(len(sweeping.passed_on)):
        if table.first_pair[state] < table.first_pair[state + 1]:
            review(sweeping, table, state)


@inline
def _pass_on(sweeping: Sweeping, table: QTable, counts: TransitionCounts, state: int) -> None:
    change, sweeping.passed_on[state] = max_value(table, state) - sweeping.passed_on[state], max_value(table, state)
    index = counts.latest_arrival[state]
    while index != NONE:
        outcome = counts.outcomes[index]
        pair = outcome.pair
        if counts.tries[pair] >= sweeping.known_after:
            share = (outcome.count + outcome.prior) / (counts.tries[pair] + counts.prior_counts[pair])
            table.q[pair] += sweeping.discount * share * change
            if table.q[pair] >= max_value(table, outcome.state):  # else the best is untouched
                review(sweeping, table, outcome.state)
        index = outcome.arrival


class SweepsValues(QTableAgent):
    """An agent whose core has a `sweeping`, which must hear of every change to its table."""

    def restrict(self, state: int, legal: Bools) -> None:
        super().restrict(state, legal)
        review(self.core.sweeping, self.core.table, state)
