"""The gain and bias of any policy, also on periodic and multichain tasks (Puterman, 1994, sections 8.2 and 9.2).

    g = P* r                      the gain: the long-run reward a step
    h = r - g + P h,  P* h = 0    the bias: what starting in a state is worth beyond that

P* is the mean of the powers of P. Each closed class gets a root. With the roots stopped every system is regular, and
the visits between two returns to a root are in proportion to its class's stationary distribution. The root is the
busiest state, since returns to a rare one would take longer than floating point can count. After a termination the
gain is 0.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from qrl.core.arrays import Floats, mask, run_starts, totals
from qrl.core.mdp import MDP
from qrl.planning.elimination import Chain
from qrl.planning.evaluation import PolicyEvaluation
from qrl.planning.optimum import AverageOptimum, Optimum

NEARLY_ONE = 1 - 1e-5  # a discount that stands in for the long run


class LongRun:
    """One policy's chain. Any state after the task's own is the redraw state, which takes no time."""

    def __init__(self, chain: Chain, solve: Callable[[Chain], Floats], states: int) -> None:
        self._solve, self._states, self._reward = solve, states, chain.reward
        self._time = np.arange(size := len(chain.reward)) < states
        self._class, recurrent = chain.classes()
        closed = chain.stopped(~recurrent)
        visits = solve(closed._replace(weight=NEARLY_ONE * closed.weight).visits_from(recurrent.astype(float)))
        order = np.lexsort((-visits, self._class))
        self._root = mask(order[run_starts(self._class[order])], size) & recurrent
        self._until_root = chain.stopped(self._root)
        self._has_one_fate = self._root.sum() == 1 and not chain.leak.any()

        cycle = closed.stopped(self._root).visits_from(self._root @ chain.matrix())
        steps = np.maximum(solve(cycle), 0) * self._time * recurrent
        self._stationary = steps / np.where(recurrent, totals(self._class, steps)[self._class], 1)

    @property
    def gain(self) -> Floats:
        return self._gain[: self._states]

    @property
    def bias(self) -> Floats:
        excess = np.where(self._root, 0.0, self._reward - self._gain * self._time)
        relative = self._solve(self._until_root._replace(reward=excess))
        return (relative - self._limit(relative))[: self._states]

    def shares(self, start: Floats) -> Floats:
        """Returns the share of its time that the chain spends in each state."""
        if self._has_one_fate:
            return self._stationary[: self._states]
        arrivals = np.maximum(self._solve(self._until_root.visits_from(start)), 0) * self._root
        return (self._stationary * totals(self._class, arrivals)[self._class])[: self._states]

    @cached_property
    def _gain(self) -> Floats:
        return self._limit(self._reward)

    def _limit(self, values: Floats) -> Floats:
        """Returns P* times the values."""
        means = totals(self._class, self._stationary * values)[self._class]
        if self._has_one_fate:
            return np.full(len(values), means[self._root].item())
        return self._solve(self._until_root._replace(reward=means * self._root))


class AverageEvaluation(PolicyEvaluation):
    """A state's value is its gain, and its occupancy its share of the time."""

    def __init__(self, mdp: MDP) -> None:
        super().__init__(mdp.with_discount(1.0))

    def long_run(self, policy: Floats) -> LongRun:
        return LongRun(self._chain(self._backups, policy, 1.0), self._solve, self.mdp.states)

    def values(self, policy: Floats) -> Floats:
        return self.long_run(policy).gain

    def occupancy(self, policy: Floats) -> Floats:
        return self.long_run(policy).shares(self.mdp.start)

    def losses(self, policy: Floats, optimum: Optimum) -> Floats:
        """A pair that lowers the gain does so on each visit, and any other loses its gap for a share of the time."""
        assert isinstance(optimum, AverageOptimum)
        state, lowers = self.mdp.graph.state_of_pair, optimum.gain_lost > 0
        visits = super().occupancy(policy) if lowers.any() else np.zeros(self.mdp.states)
        in_the_long_run = self.occupancy(policy)[state] * np.where(lowers, 0, optimum.gaps)
        return policy * (visits[state] * optimum.gain_lost + in_the_long_run)


def evaluation_of(mdp: MDP) -> PolicyEvaluation:
    """Returns the one for the task's criterion."""
    return AverageEvaluation(mdp) if mdp.criterion == "average" else PolicyEvaluation(mdp)
