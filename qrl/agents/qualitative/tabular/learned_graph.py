"""The posterior of a learner that was given no graph. It is made anew from the counts in each round."""

import numpy as np

from qrl.agents.common.counted_model import shunned_pairs
from qrl.agents.common.counts import TransitionCounts
from qrl.agents.prior import PriorKnowledge
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.agents.qualitative.tabular.count_sharing import fit_novelty, fitted_sharing
from qrl.agents.qualitative.tabular.evidence import gather
from qrl.agents.qualitative.tabular.mixture import Guess, fit_mixture, shrink
from qrl.agents.qualitative.tabular.rewards import Estimate, RewardEstimator
from qrl.core.arrays import Bools, Floats, offsets, owners, totals
from qrl.core.graph import Graph
from qrl.core.mdp import MDP


def guess_outcomes(
    prior: PriorKnowledge, counts: TransitionCounts, weights: Floats, mixture: Floats, pooled: bool
) -> Guess:
    """Refits the `weights` of count sharing and the `mixture` in place."""
    shared = fitted_sharing(counts, prior.first_pair, prior.action, weights, fit_novelty(counts))
    if pooled:
        fit_mixture(counts, mixture)
    return shrink(shared, counts.tries, mixture)


def estimate_from(
    prior: PriorKnowledge, counts: TransitionCounts, legal: Bools, guess: Guess, pool_rewards: bool
) -> Estimate:
    """The policy may use an untried pair whose outcomes are guessed.

    Exploration does not trust that far: a rare exception, such as the one place where picking up works, is often
    what a task is about.
    """
    listed = totals(guess.pair, guess.probability, prior.pairs)
    known = ((counts.tries > 0) | (listed > CONSTANTS.least_support)) & legal

    kept, unknown = known[guess.pair], np.flatnonzero(~known)  # which stay put
    pair = np.concatenate([guess.pair[kept], unknown])
    order = np.argsort(pair, kind="stable")
    code = np.concatenate([guess.code[kept], 2 * owners(prior.first_pair)[unknown]])[order]
    probability = np.concatenate([guess.probability[kept] / listed[guess.pair[kept]], np.ones(len(unknown))])[order]
    first_outcome, successor = offsets(np.bincount(pair)), (code >> 1).astype(np.int32)
    graph = Graph.unmarked(prior.first_pair, prior.action, first_outcome, successor, code & 1 > 0)

    action, none_bad = graph.action[graph.pair_of_outcome], np.zeros_like(graph.ends)
    estimator = RewardEstimator(graph, action, prior.reward_bounds, none_bad, pool_rewards)
    rewards = estimator.estimate(gather(graph, counts))
    shunned = shunned_pairs(graph, known, legal)
    reward = np.where(shunned[graph.pair_of_outcome], prior.reward_bounds[0], rewards.mean)
    model = MDP(graph, probability, reward, np.zeros(prior.states), (), discount=prior.planning_discount)
    return Estimate(model, rewards, guess.steps * known, known & (counts.tries > 0), guess.unseen)
