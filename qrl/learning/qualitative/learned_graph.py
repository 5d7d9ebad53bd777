"""The posterior of a learner that was given no graph. It is made afresh from the counts in each round."""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints, offsets, owners, totals
from qrl.graph import Graph
from qrl.learning.counted_model import shunned_pairs
from qrl.learning.counts import TransitionCounts
from qrl.learning.prior import PriorKnowledge
from qrl.learning.qualitative.constants import CONSTANTS
from qrl.learning.qualitative.evidence import gather
from qrl.learning.qualitative.lending import fit_novelty, fitted_lending
from qrl.learning.qualitative.mixture import fit_mixture, shrink
from qrl.learning.qualitative.posterior import Estimate
from qrl.learning.qualitative.rewards import RewardEstimator
from qrl.mdp import MDP


class Guess(NamedTuple):
    pair: Ints  # of each likely outcome
    code: Ints  # twice its successor, plus 1 if it ends the episode
    probability: Floats
    steps: Floats  # for each pair: what its estimate is worth
    unseen: Floats  # and E[Σ p²] over the outcomes that it has not shown


def guess_outcomes(
    prior: PriorKnowledge, counts: TransitionCounts, weights: Floats, mixture: Floats, pooled: bool
) -> Guess:
    """Refits the `weights` of lending and the `mixture` in place."""
    lent = fitted_lending(counts, prior.first_pair, prior.action, weights, fit_novelty(counts))
    if pooled:
        fit_mixture(counts, mixture)
    return Guess(lent.pair, lent.code, *shrink(lent, counts.tries, mixture))


def estimate_from(
    prior: PriorKnowledge, counts: TransitionCounts, legal: Bools, guess: Guess, pool_rewards: bool
) -> Estimate:
    """The policy may use an untried pair whose outcomes are guessed.

    Exploration does not trust that far: a rare exception, such as the one place where picking up works, is often
    what a task is about.
    """
    listed = totals(guess.pair, guess.probability, prior.pairs)
    known = ((counts.tries > 0) | (listed > CONSTANTS.believed)) & legal

    kept, unknown = known[guess.pair], np.flatnonzero(~known)  # which stay put
    pair = np.concatenate([guess.pair[kept], unknown])
    order = np.argsort(pair, kind="stable")
    code = np.concatenate([guess.code[kept], 2 * owners(prior.first_pair)[unknown]])[order]
    probability = np.concatenate([guess.probability[kept] / listed[guess.pair[kept]], np.ones(len(unknown))])[order]
    first_outcome, successor = offsets(np.bincount(pair)), (code >> 1).astype(np.int32)
    graph = Graph.unmarked(prior.first_pair, prior.action, first_outcome, successor, code & 1 > 0)

    action, none_bad = graph.action[graph.pair_of_outcome], np.zeros_like(graph.ends)
    rewards = RewardEstimator(graph, action, prior.reward_bounds, none_bad, pool_rewards).estimate(
        gather(graph, counts)
    )
    shunned = shunned_pairs(graph, known, legal)
    reward = np.where(shunned[graph.pair_of_outcome], prior.reward_bounds[0], rewards.mean)
    model = MDP(graph, probability, reward, np.zeros(prior.states), (), discount=prior.planning_discount)
    return Estimate(model, rewards, guess.steps * known, known & (counts.tries > 0), guess.unseen)
