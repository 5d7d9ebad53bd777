"""Estimates over seeds with their 95% intervals, and sign tests.

The percentile bootstrap covers too little on few seeds, so it serves only for the statistics across tasks, where it is
the convention. There a resample is held as how often it drew each seed, so that a statistic of all resamples is one
matrix product. Resamples come from fixed streams, so the same runs always give the same intervals.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from qrl.core.arrays import Bools, Floats, Ints

LEVEL = 0.05  # the greatest chance of a false claim, or of an interval that misses
RESAMPLES = 2000
_BLOCK = 250  # resamples at a time, to bound the memory
_TAIL = LEVEL / 2


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats

    @property
    def last(self) -> "Estimate":
        """This is a curve's estimate at its last checkpoint."""
        return Estimate._make(part[-1] for part in self)


def median(values: Floats, axis: int = 0) -> Floats:
    """It is an order statistic, so that `inf` counts and nothing is interpolated. Of two middles, the upper."""
    return np.sort(values, axis).take(values.shape[axis] // 2, axis)


def median_interval(values: Floats) -> Estimate:
    """The first axis is the seeds. The ends are order statistics, so it holds for any distribution.

    The number of seeds below the true median is binomial. With under six seeds no ranks suffice, and the ends are NaN.
    """
    ordered, seeds = np.sort(values, axis=0), len(values)
    rank = int(np.searchsorted(bdtr(np.arange(seeds), seeds, 0.5), _TAIL, "right"))
    if not rank:
        return Estimate(ordered[seeds // 2], *np.full((2, *values.shape[1:]), np.nan))
    return Estimate(ordered[seeds // 2], ordered[rank - 1], ordered[-rank])


def mean_interval(values: Floats, standard_errors: Floats | None = None, level: float = LEVEL) -> Estimate:
    """It is Student's, over the first axis, the seeds. With one seed the ends are NaN.

    Values that are themselves estimates come with `standard_errors`, and it is never narrower than those alone make it.
    """
    seeds, mean = len(values), values.mean(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = np.where(values.min(axis=0) == values.max(axis=0), 0, np.square(values - mean).sum(axis=0))
        margin = stdtrit(seeds - 1, 1 - level / 2) * np.sqrt(variance / (seeds - 1) / seeds)
        if standard_errors is not None:
            margin = np.fmax(margin, ndtri(1 - level / 2) * np.linalg.norm(standard_errors, axis=0) / seeds)
        return Estimate(mean, mean - margin, mean + margin)


def sign_test(won: Ints | int, decided: int) -> Floats:
    """Returns the exact two-sided p-value of winning so many of the seeds that did not tie."""
    return np.minimum(2 * bdtr(np.minimum(won, decided - won), decided, 0.5), 1)


def nested_sign_tests(won: Bools, lost: Bools, part: Bools) -> tuple[float, float]:
    """Returns the p-values of a sign test on all seeds and of one on a `part` of them, adjusted for making both.

    Each is the chance that either test would come out so extreme if every win were a toss of a coin (Westfall and
    Young, 1993). That costs less power than halving the level, as the two tests share seeds.
    """
    decided, inside = int((won | lost).sum()), int(((won | lost) & part).sum())
    of_all, of_part = sign_test(np.arange(decided + 1), decided), sign_test(np.arange(inside + 1), inside)

    def tosses(count: int) -> Floats:
        return np.diff(bdtr(np.arange(count + 1), count, 0.5), prepend=0)

    def adjusted(p: float) -> float:
        by_all = np.correlate(of_all <= p, tosses(decided - inside), "valid")
        return float(tosses(inside) @ np.where(of_part <= p, 1, by_all))

    return adjusted(of_all[won.sum()]), adjusted(of_part[(won & part).sum()])


# The next three take matrices indexed [run, task], and resample each task's runs apart (Agarwal et al., 2021).


def interquartile_mean(scores: Floats) -> Estimate:
    order, quarter = np.argsort(scores.T, axis=None), scores.size // 4

    def means(times: Floats) -> Floats:
        rank = np.hstack([*times])[:, order].cumsum(axis=1).clip(quarter, scores.size - quarter)
        return np.diff(rank, prepend=quarter) @ scores.T.ravel()[order] / (scores.size - 2 * quarter)

    return _bootstrap(means, *scores.shape)


def performance_profile(scores: Floats, thresholds: Floats) -> Estimate:
    """Returns the share of runs above each threshold."""
    above = (scores.T.reshape(-1, 1) > thresholds).astype(float)
    return _bootstrap(lambda times: np.hstack([*times]) @ above / scores.size, *scores.shape)


def probability_of_improvement(scores: Floats, others: Floats) -> Estimate:
    """Returns the chance that a run beats one of the other learner's on a random task, with ties counting half."""
    runs, tasks = scores.shape

    def chances(times: Floats) -> Floats:
        wins = np.zeros(times.shape[1])
        for task, order in enumerate(np.argsort(others, axis=0).T):
            beaten = np.pad(times[tasks + task][:, order].cumsum(axis=1), ((0, 0), (1, 0)))
            for rank in (np.searchsorted(others[order, task], scores[:, task], side) for side in ("left", "right")):
                wins += np.einsum("ij,ij->i", times[task], beaten[:, rank])
        return wins / (2 * tasks * runs**2)

    return _bootstrap(chances, runs, 2 * tasks)


def _bootstrap(statistic: Callable[[Floats], Floats], seeds: int, strata: int) -> Estimate:
    """`statistic` takes how often each seed was drawn, indexed [stratum, resample, seed], and keeps the resamples."""
    drawn = [_resamples(seeds, stratum) for stratum in range(strata)]
    blocks = (np.array([own[first : first + _BLOCK] for own in drawn], float) for first in range(0, RESAMPLES, _BLOCK))
    ordered, tail = np.sort(np.concatenate([*map(statistic, blocks)]), axis=0), round(_TAIL * RESAMPLES)
    return Estimate(statistic(np.ones((strata, 1, seeds)))[0], ordered[tail], ordered[-1 - tail])


@lru_cache(64)
def _resamples(seeds: int, stratum: int) -> Ints:
    return np.random.default_rng(stratum).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES).astype(np.uint8)
