"""Dyna-Q: Q-learning that also replays remembered pairs, drawing each outcome as often as it was seen."""

from typing import ClassVar, Literal

import numpy as np

from qrl.compiled import hot_loop, inline
from qrl.learning.base import Briefing
from qrl.learning.luck import below, uniform
from qrl.learning.memory import NONE, Memory, has_room, remember
from qrl.learning.table import Stepping, StepSizes, Table, TableAgent, choose, rank, step_size, value
from qrl.learning.world import World, position, running, step
from qrl.settings import Natural


class DynaQ(Stepping):
    cost: ClassVar[float] = 30

    method: Literal["dyna_q"]
    planning_steps: Natural = 10
    """Replayed steps after each real one."""

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "DynaAgent":
        return DynaAgent(self, briefing, rng)


class DynaAgent(TableAgent):
    def __init__(self, settings: DynaQ, briefing: Briefing, rng: np.random.Generator) -> None:
        self.table = settings.table(briefing.first_pair, np.full(briefing.pairs, settings.initial_value), rng)
        self.sizes = settings.step_sizes(briefing.pairs)
        self.memory = Memory.empty(briefing.states, briefing.pairs)
        self.tried, self.count = np.zeros(briefing.pairs, np.uint32), 0
        self.rule = briefing.discount, settings.planning_steps

    def learn(self, world: World) -> None:
        while running(world):
            self.memory = self.memory.with_room()
            self.count = _learn(world, self.table, self.sizes, self.memory, self.tried, self.count, *self.rule)


@hot_loop
def _learn(
    world: World,
    table: Table,
    sizes: StepSizes,
    memory: Memory,
    tried: np.ndarray,
    count: int,
    discount: float,
    planning_steps: int,
) -> int:
    while running(world) and has_room(memory):
        state = position(world)
        pair = choose(table, world, state)
        reward, reached, ended, _ = step(world, pair)
        if memory.tries[pair] == 0:
            tried[count] = pair
            count += 1
        outcome = memory.outcomes[remember(memory, state, pair, reward, reached, ended)]
        _update(table, outcome, reward, discount, step_size(sizes, pair))

        for _ in range(planning_steps):
            pair = tried[below(table.luck, count)]
            outcome = memory.outcomes[memory.latest_of_pair[pair]]
            draw = uniform(table.luck) * memory.tries[pair] - outcome.count
            while draw >= 0 and outcome.sibling != NONE:
                outcome = memory.outcomes[outcome.sibling]
                draw -= outcome.count
            # Only real visits shrink the step size.
            size = sizes.alpha / (1 + sizes.decay * (memory.tries[pair] - 1))
            _update(table, outcome, outcome.total / outcome.count, discount, size)
    return count


@inline
def _update(table: Table, outcome: np.record, reward: float, discount: float, size: float) -> None:
    onward = 0.0 if outcome.ends else value(table, outcome.successor)
    table.q[outcome.pair] += size * (reward + discount * onward - table.q[outcome.pair])
    rank(table, outcome.state)
