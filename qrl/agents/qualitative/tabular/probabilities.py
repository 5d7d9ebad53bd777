"""Estimates of the probabilities, in which similar states share their counts.

Each row of counts is either *typical*, drawn from its parent's distribution, or an *outlier*, with one of
its own. That holds twice over: a pair within its category, and a category within its kind. The
marginal likelihood of a row's counts decides which it is, so a state's own counts win in the end,
and an outlier stops sharing counts with the others. The share of typical rows is learned too, by one step
of EM a round, so where nothing is alike nothing is pooled.

With counts n, the counts m that the other rows share, prior counts a, and w the share of typical rows,

    P(typical | n) ∝ w × DM(n | m),   P(outlier | n) ∝ (1 - w) × DM(n | a)
    p = P(typical | n) × (m + n) / Σ(m + n) + P(outlier | n) × (a + n) / Σ(a + n)

DM is the Dirichlet-multinomial likelihood. This is a mixture of Dirichlet priors (Brown et al., 1993).
"""

from math import exp, lgamma, log

import numpy as np

from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.agents.qualitative.tabular.roles import Hierarchy, Level
from qrl.core.arrays import Floats, Ints, owners, totals
from qrl.core.compiled import kernel
from qrl.core.graph import Graph


class ProbabilityEstimator:
    def __init__(self, graph: Graph, hierarchy: Hierarchy, pooled: bool) -> None:
        self.levels = hierarchy.pairs, hierarchy.categories
        self.rows = graph.pair_of_outcome, owners(hierarchy.categories.first)
        # A prior count of one spread over a pair's outcomes, and one more for its intended successor.
        self.priors = [1 / np.diff(graph.first_outcome)[graph.pair_of_outcome] + graph.intended]
        for level in self.levels:
            self.priors.append(np.bincount(level.parent, self.priors[-1]) / np.bincount(level.parent))
        self.shares = [CONSTANTS.typical_share * pooled] * 2
        self.typical = [np.full(len(level.first) - 1, self.shares[0]) for level in self.levels]

    def estimate(self, count: Floats) -> tuple[Floats, Floats]:
        """Returns each outcome's probability, and the steps that each pair's are worth."""
        counts = [count]
        for level, rows, typical in zip(self.levels, self.rows, self.typical, strict=True):
            counts.append(totals(level.parent, counts[-1] * typical[rows]))
        posterior = self.priors[2] + counts[2]
        for depth in (1, 0):
            level, typical = self.levels[depth], self.typical[depth]
            mean, pseudo_count, self.shares[depth] = _shrink(
                level, counts[depth], self.priors[depth], posterior, typical, self.shares[depth]
            )
            posterior = mean * pseudo_count[self.rows[depth]] if depth else mean
        return posterior, pseudo_count

    def outlier_pairs(self) -> Ints:
        return np.flatnonzero(self.typical[0] < 0.5)


@kernel
def _shrink(
    level: Level, count: Floats, prior: Floats, parents: Floats, typical: Floats, share: float
) -> tuple[Floats, Floats, float]:
    """Returns each cell's probability, the steps that each row's estimate is worth, and the new share of typical rows.

    Updates each row's chance of being `typical`. `parents` holds the coarser level's Dirichlet counts.
    """
    mean, pseudo_count = np.empty(len(count)), np.empty(len(typical))
    odds = log(share) - log(1 - share) if share else -np.inf
    votes, voters = 2 * CONSTANTS.typical_share, 2.0
    for row in range(len(typical)):
        own = shared = prior_count = evidence = 0.0
        cells = range(level.first[row], level.first[row + 1])
        for cell in cells:
            # What the others share: the parent's counts without this row's.
            mean[cell] = max(parents[level.parent[cell]] - typical[row] * count[cell], prior[cell] / 2)
            own, shared, prior_count = own + count[cell], shared + mean[cell], prior_count + prior[cell]
            if share and count[cell]:
                evidence += _log_rising(mean[cell], count[cell]) - _log_rising(prior[cell], count[cell])
        chance = share
        if share and own and len(cells) > 1:
            evidence -= _log_rising(shared, own) - _log_rising(prior_count, own)
            chance = 1 / (1 + exp(-odds - evidence))
            weight = own / (own + CONSTANTS.vote_steps)
            votes, voters = votes + weight * chance, voters + weight
        typical[row] = chance
        as_typical, as_outlier = chance / (shared + own), (1 - chance) / (prior_count + own)
        for cell in cells:
            mean[cell] = as_typical * (mean[cell] + count[cell]) + as_outlier * (prior[cell] + count[cell])
        pseudo_count[row] = 1 / (as_typical + as_outlier)
    return mean, pseudo_count, votes / voters if share else 0.0


@kernel
def _log_rising(base: float, count: float) -> float:
    return log(base) if count == 1 else lgamma(base + count) - lgamma(base)
