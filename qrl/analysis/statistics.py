"""Estimates over seeds, with 95% percentile bootstrap intervals.

Resamples come from a fixed stream, so the same runs always give the same intervals.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from qrl.arrays import Bools, Floats, Ints

RESAMPLES = 2000


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def median(values: Floats, axis: int = 0) -> Floats:
    """An order statistic, so that `inf` counts and nothing is interpolated. Of two middles, the upper."""
    return np.sort(values, axis).take(values.shape[axis] // 2, axis)


def mean_interval(values: Floats) -> Estimate:
    """Over the first axis, the seeds."""
    return _bootstrap(lambda rows: values[rows].mean(axis=0), len(values))


def median_interval(values: Floats) -> Estimate:
    return _bootstrap(lambda rows: median(values[rows]), len(values))


def ratio_interval(numerator: Floats, denominator: Floats) -> Estimate:
    """Of two medians, resampling the seeds in pairs."""

    def ratio(rows: Ints) -> Floats:
        above, below = median(numerator[rows]), median(denominator[rows])
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(above == below, 1.0, above / below)

    return _bootstrap(ratio, len(numerator))


def sign_test(won: Bools, lost: Bools) -> bool:
    """Whether more seeds were won than lost, by an exact two-sided sign test at the 5% level."""
    return bool(bdtr(lost.sum(), won.sum() + lost.sum(), 0.5) < 0.025)


def interquartile_mean(scores: Floats) -> Floats:
    """Of a runs-by-tasks matrix."""
    quarter = scores.size // 4
    return np.sort(scores, axis=None)[quarter : scores.size - quarter].mean()


def performance_profile(scores: Floats, thresholds: Floats) -> Floats:
    """The share of runs above each threshold."""
    return (scores.reshape(-1, 1) > thresholds).mean(axis=0)


def probability_of_improvement(scores: Floats, others: Floats) -> Floats:
    """The chance that a run beats one of the other learner's on a random task, with ties counting half."""
    wins = [
        np.searchsorted(np.sort(theirs), ours, side).mean()
        for ours, theirs in zip(scores.T, others.T, strict=True)
        for side in ("left", "right")
    ]
    return np.mean(wins) / len(others)


def stratified_interval(statistic: Callable[..., Floats], *matrices: Floats) -> Estimate:
    """Resamples the runs of each task and each matrix apart, as rliable does."""
    rng = np.random.default_rng(0)
    resampled = [
        statistic(*(np.take_along_axis(scores, rng.integers(len(scores), size=scores.shape), 0) for scores in matrices))
        for _ in range(RESAMPLES)
    ]
    return _estimate(statistic(*matrices), np.array(resampled))


def _bootstrap(statistic: Callable[[Ints], Floats], seeds: int) -> Estimate:
    """`statistic` takes seeds' indices along the first axis, and keeps the others."""
    rng = np.random.default_rng(0)
    blocks = [statistic(rng.integers(seeds, size=(seeds, 100))) for _ in range(RESAMPLES // 100)]
    return _estimate(statistic(np.arange(seeds))[()], np.concatenate(blocks))


def _estimate(value: Floats, resampled: Floats) -> Estimate:
    ordered, tail = np.sort(resampled, axis=0), RESAMPLES // 40
    return Estimate(value, ordered[tail], ordered[-1 - tail])
