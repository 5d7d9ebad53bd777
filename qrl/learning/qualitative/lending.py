"""Transition probabilities for a learner with no graph, in which nearby steps lend each other counts.

What action a does in state s may be told by three kinds of *source*: where each other action leads from s,
from where each action leads to s, and staying put. With f_j a source's estimate and `own` the pair's,

    p(s' | s, a) = [(n + novelty) × own(s') + Σ_j W[a, j] × (f_j(s') + what f_j leaves open × own(s'))] / Z

The weights W are shared by all states: they can say that `left` undoes `right`, or that `right` slips to where
`up` leads. They maximise the likelihood of each step when it is left out (Minka's fixed point, 2000), so a
source that predicts nothing gets no weight. As n grows, a pair's own counts win in any case.

`novelty` is the prior count of outcomes that a pair has not shown yet: the concentration of a Chinese
restaurant process (Antoniak, 1974).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from qrl.arrays import Floats, Ints
from qrl.compiled import inline, kernel
from qrl.learning.counts import NONE, TransitionCounts
from qrl.learning.qualitative.constants import CONSTANTS


class Lent(NamedTuple):
    """For each likely outcome, in the order of the pairs."""

    pair: Ints
    code: Ints  # twice its successor, plus 1 if it ends the episode
    probability: Floats  # which leaves out the chance of an outcome that is not listed
    times: Floats  # that the pair itself showed it
    borrowed: Floats  # the count that was lent
    steps: Floats  # for each pair: what its estimate is worth
    gain: Floats  # shaped like W: the two parts of the log-likelihood's gradient
    cost: Floats


def fit_novelty(counts: TransitionCounts) -> float:
    """The concentration at which as many new outcomes are expected as were seen, with one more for the prior."""
    tries, pairs = np.unique(counts.tries[counts.tries > 0], return_counts=True)
    new, novelty = counts.size[0] - pairs.sum(), 1.0
    for _ in range(10):
        novelty = (new + 1) / (pairs @ (digamma(novelty + tries) - digamma(novelty + 1)) + 1)
    return float(novelty)


def even_weights(actions: int, pooled: bool) -> Floats:
    """W before any step, indexed [action, source]: one step's worth in all. An action is no source for itself."""
    if not pooled or actions > CONSTANTS.most_actions:
        return np.zeros((actions, 0))
    return (1 - np.eye(actions, 2 * actions + 1)) / (2 * actions)


def fitted_lending(counts: TransitionCounts, first_pair: Ints, action: Ints, weights: Floats, novelty: float) -> Lent:
    """Moves the `weights` toward the fixed point, in place."""
    even = even_weights(len(weights), pooled=weights.size > 0)
    for _ in range(CONSTANTS.fits):
        lent = lend(counts, first_pair, action, weights, novelty)
        weights[:] = (weights * lent.gain + CONSTANTS.weight_prior * even) / (lent.cost + CONSTANTS.weight_prior)
    return lent


