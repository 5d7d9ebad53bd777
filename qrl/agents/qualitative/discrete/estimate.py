"""The posterior over a task with discrete variables, made anew from the steps in each round.

The states are numbered anew too: first the visited ones, then those that the pooled effects lead to, and then some
spare ones for surprises.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.counts import NONE, TransitionCounts, counts_of
from qrl.agents.common.observations import distinct, keys_of, numbers_in
from qrl.agents.common.transitions import Transitions
from qrl.agents.prior import ObservationKnowledge, PriorKnowledge, bounds_so_far
from qrl.agents.qualitative.discrete.constants import CONSTANTS
from qrl.agents.qualitative.discrete.effects import Effects, Predicted
from qrl.agents.qualitative.discrete.pooling import pooled_guess
from qrl.agents.qualitative.discrete.rewards import smooth_noisy_rewards, try_linear_rewards
from qrl.agents.qualitative.tabular.learned_graph import estimate_from, guess_outcomes
from qrl.agents.qualitative.tabular.rewards import Estimate
from qrl.core.arrays import Bools, Floats, mask


class Numbered(NamedTuple):
    observations: Floats  # of the states that are not spare
    visited: int
    standing: Bools  # the states in which it has had a choice
    prior: PriorKnowledge
    counts: TransitionCounts
    predicted: Predicted

    def counts_of(self, steps: Transitions) -> TransitionCounts:
        """Counts some of the steps."""
        state, successor = numbers_in(self.observations, steps.before), numbers_in(self.observations, steps.after)
        sizes = self.prior.states, self.prior.actions
        return counts_of(*sizes, state, steps.action, steps.reward, successor, steps.terminated)


def number_states(steps: Transitions, knowledge: ObservationKnowledge) -> Numbered:
    visited = distinct(np.stack([steps.before, steps.after], axis=1).reshape(-1, len(knowledge.variables)))
    state, successor = numbers_in(visited, steps.before), numbers_in(visited, steps.after)
    outcomes = np.column_stack([state, steps.action, successor, steps.terminated])
    _, first, times = np.unique(keys_of(outcomes), return_index=True, return_counts=True)
    observations, predicted = imagine(Effects(steps.at(first), times.astype(float), knowledge.actions), visited)

    states = len(observations) + CONSTANTS.fewest_spare + int(CONSTANTS.spare_share * len(visited))
    bounds = knowledge.reward_bounds or bounds_so_far(steps.reward.min(), steps.reward.max())
    prior = PriorKnowledge.dense(states, knowledge.actions, knowledge.discount, bounds)
    counts = counts_of(states, knowledge.actions, state, steps.action, steps.reward, successor, steps.terminated)
    standing = mask(np.append(state, successor[~steps.terminated]), states)
    return Numbered(observations, len(visited), standing, prior, counts, predicted)


def imagine(effects: Effects, visited: Floats) -> tuple[Floats, Predicted]:
    """Returns the visited observations, then those that the effects lead to, and the outcomes of all."""
    observations, fresh, parts = visited, visited, []
    most = len(visited) + max(CONSTANTS.fewest_imagined, len(visited))
    for depth in range(CONSTANTS.deepest + 1):
        part = effects.predict(fresh)
        parts.append(part._replace(pair=part.pair + (len(observations) - len(fresh)) * effects.actions))
        likeliest = part.after[np.argsort(-part.probability, kind="stable")]
        fresh = distinct(likeliest[numbers_in(observations, likeliest) == NONE])[: most - len(observations)]
        if depth == CONSTANTS.deepest or not len(fresh):
            break
        observations = np.concatenate([observations, fresh])
    return observations, Predicted._make(map(np.concatenate, zip(*parts, strict=True)))


def estimate_with_effects(task: Numbered, legal: Bools, weights: Floats, mixture: Floats) -> Estimate:
    """While there is a frontier, exploration takes all other pairs as known."""
    alone = guess_outcomes(task.prior, task.counts, weights, mixture, pooled=True)
    successor = numbers_in(task.observations, task.predicted.after)
    guess, frontier = pooled_guess(alone, task.predicted, successor, task.counts, task.visited)
    estimate = estimate_from(task.prior, task.counts, legal, guess, pool_rewards=True)
    try_linear_rewards(estimate, task.observations, task.prior.actions)
    smooth_noisy_rewards(estimate, task.observations, task.counts)
    if (frontier & legal & task.standing.repeat(task.prior.actions)).any():
        return estimate._replace(acted_on=(estimate.steps > 0) & ~frontier)
    return estimate
