"""Transition probabilities for a learner with no graph, in which nearby steps share their counts.

What action a does in state s may be estimated from three kinds of *source*: where each other action leads from s,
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

from qrl.agents.common.counts import NONE, TransitionCounts
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import hot_loop, inline, unsigned


class SharedCounts(NamedTuple):
    """The outcomes that are likely, in the order of their pairs."""

    pair: Ints
    code: Ints  # twice its successor, plus 1 if it ends the episode
    probability: Floats  # which leaves out the chance of an outcome that is not listed
    times: Floats  # that the pair itself showed it
    borrowed: Floats  # the count that was shared
    steps: Floats  # for each pair: what its estimate is worth
    gain: Floats  # shaped like W: the two parts of the log-likelihood's gradient
    cost: Floats


class _Candidates(NamedTuple):
    """Room for the outcomes that one state's pairs may have."""

    place: Ints  # of each code among them, or `NONE`
    code: Ints
    own: Floats  # the counts of one pair
    source_estimate: Floats  # each source's estimate, indexed [candidate, source]
    covered: Floats  # the sum of each source's estimates


def fit_novelty(counts: TransitionCounts) -> float:
    """Returns the concentration at which as many new outcomes are expected as were seen, plus one for the prior."""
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


def fitted_sharing(
    counts: TransitionCounts, first_pair: Ints, action: Ints, weights: Floats, novelty: float
) -> SharedCounts:
    """Moves the `weights` toward the fixed point, in place."""
    even = even_weights(len(weights), pooled=weights.size > 0)
    for _ in range(CONSTANTS.fits):
        shared = share_counts(counts, first_pair, action, weights, novelty)
        moved = (weights * shared.gain + CONSTANTS.weight_prior * even) / (
            shared.cost + CONSTANTS.weight_prior
        ) - weights
        weights += moved
        if np.abs(moved).sum() <= CONSTANTS.settled_weights * weights.sum():
            break
    return shared


def share_counts(
    counts: TransitionCounts, first_pair: Ints, action: Ints, weights: Floats, novelty: float, room: int = 0
) -> SharedCounts:
    """With no sources, nothing is shared. `room` is a guess at the number of likely outcomes."""
    room, codes, sources = room or counts.size[0] + 3 * len(action), 2 * len(first_pair), weights.shape[1]
    most = min(codes, counts.size[0] + 1)
    candidates = _Candidates(
        np.full(codes, NONE), np.empty(most, int), np.zeros(most), np.empty((most, sources)), np.empty(sources)
    )
    listed = [np.empty(room, kind) for kind in (int, int, float, float, float)]
    by_pair = counts.tries.copy(), np.zeros_like(weights), np.zeros_like(weights)
    anywhere = novelty / max(2, (counts.latest_arrival != NONE).sum())
    size = _share_counts(
        counts, first_pair, action, weights, novelty, anywhere, candidates, SharedCounts._make([*listed, *by_pair])
    )
    if size > room:
        return share_counts(counts, first_pair, action, weights, novelty, size)
    return SharedCounts._make([*(column[:size] for column in listed), *by_pair])


