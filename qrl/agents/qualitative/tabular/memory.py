"""Steps from an earlier task, which count for as long as the new ones agree with them.

Each pair's probabilities, and apart from them its rewards, have either changed or not. With B the Bayes factor of its
new steps for a change, and w the share of changed pairs, which EM learns,

    P(changed) = w B / (w B + 1 - w)

B compares Dirichlet-multinomial likelihoods for the probabilities, and normal ones for the rewards. A pair that was
not tried again has B = 1, so it is forgotten once most others have changed.

The policy trusts what remains. Exploration does so only at first, to reach the pairs of which nothing is remembered.
Then it tries each pair again, and is as unsure as the new steps alone leave it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit

from qrl.agents.common.counts import TransitionCounts
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.agents.qualitative.tabular.rewards import Estimate
from qrl.core.arrays import Bools, Floats, totals


class Changes(NamedTuple):
    """Each array has an entry for each pair."""

    moves: Bools
    rewards: Bools

    @classmethod
    def between(cls, earlier: np.ndarray, counts: TransitionCounts, reward_range: float) -> "Changes":
        """`earlier` holds records like those of the counts."""
        both, pairs = np.concatenate([earlier, counts.listed]), len(counts.tries)
        key = (2 * both["successor"].astype(np.int64) + both["terminated"]) * pairs + both["pair"]
        key, outcome = np.unique(key, return_inverse=True)
        is_new, pair = np.arange(len(both)) >= len(earlier), key % pairs
        old, new = (
            _Sums(*(totals(outcome, both[name] * part, len(key)) for name in ("count", "total", "squares")))
            for part in (~is_new, is_new)
        )

        prior = CONSTANTS.outcome_prior
        whole = prior * (np.bincount(pair, minlength=pairs) + 1)  # with one outcome that neither has shown
        moves = totals(pair, _log_rising(prior, new.times) - _log_rising(prior + old.times, new.times), pairs)
        moves += _log_rising(whole + totals(pair, old.times, pairs), counts.tries) - _log_rising(whole, counts.tries)

        spare = np.maximum(old.times - 1, 0) + np.maximum(new.times - 1, 0)
        scatter = old.scatter + new.scatter
        noise = (scatter + scatter.sum() / max(spare.sum(), 1)) / (spare + 1) + (1e-6 * reward_range) ** 2
        variance, again = noise * (1 / old.at_least_one + 1 / new.at_least_one), old.times * new.times > 0
        gap = old.total / old.at_least_one - new.total / new.at_least_one
        wide = variance + reward_range**2
        rewards = totals(pair, again * (gap**2 / variance - gap**2 / wide - np.log(wide / variance)) / 2, pairs)
        return cls(*(_likely(evidence, totals(pair, again, pairs) > 0) for evidence in (moves, rewards)))


class _Sums(NamedTuple):
    """Each array has an entry for each outcome."""

    times: Floats
    total: Floats
    squares: Floats

    @property
    def at_least_one(self) -> Floats:
        return np.maximum(self.times, 1)

    @property
    def scatter(self) -> Floats:
        return np.maximum(self.squares - self.total**2 / self.at_least_one, 0)


def as_unsure_as_new(estimate: Estimate, counts: TransitionCounts, with_memory: Floats) -> Estimate:
    """`with_memory` holds each pair's tries, the remembered ones included."""
    if counts.steps[0] < CONSTANTS.trusting_steps * len(counts.latest_arrival):
        return estimate
    share = (counts.tries + 1) / (with_memory + 1)
    variance = estimate.rewards.variance / share[estimate.model.graph.pair_of_outcome]
    return estimate._replace(
        steps=estimate.steps * share,
        rewards=estimate.rewards._replace(variance=variance),
        acted_on=estimate.acted_on & ((counts.tries > 0) | (with_memory == 0)),
    )


def _likely(log_factor: Floats, tested: Bools) -> Bools:
    share = CONSTANTS.changed_share
    for _ in range(CONSTANTS.mixture_fits):
        votes = expit(log_factor[tested] + logit(share)).sum() + CONSTANTS.changed_prior * CONSTANTS.changed_share
        share = votes / (tested.sum() + CONSTANTS.changed_prior)
    return log_factor + logit(share) > 0


def _log_rising(base: np.ndarray | float, count: Floats) -> Floats:
    return gammaln(base + count) - gammaln(base)
