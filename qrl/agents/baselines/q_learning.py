"""Q-learning (Watkins, 1989; Sutton and Barto, 2018, section 6.5).

Q(s, a) <- Q(s, a) + alpha × [r + discount × max_a' Q(s', a') - Q(s, a)]
"""

from typing import Literal, NamedTuple

from qrl.agents.common.q_table import QTable, StepSizes, add, count_episode, epsilon_greedy, max_value, step_size
from qrl.agents.saving import stored
from qrl.agents.thesis.shaping import Shaping
from qrl.agents.thesis.temporal_difference import TemporalDifference


class QLearning(TemporalDifference):
    description = "Q-learning{features} moves an action's value toward the reward plus the best value that follows"

    method: Literal["q_learning"]

    def core(self, table: QTable, sizes: StepSizes, discount: float, shaping: Shaping) -> "QLearningCore":
        return QLearningCore(table, sizes, discount, shaping)


@stored("=table =sizes")
class QLearningCore(NamedTuple):
    table: QTable
    sizes: StepSizes
    discount: float
    shaping: Shaping

    def act(self, state: int) -> int:
        return epsilon_greedy(self.table, state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        q, onward = self.table.q[pair], 0.0 if terminated else max_value(self.table, next_state)
        error = self.shaping.shaped(reward + self.discount * onward - q, pair, q, onward)
        add(self.table, state, pair, step_size(self.sizes, pair) * error)
        count_episode(self.table, terminated or truncated)