@kernel
def lend(counts: TransitionCounts, first_pair: Ints, action: Ints, weights: Floats, novelty: float) -> Lent:
    """With no sources, nothing is lent."""
    sources = weights.shape[1]
    pairs, codes, numbers = [0][:0], [0][:0], [0.0][:0]  # empty, but typed for numba
    steps, gain, cost = counts.tries.copy(), np.zeros_like(weights), np.zeros_like(weights)
    column, listed = np.full(2 * len(first_pair), NONE), np.empty(2 * len(first_pair), np.int64)
    anywhere = novelty / max(2, (counts.latest_arrival != NONE).sum())
    for state in range(len(first_pair) - 1):
        first, last = first_pair[state], first_pair[state + 1]
        width = _list_candidates(counts, state, first, last, sources > 0, column, listed)
        if width > 1 or counts.tries[first:last].any():
            seen, told = _tabulate(counts, state, first, last, action, sources, novelty, column, width)
            covered = told.sum(axis=1)
            for pair in range(first, last):
                own, tries, weight = seen[pair - first], counts.tries[pair], weights[action[pair]]
                whole, borrowed = tries + novelty + weight.sum(), _dot(weight, covered)
                steps[pair] += borrowed
                for at in range(width):
                    lent = _dot(weight, told[:, at])
                    chance = (lent + (whole - borrowed) * own[at] / (tries + novelty)) / whole
                    if own[at] or chance > CONSTANTS.faint:
                        pairs.append(pair)
                        codes.append(listed[at])
                        numbers.extend((chance, own[at], lent))
                    if own[at]:
                        left_out = (own[at] - 1 + anywhere) / (tries - 1 + novelty)  # `own`, without one such step
                        predicted = lent + (whole - 1 - borrowed) * left_out
                        _credit(gain[action[pair]], told[:, at], covered, own[at], left_out, predicted)
                if tries:
                    cost[action[pair]] += tries / (whole - 1)
        column[listed[:width]] = NONE
    found = np.array(numbers).reshape(-1, 3)
    return Lent(np.array(pairs), np.array(codes), found[:, 0], found[:, 1], found[:, 2], steps, gain, cost)


@inline
def _credit(gain: Floats, told: Floats, covered: Floats, steps: float, left_out: float, predicted: float) -> None:
    """Credits each source with its part in predicting an outcome that was seen in so many steps."""
    for source in range(len(gain)):
        gain[source] += steps * (told[source] + (1 - covered[source]) * left_out) / predicted


@inline
def _dot(left: Floats, right: Floats) -> float:
    """For a few numbers, where a call to BLAS would cost more than the sum."""
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@inline
def _list_candidates(
    counts: TransitionCounts, state: int, first: int, last: int, inward: bool, column: Ints, listed: Ints
) -> int:
    """Gives a column to the state itself, to all that it has led to, and to all that have led to it."""
    width = _list(2 * state, 0, column, listed)
    for pair in range(first, last):
        index = counts.latest_of_pair[pair]
        while index != NONE:
            outcome = counts.outcomes[index]
            width, index = _list(2 * outcome.successor + outcome.terminated, width, column, listed), outcome.sibling
    index = counts.latest_arrival[state] if inward and first < last else NONE
    while index != NONE:
        width, index = _list(2 * counts.outcomes[index].state, width, column, listed), counts.outcomes[index].arrival
    return width


@inline
def _list(code: int, width: int, column: Ints, listed: Ints) -> int:
    if column[code] != NONE:
        return width
    column[code], listed[width] = width, code
    return width + 1


@kernel
def _tabulate(
    counts: TransitionCounts,
    state: int,
    first: int,
    last: int,
    action: Ints,
    sources: int,
    novelty: float,
    column: Ints,
    width: int,
) -> tuple[Floats, Floats]:
    """The counts of the state's pairs, and each source's estimate, for each candidate."""
    seen, told, actions = np.zeros((last - first, width)), np.zeros((sources, width)), sources // 2
    for pair in range(first, last):
        index = counts.latest_of_pair[pair]
        while index != NONE:
            outcome = counts.outcomes[index]
            seen[pair - first, column[2 * outcome.successor + outcome.terminated]], index = (
                outcome.count,
                outcome.sibling,
            )
    if sources:
        for pair in range(first, last):
            told[action[pair]] = seen[pair - first] / (counts.tries[pair] + novelty)
        index = counts.latest_arrival[state]
        while index != NONE:
            outcome = counts.outcomes[index]
            if outcome.state != state:
                told[actions + action[outcome.pair], column[2 * outcome.state]] = outcome.count / (
                    counts.tries[outcome.pair] + novelty
                )
            index = outcome.arrival
        for source in range(actions, 2 * actions):
            told[source] /= max(told[source].sum(), 1.0)
        told[-1, 0] = 1
    return seen, told
