"""The posterior of a learner that was given no graph. It is made afresh from the counts in each round."""

import numpy as np

from qrl.arrays import Bools, Floats, offsets, owners, totals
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


def estimate_without_graph(
    prior: PriorKnowledge,
    counts: TransitionCounts,
    legal: Bools,
    weights: Floats,
    mixture: Floats,
    pool_probabilities: bool,
    pool_rewards: bool,
) -> Estimate:
    """Refits the `weights` of lending and the `mixture` in place.

    The policy may use an untried pair whose outcomes were lent. Exploration does not trust that far: a rare
    exception, such as the one place where picking up works, is often what a task is about.
    """
    lent = fitted_lending(counts, prior.first_pair, prior.action, weights, fit_novelty(counts))
    if pool_probabilities:
        fit_mixture(counts, mixture)
    chance, steps, unseen = shrink(lent, counts.tries, mixture)
    listed = totals(lent.pair, chance, prior.pairs)
    known = ((counts.tries > 0) | (listed > CONSTANTS.believed)) & legal

    kept, unknown = known[lent.pair], np.flatnonzero(~known)  # which stay put
    pair = np.concatenate([lent.pair[kept], unknown])
    order = np.argsort(pair, kind="stable")
    code = np.concatenate([lent.code[kept], 2 * owners(prior.first_pair)[unknown]])[order]
    probability = np.concatenate([chance[kept] / listed[lent.pair[kept]], np.ones(len(unknown))])[order]
    first_outcome, successor = offsets(np.bincount(pair)), (code >> 1).astype(np.int32)
    graph = Graph.unmarked(prior.first_pair, prior.action, first_outcome, successor, code & 1 > 0)

    action, none_bad = graph.action[graph.pair_of_outcome], np.zeros_like(graph.ends)
    rewards = RewardEstimator(graph, action, prior.reward_bounds, none_bad, pool_rewards).estimate(
        gather(graph, counts)
    )
    shunned = shunned_pairs(graph, known, legal)
    reward = np.where(shunned[graph.pair_of_outcome], prior.reward_bounds[0], rewards.mean)
    model = MDP(graph, probability, reward, np.zeros(prior.states), (), discount=prior.planning_discount)
    return Estimate(model, rewards, steps * known, known & (counts.tries > 0), unseen)
