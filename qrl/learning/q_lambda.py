"""Watkins's Q(lambda) with replacing traces."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from qrl.arrays import Ints
from qrl.compiled import hot_loop
from qrl.learning.base import Briefing
from qrl.learning.table import Stepping, StepSizes, Table, TableAgent, choose, rank, step_size, value
from qrl.learning.world import World, position, running, step

_FAINTEST = 1e-3  # traces below this are dropped
_LONGEST = 10_000


class QLambda(Stepping):
    cost: ClassVar[float] = 8

    method: Literal["q_lambda"]
    trace_decay: Annotated[float, Field(ge=0, le=1, alias="lambda")] = 0.7

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "QLambdaAgent":
        return QLambdaAgent(self, briefing, rng)


class QLambdaAgent(TableAgent):
    def __init__(self, settings: QLambda, briefing: Briefing, rng: np.random.Generator) -> None:
        self.table = settings.table(briefing.first_pair, np.full(briefing.pairs, settings.initial_value), rng)
        self.sizes = settings.step_sizes(briefing.pairs)
        self.discount, self.fade = briefing.discount, briefing.discount * settings.trace_decay
        length = np.count_nonzero(self.fade ** np.arange(_LONGEST) >= _FAINTEST)
        self.trail = np.zeros(length, [("state", np.uint32), ("pair", np.uint32), ("trace", float)])
        self.length = 0

    def learn(self, world: World) -> None:
        self.length = _learn(world, self.table, self.sizes, self.discount, self.fade, self.trail, self.length)


@hot_loop
def _learn(world: World, table: Table, sizes: StepSizes, discount: float, fade: float, trail: Ints, length: int) -> int:
    """`trail` lists the pairs with a trace, oldest first. Each trace includes its pair's step size."""
    while running(world):
        state = position(world)
        pair = choose(table, world, state)
        if table.q[pair] < value(table, state):
            length = 0  # what follows says nothing about the greedy policy
        reward, reached, ended, over = step(world, pair)
        error = reward + (0.0 if ended else discount * value(table, reached)) - table.q[pair]

        kept = 0
        for index in range(int(length == len(trail)), length):
            if trail[index].state != state:
                trail[kept] = trail[index]
                kept += 1
        trail[kept].state, trail[kept].pair, trail[kept].trace = state, pair, step_size(sizes, pair)
        for index in range(kept + 1):
            table.q[trail[index].pair] += trail[index].trace * error
            trail[index].trace *= fade
            rank(table, trail[index].state)
        length = 0 if over else kept + 1
    return length
