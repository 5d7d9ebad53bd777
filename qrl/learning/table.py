"""The table of action values and the epsilon-greedy choice that the classical learners share."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from qrl.arrays import Floats, Ints
from qrl.compiled import hot_loop, inline, unsigned
from qrl.learning.base import Agent, Knows, Learner
from qrl.learning.luck import below, new_luck, uniform
from qrl.learning.world import NEVER, World, episodes_done
from qrl.settings import Natural, Share


class Exploring(Learner):
    epsilon: Share = 0.1
    """The chance of a random action."""
    greedy_after: Natural | None = None
    """The episode after which exploration stops."""

    @property
    def knowledge(self) -> Knows:
        return "nothing"

    def unused(self) -> dict[str, str]:
        return super().unused() | ({} if self.epsilon else {"greedy_after": "an epsilon above 0"})

    def table(self, first_pair: Ints, q: Floats, rng: np.random.Generator) -> "Table":
        last = NEVER if self.greedy_after is None else self.greedy_after
        best = np.zeros(len(first_pair) - 1, np.uint32)
        table = Table(first_pair.astype(np.uint32), q, best, new_luck(rng), self.epsilon, last)
        _rank_all(table)
        return table


class Stepping(Exploring):
    alpha: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The step size is alpha / (1 + alpha_decay × visits)."""
    alpha_decay: Annotated[float, Field(ge=0)] = 0.003
    initial_value: float = 0.0
    """Of every action."""

    def step_sizes(self, pairs: int) -> "StepSizes":
        return StepSizes(self.alpha, self.alpha_decay, np.zeros(pairs, np.uint32))


class Table(NamedTuple):
    """`best` holds each state's greedy pair, so that choosing waits for no search.

    Call `rank` after changing a state's values. It draws among ties afresh each time.
    """

    first_pair: Ints
    q: Floats
    best: Ints
    luck: Ints
    epsilon: float
    greedy_after: int


class StepSizes(NamedTuple):
    alpha: float
    decay: float
    visits: Ints


class TableAgent(Agent):
    table: Table

    def action_values(self) -> Floats:
        return self.table.q


@inline
def choose(table: Table, world: World, state: int) -> int:
    if uniform(table.luck) < table.epsilon and episodes_done(world) < table.greedy_after:
        first = table.first_pair[state]
        return unsigned(first + below(table.luck, table.first_pair[unsigned(state + 1)] - first))
    return table.best[state]


@inline
def value(table: Table, state: int) -> float:
    return table.q[table.best[state]]


@inline
def rank(table: Table, state: int) -> None:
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
                best = pair if below(table.luck, ties) == 0 else best
            pair = unsigned(pair + 1)
    table.best[state] = best


@inline
def step_size(sizes: StepSizes, pair: int) -> float:
    """Counts a visit too."""
    if sizes.decay == 0:
        return sizes.alpha
    visits = sizes.visits[pair]
    sizes.visits[pair] = visits + (visits < 2**32 - 1)
    return sizes.alpha / (1 + sizes.decay * visits)


@hot_loop
def _rank_all(table: Table) -> None:
    for state in range(len(table.best)):
        if table.first_pair[state] < table.first_pair[state + 1]:
            rank(table, unsigned(state))