@hot_loop
def _share_counts(
    counts: TransitionCounts,
    first_pair: Ints,
    action: Ints,
    weights: Floats,
    novelty: float,
    anywhere: float,
    candidates: _Candidates,
    found: SharedCounts,
) -> int:
    """Fills in as many likely outcomes as there is room for, and returns how many there are."""
    size, sources, source_estimate, covered = 0, weights.shape[1], candidates.source_estimate, candidates.covered
    for state in range(len(first_pair) - 1):
        first, last = unsigned(first_pair[state]), unsigned(first_pair[state + 1])
        width = _list_candidates(counts, state, first, last, sources > 0, candidates)
        if sources:
            _tabulate(counts, state, first, last, action, novelty, candidates, width)
        for pair in range(first, last if width > 1 or counts.tries[first:last].any() else first):
            tries, weight, gain = counts.tries[pair], weights[action[pair]], found.gain[action[pair]]
            whole, borrowed = tries + novelty + weight.sum(), _dot(weight, covered)
            found.steps[pair] += borrowed
            _fill_own(counts, pair, candidates)
            for at in range(width):
                own, candidates.own[at], shared = candidates.own[at], 0.0, _dot(weight, source_estimate[at])
                chance = (shared + (whole - borrowed) * own / (tries + novelty)) / whole
                if size < len(found.pair):
                    found.pair[size], found.code[size], found.probability[size] = pair, candidates.code[at], chance
                    found.times[size], found.borrowed[size] = own, shared
                size += (own > 0) | (chance > CONSTANTS.least_probability)
                if own:
                    left_out = (own - 1 + anywhere) / (tries - 1 + novelty)  # `own`, without one such step
                    credit = own / (shared + (whole - 1 - borrowed) * left_out)
                    for source in range(sources):
                        gain[source] += credit * (source_estimate[at, source] + (1 - covered[source]) * left_out)
            for source in range(sources if tries else 0):
                found.cost[action[pair], source] += tries / (whole - 1)
        for at in range(width):
            candidates.place[candidates.code[at]] = NONE
    return size


@inline
def _dot(left: Floats, right: Floats) -> float:
    """This is for a few numbers, where a call to BLAS would cost more than the sum."""
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@inline
def _fill_own(counts: TransitionCounts, pair: int, candidates: _Candidates) -> None:
    index = counts.latest_of_pair[pair]
    while index != NONE:
        outcome = counts.outcomes[index]
        candidates.own[candidates.place[2 * outcome.successor + outcome.terminated]] = outcome.count
        index = outcome.sibling


@inline
def _list_candidates(
    counts: TransitionCounts, state: int, first: int, last: int, inward: bool, candidates: _Candidates
) -> int:
    """Lists the state itself, all that it has led to, and all that have led to it. Returns their number."""
    width = _list(2 * state, 0, candidates)
    for pair in range(first, last):
        index = counts.latest_of_pair[pair]
        while index != NONE:
            outcome = counts.outcomes[index]
            width, index = _list(2 * outcome.successor + outcome.terminated, width, candidates), outcome.sibling
    index = counts.latest_arrival[state] if inward and first < last else NONE
    while index != NONE:
        width, index = _list(2 * counts.outcomes[index].state, width, candidates), counts.outcomes[index].arrival
    return width


@inline
def _list(code: int, width: int, candidates: _Candidates) -> int:
    if candidates.place[code] != NONE:
        return width
    candidates.place[code], candidates.code[width] = width, code
    return width + 1


@inline
def _tabulate(
    counts: TransitionCounts,
    state: int,
    first: int,
    last: int,
    action: Ints,
    novelty: float,
    candidates: _Candidates,
    width: int,
) -> None:
    """Fills in what each source says of each candidate."""
    source_estimate, covered, actions = candidates.source_estimate, candidates.covered, len(candidates.covered) // 2
    for source in range(len(covered)):
        covered[source] = 0.0
        for at in range(width):
            source_estimate[at, source] = 0.0
    for pair in range(first, last):
        index = counts.latest_of_pair[pair]
        while index != NONE:
            outcome = counts.outcomes[index]
            share = outcome.count / (counts.tries[pair] + novelty)
            source_estimate[candidates.place[2 * outcome.successor + outcome.terminated], action[pair]] = share
            covered[action[pair]] += share
            index = outcome.sibling
    index = counts.latest_arrival[state] if first < last else NONE
    while index != NONE:
        outcome = counts.outcomes[index]
        if outcome.state != state:
            share, source = outcome.count / (counts.tries[outcome.pair] + novelty), actions + action[outcome.pair]
            source_estimate[candidates.place[2 * outcome.state], source] = share
            covered[source] += share
        index = outcome.arrival
    for source in range(actions, 2 * actions):
        if covered[source] > 1:
            for at in range(width):
                source_estimate[at, source] /= covered[source]
            covered[source] = 1.0
    source_estimate[0, 2 * actions] = covered[2 * actions] = 1.0
