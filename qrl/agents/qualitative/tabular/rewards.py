"""Estimates of the rewards, in which outcomes that were seen speak for those that were not.

What a reward depends on is a hypothesis: the state entered, the state left, the pair, the outcome's
role, the neighbours of the state entered, or nothing but whether it ends the episode. Each is tested
by predicting every seen outcome from the others, and an outcome follows the best one that has
something to say about it. Its own rewards overrule that as fast as their noise allows:

    r = own + λ × (predicted - own),   λ = (noise / n) / (noise / n + the hypothesis's error)

That is the posterior mean under a normal prior, with the prior's variance from leave-one-out
cross-validation (empirical Bayes; Efron and Morris, 1975).
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.prior import first_step_reward, prior_rewards
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.agents.qualitative.tabular.evidence import Evidence
from qrl.core.arrays import Bools, Floats, Ints, renumber, totals
from qrl.core.compiled import kernel, unsigned
from qrl.core.graph import REDRAW, Graph
from qrl.core.mdp import MDP
from qrl.structure.neighbours import adjacency

ORDINARY, WIN, LOSS, SETBACK = range(4)  # types of outcome, which never speak for each other
_TYPES = 4


class RewardPosterior(NamedTuple):
    """Each array has an entry for each outcome."""

    mean: Floats
    variance: Floats  # of the mean
    noise: Floats  # the variance of one reward around it
    seen: Bools
    usual_noise: float


class Estimate(NamedTuple):
    """A round's whole posterior."""

    model: MDP  # the posterior mean
    rewards: RewardPosterior
    steps: Floats  # that each pair's probabilities are worth; 0 where nothing is known
    acted_on: Bools  # the pairs that exploration takes as known. It tries the others first
    unseen: Floats | None = None  # for each pair, E[Σ p²] over the outcomes that a guessed graph lacks


class RewardEstimator:
    def __init__(self, graph: Graph, role: Ints, bounds: tuple[float, float], bad: Bools, pooled: bool):
        self.graph, self.pooled = graph, pooled
        kinds = [graph.wins, graph.ends, graph.successor == REDRAW]
        self.type = np.select(kinds, [WIN, LOSS, SETBACK], ORDINARY).astype(np.int32)
        worst, best = bounds
        self.ignorance = (best - worst) ** 2 / 4
        self.kind = renumber(_TYPES * role + self.type)
        self.prior = prior_rewards(graph.wins, bad, bounds, first_step_reward(bounds))
        features = [graph.origin, graph.pair_of_outcome]  # all that a state knows by itself
        if pooled:
            features = [graph.successor + 1, *features, role, np.zeros_like(role)]
            self.links = adjacency(graph)
            self.field = np.full(graph.states, np.nan)
        self.keys = [_TYPES * feature + self.type for feature in features]
        self.sizes = [int(key.max()) + 1 for key in self.keys]

    def estimate(self, evidence: Evidence) -> RewardPosterior:
        seen = np.flatnonzero(evidence.times > 0)
        times = evidence.times[seen]
        own = evidence.total[seen] / times
        reward, variance = self._predict(seen, own)
        scatter = np.maximum(evidence.squares[seen] - times * own**2, 0)
        own_noise, repeated = scatter / np.maximum(times - 1, 1), (times > 1).sum()
        shown, kind, kinds = own_noise.sum() / (repeated + 1), self.kind[seen], self.kind.max() + 1
        # Many quiet outcomes must not hide that those of one role are noisy.
        alike = np.maximum(totals(kind, own_noise, kinds) / (totals(kind, times > 1, kinds) + 1), shown)[self.kind]

        error = (scatter + alike[seen]) / times**2
        shared = np.divide(error, error + variance[seen], out=np.zeros_like(error), where=error > 0)
        reward[seen] = own + shared * (reward[seen] - own)
        # By Laplace's rule, an unseen outcome may be the first of its type to break the pattern, by the whole range.
        variance += 4 * self.ignorance / (np.bincount(self.type[seen], minlength=_TYPES) + 1)[self.type]
        # A few equal rewards prove little, so no outcome is taken for quieter than the usual one.
        least = self.ignorance / (repeated + 1) + 1e-200
        noise = alike + least
        noise[seen] = np.maximum(own_noise, noise[seen])
        variance[seen] = noise[seen] / times
        return RewardPosterior(reward, variance, noise, evidence.times > 0, float(shown + least))

    def _predict(self, seen: Ints, own: Floats) -> tuple[Floats, Floats]:
        """Returns each outcome's reward by the best hypothesis that has something to say, else by its prior."""
        reward, variance = self.prior.copy(), np.full(len(self.prior), np.inf)
        type_ = self.type[seen]
        samples = np.bincount(type_, minlength=_TYPES)
        mean = np.bincount(type_, own, _TYPES) / np.maximum(samples, 1)
        spread = np.bincount(type_, (own - mean[type_]) ** 2, _TYPES) / np.maximum(samples, 1)
        modesty = self.ignorance / (samples + 1) ** 2
        errors = []
        for key, size in zip(self.keys, self.sizes, strict=True):
            means, error = _test(key[seen], size, type_, own, spread)
            _adopt(key, self.type, means, error + modesty, reward, variance)
            errors.append(error[ORDINARY])

        if self.pooled and errors[0] < spread[ORDINARY]:
            entered, ordinary = self.graph.successor[seen], type_ == ORDINARY
            links = self.links.indptr, self.links.indices
            miss = _smooth(*links, entered[ordinary], own[ordinary], spread[ORDINARY], self.field)
            _adopt(self.keys[0], self.type, _by_key(self.field), miss + modesty, reward, variance)
        return reward, np.minimum(variance, self.ignorance)


