"""Prioritized sweeping with expected updates, so that it is right on stochastic tasks.

A pair's value is the mean over its remembered outcomes, taken on the values that their states last
announced. A state that has moved away from its announced value is queued by how far, and announcing
it corrects each pair that leads there by one small backup (van Seijen and Sutton).
"""

from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.arrays import Floats
from qrl.compiled import hot_loop, inline
from qrl.learning.base import Briefing
from qrl.learning.heap import Heap, is_empty, pop, promote
from qrl.learning.memory import NONE, Memory, has_room, remember
from qrl.learning.table import Exploring, Table, TableAgent, choose, rank, value
from qrl.learning.world import World, position, running, step
from qrl.settings import Count


class PrioritizedSweeping(Exploring):
    cost: ClassVar[float] = 30

    method: Literal["prioritized_sweeping"]
    planning_steps: Count = 10
    """States announced after each real step, at most."""
    threshold: Annotated[float, Field(ge=0)] = 1e-3
    """Smaller changes of value are not passed on."""
    initial_value: float | Literal["optimistic"] = 0.0
    """Of every action. Optimistic is the most that the bounds on the reward allow."""
    known_after: Count = 1
    """An action keeps its initial value until it has been tried this often."""

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "SweepingAgent":
        return SweepingAgent(self, briefing, rng)


class Rule(NamedTuple):
    discount: float
    planning_steps: int
    threshold: float
    known_after: int


class SweepingAgent(TableAgent):
    def __init__(self, settings: PrioritizedSweeping, briefing: Briefing, rng: np.random.Generator) -> None:
        initial = briefing.value_bound if settings.initial_value == "optimistic" else settings.initial_value
        self.table = settings.table(briefing.first_pair, np.full(briefing.pairs, initial), rng)
        self.announced = np.full(briefing.states, initial)
        self.memory = Memory.empty(briefing.states, briefing.pairs)
        self.queue = Heap.empty(briefing.states)
        self.rule = Rule(briefing.discount, settings.planning_steps, settings.threshold, settings.known_after)

    def learn(self, world: World) -> None:
        while running(world):
            self.memory = self.memory.with_room()
            _learn(world, self.table, self.memory, self.announced, self.queue, self.rule)


@hot_loop
def _learn(world: World, table: Table, memory: Memory, announced: Floats, queue: Heap, rule: Rule) -> None:
    while running(world) and has_room(memory):
        state = position(world)
        pair = choose(table, world, state)
        reward, reached, ended, _ = step(world, pair)
        remember(memory, state, pair, reward, reached, ended)
        if memory.tries[pair] >= rule.known_after:
            table.q[pair] = _expected(memory, pair, announced, rule.discount)
        _review(table, state, announced, queue, rule.threshold)

        for _ in range(rule.planning_steps):
            if is_empty(queue):
                break
            moved = pop(queue)
            change, announced[moved] = value(table, moved) - announced[moved], value(table, moved)
            index = memory.latest_arrival[moved]
            while index != NONE:
                outcome = memory.outcomes[index]
                if memory.tries[outcome.pair] >= rule.known_after:
                    table.q[outcome.pair] += rule.discount * outcome.count / memory.tries[outcome.pair] * change
                    if table.q[outcome.pair] >= value(table, outcome.state):  # else the best is untouched
                        _review(table, outcome.state, announced, queue, rule.threshold)
                index = outcome.arrival


@inline
def _expected(memory: Memory, pair: int, announced: Floats, discount: float) -> float:
    total, index = 0.0, memory.latest_of_pair[pair]
    while index != NONE:
        outcome = memory.outcomes[index]
        total += outcome.total + (0.0 if outcome.ends else outcome.count * discount * announced[outcome.successor])
        index = outcome.sibling
    return total / memory.tries[pair]


@inline
def _review(table: Table, state: int, announced: Floats, queue: Heap, threshold: float) -> None:
    rank(table, state)
    moved = abs(value(table, state) - announced[state])
    if moved > threshold:
        promote(queue, state, moved)
