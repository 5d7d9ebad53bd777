"""The table of action values, the epsilon-greedy choice and the step sizes that the classical learners share."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field

from qrl.agents.common.matching import Matching
from qrl.agents.merge import Mergeable
from qrl.agents.saving import stored
from qrl.agents.tabular import CompiledAgent
from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import hot_loop, inline, unsigned
from qrl.core.settings import Natural, Share
from qrl.simulation.rng import below, new_rng_state, uniform
from qrl.simulation.simulator import NEVER


class EpsilonGreedy(Mergeable):
    epsilon: Share = 0.1
    """The chance of a random action."""
    greedy_after: Natural | None = None
    """The episode after which exploration stops."""

    def unused(self) -> dict[str, str]:
        return super().unused() | ({} if self.epsilon else {"greedy_after": "an epsilon above 0"})

    def table(self, first_pair: Ints, q: Floats, rng: np.random.Generator, episodes_done: int = 0) -> "QTable":
        left = np.array([(NEVER if self.greedy_after is None else self.greedy_after) - episodes_done])
        best = np.zeros(len(first_pair) - 1, np.uint32)
        table = QTable(first_pair.astype(np.uint32), q, best, new_rng_state(rng), self.epsilon, left)
        rank_all(table)
        return table


class Incremental(EpsilonGreedy):
    alpha: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The step size is alpha / (1 + alpha_decay × visits)."""
    alpha_decay: Annotated[float, Field(ge=0)] = 0.003
    initial_value: float = 0.0
    """Of every action."""

    def step_sizes(self, pairs: int) -> "StepSizes":
        return StepSizes(self.alpha, self.alpha_decay, np.zeros(pairs, np.uint32))


@stored("first_pair action_values=q greedy_pairs=best random_state=rng_state exploring_episodes")
class QTable(NamedTuple):
    """`best` holds each state's greedy pair, so that choosing waits for no search. An illegal pair is worth -inf."""

    first_pair: Ints
    q: Floats
    best: Ints
    rng_state: Ints
    epsilon: float
    exploring_episodes: Ints  # one number: how many are left


@stored("visits")
class StepSizes(NamedTuple):
    alpha: float
    decay: float
    visits: Ints


class QTableAgent(CompiledAgent):
    """An agent whose core has a `table`."""

    def pair_values(self) -> Floats:
        return self.core.table.q

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        self.set_values(matching.by_pair(earlier.core.table.q, self.core.table.q))

    def set_values(self, q: Floats) -> None:
        self.core.table.q[:] = q
        rank_all(self.core.table)

    def restrict(self, state: int, legal: Bools) -> None:
        restrict(self.core.table, state, legal)

    def resume(self) -> None:
        """A core that keeps counts pauses when they are full."""
        self.core = self.core._replace(counts=self.core.counts.with_room())


def restrict(table: QTable, state: int, legal: Bools) -> None:
    q = table.q[table.first_pair[state] : table.first_pair[state + 1]]
    q[:] = np.where(legal, np.where(np.isfinite(q), q, q.max()), -np.inf)
    rank(table, state)


def greedy_table(first_pair: Ints, rng: np.random.Generator) -> QTable:
    """Makes a table for a learner that explores by its values alone."""
    q, best = np.zeros(first_pair[-1]), first_pair[:-1].astype(np.uint32)
    return QTable(first_pair.astype(np.uint32), q, best, new_rng_state(rng), 0.0, np.zeros(1, int))


@inline
def epsilon_greedy(table: QTable, state: int) -> int:
    if uniform(table.rng_state) < table.epsilon and table.exploring_episodes[0] > 0:
        first, last = table.first_pair[state], table.first_pair[unsigned(state + 1)]
        for _ in range(100 * (last - first)):
            pair = unsigned(first + below(table.rng_state, last - first))
            if table.q[pair] != -np.inf:
                return pair
    return table.best[state]


@inline
def count_episode(table: QTable, over: bool) -> None:
    if over:
        table.exploring_episodes[0] -= 1


@inline
def max_value(table: QTable, state: int) -> float:
    return table.q[table.best[state]]


@inline
def add(table: QTable, state: int, pair: int, change: float) -> None:
    table.q[pair] += change
    rank(table, state)


@inline
def rank(table: QTable, state: int) -> None:
    """Finds the state's greedy pair after a change, and draws among ties anew."""
    first, last = table.first_pair[state], table.first_pair[unsigned(state + 1)]
    best, top, tied = first, table.q[first], False
    pair = unsigned(first + 1)
    while pair != last:
        q = table.q[pair]
        tied |= not (q > top or q < top)  # cheaper than ==, which also tests for NaN
        best = pair if q > top else best
        top = q if q > top else top
        pair = unsigned(pair + 1)
    if tied:
        ties, pair = 0, first
        while pair != last:
            if table.q[pair] == top:
                ties += 1
                best = pair if below(table.rng_state, ties) == 0 else best
            pair = unsigned(pair + 1)
    table.best[state] = best


@hot_loop
def rank_all(table: QTable) -> None:
    for state in range(len(table.best)):
        if table.first_pair[state] < table.first_pair[state + 1]:
            rank(table, unsigned(state))


@inline
def step_size(sizes: StepSizes, pair: int) -> float:
    """Counts a visit to the pair, and returns its step size. The next one's will be smaller, if there is a decay."""
    if sizes.decay == 0:
        return sizes.alpha
    visits = sizes.visits[pair]
    sizes.visits[pair] = visits + (visits < 2**32 - 1)
    return sizes.alpha / (1 + sizes.decay * visits)