def _by_key(field: Floats) -> Floats:
    means = np.full((len(field) + 1, _TYPES), np.nan)
    means[1:, ORDINARY] = field
    return means.ravel()


@kernel
def _test(key: Ints, size: int, type_: Ints, own: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Returns each key's mean reward, and for each type the mean squared error of leaving one outcome out."""
    total, count = np.zeros(size), np.zeros(size, np.int32)
    for index in range(len(key)):
        total[key[index]] += own[index]
        count[key[index]] += 1
    error, tests = spread.copy(), np.ones(len(spread))
    for index in range(len(key)):
        if count[key[index]] > 1:
            error[type_[index]] += ((total[key[index]] - own[index]) / (count[key[index]] - 1) - own[index]) ** 2
            tests[type_[index]] += 1
    for index in range(size):
        total[index] = total[index] / count[index] if count[index] else np.nan
    for index in range(len(error)):
        error[index] = error[index] / tests[index] if tests[index] > 1 else 2 * spread[index]
    return total, error


@kernel
def _adopt(key: Ints, type_: Ints, means: Floats, error: Floats, reward: Floats, variance: Floats) -> None:
    for outcome in range(len(key)):
        mean, expected_error = means[unsigned(key[outcome])], error[unsigned(type_[outcome])]
        if expected_error < variance[outcome] and not np.isnan(mean):
            reward[outcome], variance[outcome] = mean, expected_error


@kernel
def _smooth(first: Ints, neighbour: Ints, entered: Ints, own: Floats, spread: float, field: Floats) -> float:
    """Spreads the rewards for entering states over the graph, into `field`. Returns the neighbours' error."""
    total, count = np.zeros(len(field)), np.zeros(len(field))
    for index in range(len(entered)):
        total[entered[index]] += own[index]
        count[entered[index]] += 1
    mean = own.sum() / len(own)
    error, tests = spread, 1
    for state in range(len(field)):
        if count[state]:
            field[state] = total[state] / count[state]
            around = known = 0.0
            for other in neighbour[first[state] : first[state + 1]]:
                around, known = around + total[other], known + count[other]
            if known:
                error, tests = error + (around / known - field[state]) ** 2, tests + 1
        elif np.isnan(field[state]):
            field[state] = mean
    for _ in range(CONSTANTS.smoothing_sweeps):
        for state in range(len(field)):
            if not count[state]:
                around = CONSTANTS.pull * mean
                for other in neighbour[first[state] : first[state + 1]]:
                    around += field[other]
                field[state] = around / (first[state + 1] - first[state] + CONSTANTS.pull)
    return error / tests
