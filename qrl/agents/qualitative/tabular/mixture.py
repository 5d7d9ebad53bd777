"""Which probabilities occur in a task, learned from all pairs, and what that says about each outcome.

Most tasks are built from a few numbers, such as 0.8 and 0.1. Once the well-tried pairs have shown them, a few steps
tell which of them another outcome has. Let g be the distribution of the probability of a step's outcome. For an
outcome that was seen in n of a pair's N steps,

    P(p | n, N) ∝ g(p) × p^(n - 1) × (1 - p)^(N - n)

and over the outcomes that the pair has not shown yet, E[Σ p] = Σ g(p) (1 - p)^N and E[Σ p²] = Σ g(p) p (1 - p)^N.

g is the nonparametric maximum likelihood estimate on a grid (Kiefer and Wolfowitz, 1956), found by EM, so this is
empirical Bayes (Robbins, 1956). Where no numbers repeat, g is smooth and acts as an ordinary prior. A point of the
grid stands for a narrow range, which is worth κ steps: beyond those, an outcome's own frequency takes over.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.counts import TransitionCounts
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.agents.qualitative.tabular.count_sharing import SharedCounts
from qrl.core.arrays import Floats, Ints, totals
from qrl.core.compiled import inline, kernel, vectorised

# Even in arcsin √p, on which a frequency's noise is the same everywhere.
_MARKS = np.sin(np.linspace(0, np.pi / 2, 2 * CONSTANTS.grid_points + 1)) ** 2
GRID, UNIFORM = _MARKS[1::2].copy(), np.diff(_MARKS[::2])
_LOG_HIT, _LOG_MISS = np.log(GRID), np.log1p(-GRID)


class Guess(NamedTuple):
    pair: Ints  # of each likely outcome
    code: Ints  # twice its successor, plus 1 if it ends the episode
    probability: Floats
    steps: Floats  # for each pair: what its estimate is worth
    unseen: Floats  # and E[Σ p²] over the outcomes that it has not shown


def fit_mixture(counts: TransitionCounts, mixture: Floats) -> None:
    """Moves g toward the maximum, in place. A pair that was tried again has one vote, which its outcomes share."""
    outcomes = counts.listed
    tries = counts.tries[outcomes["pair"]]
    cases, times = np.unique((outcomes["count"] + 1j * tries)[tries > 1], return_counts=True)
    seen, tries = cases.real, cases.imag
    likelihood, votes = _likelihoods(seen - 1, tries - seen), times * seen / tries
    for _ in range(CONSTANTS.mixture_fits):
        mixture[:] = mixture * (votes / (likelihood @ mixture) @ likelihood) + CONSTANTS.mixture_prior * UNIFORM
        mixture /= mixture.sum()


def shrink(shared: SharedCounts, tries: Floats, mixture: Floats) -> Guess:
    """What was shared counts as steps. The outcomes that were only shared share what the seen ones leave."""
    seen, pairs = shared.times > 0, len(tries)
    pair, hits = shared.pair[seen], (shared.times + shared.borrowed)[seen]
    mean, variance = posterior_moments(mixture, hits - 1, np.maximum(shared.steps[pair] - hits, 0))
    expected, squares = _unseen_moments(mixture, np.maximum(tries, 1))

    # Conditioning on a sum of 1, as for normal variables: each makes up for the gap by its share of the variance.
    of_seen = totals(pair, variance, pairs)
    gap = (1 - totals(pair, mean, pairs) - expected) / (of_seen + squares) * (tries > 0)
    missing = np.clip(expected + gap * squares, 1e-12, 1)
    left = np.maximum(1 - totals(pair, shared.probability[seen], pairs), missing * 1e-3)
    probability = shared.probability * np.where(tries > 0, missing / left, 1)[shared.pair]
    probability[seen] = np.maximum(mean + gap[pair] * variance, mean / 3)

    worth = totals(pair, mean * (1 - mean), pairs) / (of_seen + 1e-300)
    unseen = squares * np.maximum(missing / expected, 1)
    return Guess(shared.pair, shared.code, probability, np.maximum(worth, shared.steps), unseen)


@kernel
def posterior_moments(mixture: Floats, hits: Floats, misses: Floats) -> tuple[Floats, Floats]:
    """Returns the mean and variance of p, from the steps other than the one that first showed the outcome."""
    means, variances, likelihood = np.empty(len(hits)), np.empty(len(hits)), np.empty(len(GRID))
    for case in range(len(hits)):
        _fill_likelihood(hits[case], misses[case], likelihood)
        whole, first, second = _sums(mixture, likelihood)
        steps = hits[case] + misses[case]
        trust, on_grid = _trust(steps), first / whole
        means[case] = mean = trust * on_grid + (1 - trust) * (hits[case] + 1) / (steps + 1)
        within = mean * (1 - mean) / (CONSTANTS.grid_steps + steps)
        variances[case] = trust**2 * max(second / whole - on_grid**2, 0.0) + within
    return means, variances


def _unseen_moments(mixture: Floats, tries: Floats) -> tuple[Floats, Floats]:
    """E[Σ p] and E[Σ p²] over the outcomes that so many tries have missed."""
    tries, index = np.unique(tries, return_inverse=True)
    trust = np.array([*map(_trust, tries)])
    missed = mixture * np.exp(np.outer(trust * tries, _LOG_MISS))
    return (trust * missed.sum(axis=1))[index], (trust**2 * (missed @ GRID))[index]


@kernel
def _likelihoods(hits: Floats, misses: Floats) -> Floats:
    likelihoods = np.empty((len(hits), len(GRID)))
    for case in range(len(hits)):
        _fill_likelihood(hits[case], misses[case], likelihoods[case])
    return likelihoods


@vectorised
def _fill_likelihood(hits: float, misses: float, likelihood: Floats) -> None:
    """Fills in that of each point of the grid, over the greatest that any probability has."""
    trust, likeliest = _trust(hits + misses), (hits + 1e-9) / (hits + misses + 2e-9)
    top = hits * np.log(likeliest) + misses * np.log(1 - likeliest + 1e-300)
    for point in range(len(GRID)):
        likelihood[point] = _exp(trust * (hits * _LOG_HIT[point] + misses * _LOG_MISS[point] - top))


@inline
def _exp(power: float) -> float:
    """Takes powers up to 0. A call to exp would keep the loop from running on vectors."""
    x = power / 64
    return (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))) ** 64 if power > -25 else 0.0


@vectorised
def _sums(mixture: Floats, likelihood: Floats) -> tuple[float, float, float]:
    """Returns the sums of g × the likelihood, times 1, p and p²."""
    whole = first = second = 0.0
    for point in range(len(GRID)):
        weight, p = mixture[point] * likelihood[point], GRID[point]
        whole, first, second = whole + weight, first + weight * p, second + weight * p * p
    return whole, first, second


@inline
def _trust(steps: float) -> float:
    """Returns the weight of the grid against a frequency of so many steps."""
    return CONSTANTS.grid_steps / (CONSTANTS.grid_steps + steps)
