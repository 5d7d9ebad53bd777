"""Watkins's Q(lambda) with replacing traces (Sutton and Barto, 2018, section 12.10; Singh and Sutton, 1996).

    δ = r + discount × max_a' Q(s', a') - Q(s, a)
    z(s, a) = 1, and z(s, b) = 0 for the state's other actions
    Q <- Q + alpha × δ × z,   z <- discount × lambda × z

An exploring action, or a new episode, sets every trace to 0.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.agents.common.q_table import (
    Incremental,
    QTable,
    QTableAgent,
    StepSizes,
    add,
    count_episode,
    epsilon_greedy,
    max_value,
    step_size,
)
from qrl.agents.prior import PriorKnowledge
from qrl.agents.saving import stored
from qrl.core.arrays import Ints

_LEAST_TRACE = 1e-3  # traces below this are dropped
_MOST_TRACES = 10_000
_TRACE = np.dtype([("state", np.uint32), ("pair", np.uint32), ("weight", float)])  # z times the pair's step size


class QLambda(Incremental):
    cost = 8
    description = "Watkins's Q(λ){features} passes each update of Q-learning back along the recent steps"

    method: Literal["q_lambda"]
    trace_decay: Annotated[float, Field(ge=0, le=1, alias="lambda")] = 0.7

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> QTableAgent:
        table = self.table(prior.first_pair, np.full(prior.pairs, self.initial_value), rng)
        fade = prior.discount * self.trace_decay
        traces = np.zeros(np.count_nonzero(fade ** np.arange(_MOST_TRACES) >= _LEAST_TRACE), _TRACE)
        sizes = self.step_sizes(prior.pairs)
        return QTableAgent(prior, QLambdaCore(table, sizes, prior.discount, fade, traces, np.zeros(1, np.int64)))


@stored("=table =sizes traces trace_count=in_use")
class QLambdaCore(NamedTuple):
    table: QTable
    sizes: StepSizes
    discount: float
    fade: float
    traces: np.ndarray  # oldest first
    in_use: Ints  # one number

    def act(self, state: int) -> int:
        return epsilon_greedy(self.table, state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        table, traces = self.table, self.traces
        error = reward + (0.0 if terminated else self.discount * max_value(table, next_state)) - table.q[pair]
        length, kept = self.in_use[0] * (table.q[pair] >= max_value(table, state)), 0
        for index in range(int(length == len(traces)), length):
            if traces[index].state != state:
                traces[kept] = traces[index]
                kept += 1
        traces[kept].state, traces[kept].pair, traces[kept].weight = state, pair, step_size(self.sizes, pair)
        for index in range(kept + 1):
            add(table, traces[index].state, traces[index].pair, traces[index].weight * error)
            traces[index].weight *= self.fade
        self.in_use[0] = 0 if terminated or truncated else kept + 1
        count_episode(table, terminated or truncated)
