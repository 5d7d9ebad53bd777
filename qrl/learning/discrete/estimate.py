"""The posterior over a task with discrete variables, made afresh from the steps in each round.

The states are numbered anew too: first the visited ones, then those that the pooled effects lead to, and then some
spare ones for surprises.
"""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, mask
from qrl.learning.counts import NONE, TransitionCounts, counts_of
from qrl.learning.discrete.constants import CONSTANTS
from qrl.learning.discrete.effects import Effects, Predicted
from qrl.learning.discrete.points import distinct, keys_of, numbers_in
from qrl.learning.discrete.pooling import pooled_guess
from qrl.learning.discrete.rewards import smooth_noisy_rewards, try_linear_rewards
from qrl.learning.prior import ObservationKnowledge, PriorKnowledge, bounds_so_far
from qrl.learning.qualitative.learned_graph import estimate_from, guess_outcomes
from qrl.learning.qualitative.posterior import Estimate
from qrl.learning.transitions import Transitions


class Numbered(NamedTuple):
    points: Floats  # of the states that are not spare
    visited: int
    standing: Bools  # the states in which it has had a choice
    prior: PriorKnowledge
    counts: TransitionCounts
    predicted: Predicted

    def counts_of(self, steps: Transitions) -> TransitionCounts:
        """Of some of the steps."""
        state, successor = numbers_in(self.points, steps.before), numbers_in(self.points, steps.after)
        sizes = self.prior.states, self.prior.actions
        return counts_of(*sizes, state, steps.action, steps.reward, successor, steps.terminated)


def number_states(steps: Transitions, told: ObservationKnowledge) -> Numbered:
    visited = distinct(np.stack([steps.before, steps.after], axis=1).reshape(-1, len(told.variables)))
    state, successor = numbers_in(visited, steps.before), numbers_in(visited, steps.after)
    outcomes = np.column_stack([state, steps.action, successor, steps.terminated])
    _, first, times = np.unique(keys_of(outcomes), return_index=True, return_counts=True)
    points, predicted = imagine(Effects(steps.at(first), times.astype(float), told.actions), visited)

    states = len(points) + CONSTANTS.fewest_spare + int(CONSTANTS.spare_share * len(visited))
    bounds = told.reward_bounds or bounds_so_far(steps.reward.min(), steps.reward.max())
    prior = PriorKnowledge.dense(states, told.actions, told.discount, bounds)
    counts = counts_of(states, told.actions, state, steps.action, steps.reward, successor, steps.terminated)
    standing = mask(np.append(state, successor[~steps.terminated]), states)
    return Numbered(points, len(visited), standing, prior, counts, predicted)


def imagine(effects: Effects, visited: Floats) -> tuple[Floats, Predicted]:
    """The visited points, then those that the effects lead to from them, and the outcomes of all."""
    points, fresh, parts = visited, visited, []
    most = len(visited) + max(CONSTANTS.fewest_imagined, len(visited))
    for depth in range(CONSTANTS.deepest + 1):
        part = effects.predict(fresh)
        parts.append(part._replace(pair=part.pair + (len(points) - len(fresh)) * effects.actions))
        likeliest = part.after[np.argsort(-part.probability, kind="stable")]
        fresh = distinct(likeliest[numbers_in(points, likeliest) == NONE])[: most - len(points)]
        if depth == CONSTANTS.deepest or not len(fresh):
            break
        points = np.concatenate([points, fresh])
    return points, Predicted._make(map(np.concatenate, zip(*parts, strict=True)))


def estimate_with_effects(task: Numbered, legal: Bools, weights: Floats, mixture: Floats) -> Estimate:
    """While there is a frontier, exploration takes all other pairs as known."""
    alone = guess_outcomes(task.prior, task.counts, weights, mixture, pooled=True)
    successor = numbers_in(task.points, task.predicted.after)
    guess, frontier = pooled_guess(alone, task.predicted, successor, task.counts, task.visited)
    estimate = estimate_from(task.prior, task.counts, legal, guess, pool_rewards=True)
    try_linear_rewards(estimate, task.points, task.prior.actions)
    smooth_noisy_rewards(estimate, task.points, task.counts)
    if (frontier & legal & task.standing.repeat(task.prior.actions)).any():
        return estimate._replace(acted_on=(estimate.steps > 0) & ~frontier)
    return estimate
