"""Estimates over seeds, with 95% percentile bootstrap intervals (Efron and Tibshirani, 1993).

A resample is held as how often it drew each seed, so that most statistics of all resamples are one matrix product.
Resamples come from fixed streams, so the same runs always give the same intervals.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc

from qrl.arrays import Bools, Floats, Ints

RESAMPLES = 2000
_BLOCK = 250  # resamples at a time, to bound the memory
_TAIL = 0.025


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def median(values: Floats, axis: int = 0) -> Floats:
    """An order statistic, so that `inf` counts and nothing is interpolated. Of two middles, the upper."""
    return np.sort(values, axis).take(values.shape[axis] // 2, axis)


def median_interval(values: Floats) -> Estimate:
    """Over the first axis, the seeds. It needs no resamples: a resampled median's rank has a binomial distribution."""
    ordered, seeds = np.sort(values, axis=0), len(values)
    at_most = bdtrc(seeds // 2, seeds, np.arange(1, seeds + 1) / seeds)
    low, high = np.searchsorted(at_most, [_TAIL, 1 - _TAIL])
    return Estimate(ordered[seeds // 2], ordered[low], ordered[high])


def mean_interval(values: Floats) -> Estimate:
    """Over the first axis, the seeds."""
    finite, mean = np.isfinite(values), values.mean(axis=0)

    def means(times: Floats) -> Floats:
        found = times[0] @ np.where(finite, values, 0) / len(values)
        return found if finite.all() else np.where(times[0] @ ~finite > 0, mean, found)

    _, low, high = _bootstrap(means, len(values))
    # Sums in another order round otherwise, which must not put equal values outside their own interval.
    least, greatest = values.min(axis=0), values.max(axis=0)
    return Estimate(
        mean, *(np.where(least == greatest, mean, np.clip(end, least, greatest))[()] for end in (low, high))
    )


def ratio_interval(numerator: Floats, denominator: Floats) -> Estimate:
    """Of two medians, resampling the seeds in pairs."""

    def ratios(times: Floats) -> Floats:
        above, below = (_medians(values, times[0]) for values in (numerator, denominator))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(above == below, 1.0, above / below)

    return _bootstrap(ratios, len(numerator))


def sign_test(won: Bools, lost: Bools) -> bool:
    """Whether more seeds were won than lost, by an exact two-sided sign test at the 5% level."""
    return bool(bdtr(lost.sum(), won.sum() + lost.sum(), 0.5) < _TAIL)


# The next three take matrices indexed [run, task], and resample each task's runs apart (Agarwal et al., 2021).


def interquartile_mean(scores: Floats) -> Estimate:
    order, quarter = np.argsort(scores.T, axis=None), scores.size // 4

    def means(times: Floats) -> Floats:
        rank = np.hstack([*times])[:, order].cumsum(axis=1).clip(quarter, scores.size - quarter)
        return np.diff(rank, prepend=quarter) @ scores.T.ravel()[order] / (scores.size - 2 * quarter)

    return _bootstrap(means, *scores.shape)


def performance_profile(scores: Floats, thresholds: Floats) -> Estimate:
    """The share of runs above each threshold."""
    above = (scores.T.reshape(-1, 1) > thresholds).astype(float)
    return _bootstrap(lambda times: np.hstack([*times]) @ above / scores.size, *scores.shape)


def probability_of_improvement(scores: Floats, others: Floats) -> Estimate:
    """The chance that a run beats one of the other learner's on a random task, with ties counting half."""
    runs, tasks = scores.shape

    def chances(times: Floats) -> Floats:
        wins = np.zeros(times.shape[1])
        for task, order in enumerate(np.argsort(others, axis=0).T):
            beaten = np.pad(times[tasks + task][:, order].cumsum(axis=1), ((0, 0), (1, 0)))
            for rank in (np.searchsorted(others[order, task], scores[:, task], side) for side in ("left", "right")):
                wins += np.einsum("ij,ij->i", times[task], beaten[:, rank])
        return wins / (2 * tasks * runs**2)

    return _bootstrap(chances, runs, 2 * tasks)


def _medians(values: Floats, times: Floats) -> Floats:
    order = np.argsort(values)
    return values[order[(times[:, order].cumsum(axis=1) > len(values) // 2).argmax(axis=1)]]


def _bootstrap(statistic: Callable[[Floats], Floats], seeds: int, strata: int = 1) -> Estimate:
    """`statistic` takes how often each seed was drawn, indexed [stratum, resample, seed], and keeps the resamples."""
    drawn = [_resamples(seeds, stratum) for stratum in range(strata)]
    blocks = (np.array([own[first : first + _BLOCK] for own in drawn], float) for first in range(0, RESAMPLES, _BLOCK))
    ordered, tail = np.sort(np.concatenate([*map(statistic, blocks)]), axis=0), round(_TAIL * RESAMPLES)
    return Estimate(statistic(np.ones((strata, 1, seeds)))[0], ordered[tail], ordered[-1 - tail])


@lru_cache(64)
def _resamples(seeds: int, stratum: int) -> Ints:
    return np.random.default_rng(stratum).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES).astype(np.uint8)
