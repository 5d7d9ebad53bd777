"""SARSA (Rummery and Niranjan, 1994; Sutton and Barto, 2018, section 6.4).

    Q(s, a) <- Q(s, a) + alpha × [r + discount × Q(s', a') - Q(s, a)]

The next action a' is chosen before the update, and then taken.
"""

from typing import Literal, NamedTuple

import numpy as np

from qrl.agents.common.q_table import QTable, StepSizes, add, count_episode, epsilon_greedy, step_size
from qrl.agents.saving import stored
from qrl.agents.thesis.shaping import Shaping
from qrl.agents.thesis.temporal_difference import TemporalDifference
from qrl.core.arrays import Ints
from qrl.core.compiled import unsigned

_NOWHERE = -1


class Sarsa(TemporalDifference):
    description = "SARSA{features} moves an action's value toward the reward plus the value of the next action"

    method: Literal["sarsa"]

    def core(self, table: QTable, sizes: StepSizes, discount: float, shaping: Shaping) -> "SarsaCore":
        return SarsaCore(table, sizes, discount, shaping, np.array([_NOWHERE, 0]))


@stored("=table =sizes next_choice=chosen")
class SarsaCore(NamedTuple):
    table: QTable
    sizes: StepSizes
    discount: float
    shaping: Shaping
    chosen: Ints  # s' and the pair of a'

    def act(self, state: int) -> int:
        if state == self.chosen[0] and self.table.q[self.chosen[1]] != -np.inf:
            return unsigned(self.chosen[1])
        return epsilon_greedy(self.table, state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        q, onward = self.table.q[pair], 0.0
        if not terminated:
            self.chosen[1] = epsilon_greedy(self.table, next_state)
            onward = self.table.q[self.chosen[1]]
        self.chosen[0] = _NOWHERE if terminated or truncated else next_state
        error = self.shaping.shaped(reward + self.discount * onward - q, pair, q, onward)
        add(self.table, state, pair, step_size(self.sizes, pair) * error)
        count_episode(self.table, terminated or truncated)
