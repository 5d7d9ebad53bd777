"""Shaping of a temporal-difference error δ, where V' is the value that the update takes for the next state.

    td_bonus         δ + V' - Q(s, a)                          the thesis's `useShaping` branch
    manual_reward    δ + (beta / alpha) × manualReward(s, a)   its other branch
    potential        Q(s, a) begins at Φ(s)                    Ng, Harada and Russell, 1999

Starting from Φ makes the same choices as adding discount × Φ(s') - Φ(s) to each reward (Wiewiora, 2003).
"""

from typing import NamedTuple, Protocol

import numpy as np

from qrl.agents.prior import GraphKnowledge
from qrl.core.arrays import Floats
from qrl.core.compiled import inline_methods


@inline_methods
class Shaping(Protocol):
    def shaped(self, error: float, pair: int, q: float, onward: float) -> float: ...


class Unshaped(NamedTuple):
    filler: bool = False  # numba cannot call a method of an empty tuple

    def shaped(self, error: float, pair: int, q: float, onward: float) -> float:
        return error


class TdBonus(NamedTuple):
    filler: bool = False

    def shaped(self, error: float, pair: int, q: float, onward: float) -> float:
        return error + onward - q


class ManualReward(NamedTuple):
    weighted: Floats  # by beta / alpha

    def shaped(self, error: float, pair: int, q: float, onward: float) -> float:
        return error + self.weighted[pair]


def potential(prior: GraphKnowledge, scale: float) -> Floats:
    """Returns the value of walking straight to a goal, as far as the bounds on the reward let one guess it."""
    graph, discount = prior.graph, prior.discount
    if not graph.goal.any():
        return np.zeros(graph.states)
    worst, best = prior.reward_bounds
    distance = prior.structure.distance
    farthest = distance[distance <= graph.states].max() + 1
    before_last = np.maximum(np.minimum(distance, farthest) - 1, 0)
    each_step = scale * (best if best < 0 else min(0, max(worst, -best / farthest)))
    fade = discount**before_last
    return each_step * (before_last if discount == 1 else (1 - fade) / (1 - discount)) + best * fade
