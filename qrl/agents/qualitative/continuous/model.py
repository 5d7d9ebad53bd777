"""What each action does to the variables, pooled over all states (Leffler, Littman and Edmunds, 2007).

    x' = x + f(x, a) + the error of a like real step
    r  = g(x, a) + Φ(x') - Φ(x) + the mean error of like real steps

f, g and Φ are ridge regressions, whose penalties are chosen by leaving one step out. Steps that f explains badly, such
as a bounce, get little weight there, and their region's errors stand in. Many simulators pay for progress, which is
what Φ catches (Ng, Harada and Russell, 1999): its errors cancel along a path, where those of g add up.

A forest predicts the chance of termination and what it pays, as in TEXPLORE (Hester and Stone, 2013), and a tree which
actions are legal. Trees see x, a and the mean successor, so they are asked what they were taught.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.fourier_features import Basis
from qrl.agents.common.ridge import deviations, ridge
from qrl.agents.common.transitions import Transitions
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.constraints import Constraints
from qrl.agents.qualitative.continuous.regression import Design, Regression
from qrl.agents.qualitative.continuous.residuals import Means, Residuals
from qrl.core.arrays import Bools, Floats, Ints, Singles

_FEW_REWARDS = 3  # distinct ones, which a tree tells apart better than any regression
_QUANTILES = (np.arange(8) + 0.5) / 8


class States(NamedTuple):
    observations: Floats
    features: Singles

    def at(self, rows: Bools | slice) -> "States":
        return States(self.observations[rows], self.features[rows])


class Step(NamedTuple):
    after: States
    reward: Floats  # the expected one
    termination: Floats  # its chance
    is_outside: Bools  # the model's support, and put back at its edge


class Model:
    """It steps many states at once."""

    def __init__(
        self, steps: Transitions, offered: Bools, points: Floats, basis: Basis, rng: np.random.Generator
    ) -> None:
        """`offered` is indexed [step, action], and `points` [action, number]."""
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.tree import DecisionTreeRegressor

        self.actions, self.basis, self.steps = len(points), basis, steps
        numbers = ((points - points.mean(axis=0)) / deviations(points))[:, : None if self.actions > 2 else 0]
        self._codes, design = np.column_stack([np.eye(self.actions), numbers]), Design.of(basis, numbers)
        features, change = basis.features(steps.before), steps.after - steps.before
        rows = design.rows(features, steps.action)
        # The step that ends an episode is often a crash, and its successor is never needed.
        going = ~steps.terminated | steps.terminated.all()
        is_clock, ticks = _clocks(change, steps.action)
        self._constraints = Constraints(steps, basis, is_clock)

        unit = deviations(change[going])
        weights, error = _robust_ridge(rows, change / unit, going & ticks)
        self._change, error = design.function(weights * unit), error * unit
        inputs = self._inputs(steps.before, steps.action, steps.before + self._change(features, steps.action))
        # A policy that needs its model to be exact fails on the slightest error.
        error += CONSTANTS.least_noise * change[going].std(axis=0) * ~is_clock * rng.standard_normal(error.shape)
        self._errors = Residuals(inputs[going], error[going])

        self._reward: Regression | None = None
        self.potential, rest = np.zeros(len(basis.amplitude), np.float32), steps.reward[going]  # Φ's weights
        self._reward_range = rest.min(), rest.max()
        if len(np.unique(rest)) > _FEW_REWARDS:
            self._reward, self.potential, rest = _fit_rewards(steps.at(going), basis, design, rows[going])
        self._rest = Means(inputs[going], rest, CONSTANTS.leaf_steps if self._reward else 1)

        self._last_unit = np.abs(steps.reward[steps.terminated]).max(initial=0) or 1.0
        ends = np.column_stack([steps.terminated, steps.terminated * steps.reward / self._last_unit])
        forest = ExtraTreesRegressor(CONSTANTS.trees if ends.any() else 1, random_state=rng.integers(2**31))
        self._ends = [(tree.tree_, tree.tree_.value[:, :, 0].copy()) for tree in forest.fit(inputs, ends)]
        masks = DecisionTreeRegressor(random_state=0)
        self._masks = None if offered.all() else masks.fit(basis.scaled(steps.before), offered).tree_

    def states(self, observations: Floats) -> States:
        return States(observations, self.basis.features(observations))

    def legal(self, states: States) -> Bools:
        """The result is indexed [state, action]."""
        if self._masks is None:
            return np.ones((len(states.features), self.actions), bool)
        return self._masks.predict(self.basis.scaled(states.observations))[:, :, 0] > 0

    def step(self, states: States, action: Ints, luck: Floats) -> Step:
        """`luck` has a uniform number from 0 to 1 for each state."""
        mean, inputs = self._mean(states, action)
        kept, is_outside = self._drawn(mean, inputs, luck)
        after, reward = self.states(kept), self._rest(inputs)
        if self._reward:
            progress = after.features @ self.potential - states.features @ self.potential
            reward = (reward + self._reward(states.features, action)[:, 0] + progress).clip(*self._reward_range)
        ends = sum(values.take(tree.apply(inputs), axis=0) for tree, values in self._ends)
        termination, last = np.transpose(ends) / len(self._ends)
        return Step(after, (1 - termination) * reward + self._last_unit * last, termination, is_outside)

    def mean_changes(self, observations: Floats) -> Floats:
        """The result is indexed [observation, action, variable]."""
        states, count = self.states(observations), len(observations)
        means = (self._mean(states, np.full(count, action)) for action in range(self.actions))
        draws = [[self._drawn(*mean, np.full(count, luck))[0] for luck in _QUANTILES] for mean in means]
        return (np.mean(draws, axis=1) - observations).swapaxes(0, 1)

    def _mean(self, states: States, action: Ints) -> tuple[Floats, Singles]:
        """Returns the mean successor, and what the trees see."""
        mean = states.observations + self._change(states.features, action)
        return mean, self._inputs(states.observations, action, mean)

    def _drawn(self, mean: Floats, inputs: Singles, luck: Floats) -> tuple[Floats, Bools]:
        return self._constraints.kept(mean + self._errors.draw(inputs, luck))

    def _inputs(self, observations: Floats, action: Ints, mean: Floats) -> Singles:
        parts = self.basis.scaled(mean), self.basis.scaled(observations), self._codes.take(action, axis=0)
        return np.concatenate(parts, axis=1, dtype=np.float32)


def _clocks(change: Floats, action: Ints) -> tuple[Bools, Bools]:
    """Returns the variables that tick alike whatever is done, and the steps on which all do, unlike midnight."""
    ticks = np.isclose(change, tick := np.median(change, axis=0), rtol=1e-2, atol=0)
    shares = [ticks[action == each].mean(axis=0) for each in np.unique(action)]
    is_clock = (tick != 0) & (np.min(shares, axis=0) > 0.8) & (len(shares) > 1)
    return is_clock, np.asarray(ticks[:, is_clock].all(axis=1))


def _robust_ridge(rows: Floats, targets: Floats, is_usual: Bools) -> tuple[Floats, Floats]:
    """Fits twice, the second time with little weight on the outliers of the first."""
    error = ridge(rows, targets, is_usual.astype(float))[1]
    size = np.abs(error / (np.median(np.abs(error), axis=0) + 1e-4)).max(axis=1)
    return ridge(rows, targets, is_usual / np.maximum(size / (CONSTANTS.outlier * np.median(size) + 1e-9), 1) ** 2)


def _fit_rewards(steps: Transitions, basis: Basis, design: Design, rows: Floats) -> tuple[Regression, Singles, Floats]:
    """Returns g, the weights of Φ, and what is left of each step's reward."""
    shared = design.parts[0].amplitude
    moved = (basis.features(steps.after) - basis.features(steps.before))[:, : len(shared)]
    amplitude = shared / (basis.scaled(steps.after) - basis.scaled(steps.before)).std().clip(1e-9)
    # A policy is decided among the better rewards, so states that usually pay far less count for less.
    poor, good = np.quantile(steps.reward, [0.25, 0.75])
    unit = good - poor or steps.reward.std()
    scaled = (steps.reward - good) / unit
    usual = scaled - ridge(rows[:, : len(shared)], scaled[:, None], np.ones(len(rows)))[1][:, 0]
    weight = np.asarray(1 / (1 + np.minimum(usual, 0) ** 2), float)
    weights, error = ridge(np.hstack([rows, moved * amplitude]), scaled[:, None], weight)
    own, progress = np.split(unit * weights, [rows.shape[1]])
    potential = np.pad(amplitude * progress[:, 0], (0, len(basis.amplitude) - len(shared))).astype(np.float32)
    return design.function(own), potential, good + unit * error[:, 0]
