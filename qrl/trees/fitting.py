"""Fitting a part of a tree to a sample of states, so that the summed cost of its choices is least.

A sample's costs are indexed [row, action], and are relative to what stands in for an illegal action, which so costs 0.
A subtree grows best first, as in CART (Breiman et al., 1984), with a look two levels ahead at some random tests. A
single test is refitted between its two subtrees as in TAO (Carreira-Perpiñán and Tavallali, 2018).
"""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import hot_loop, inline, kernel, unsigned
from qrl.simulation.rng import below, uniform
from qrl.trees.heap import CHOICES, CUT, LEAF, VARIABLE, Coding, descend, graft, passes, signed


class Sample(NamedTuple):
    codes: Ints
    costs: Floats
    legal: Bools


class Pool(NamedTuple):
    """The states to sample from. Weights and costs have a row for the tree, and one for the policy to follow."""

    leaf: Ints
    codes: Ints
    first_pair: Ints
    action: Ints  # of each pair
    actions: int
    chosen: Ints  # each state's pair
    weights: Floats  # of each state
    costs: Floats  # of each pair


class Mixture(NamedTuple):
    weights: float  # the share of the policy to follow in them
    costs: float  # likewise
    noise: float  # the standard deviation of a weight's logarithm


class Scratch(NamedTuple):
    sums: Floats  # indexed [code, action], and 0 between calls
    seen: Bools  # of each code, likewise
    total: Floats  # of each action
    yes: Floats
    rng_state: Ints

    @classmethod
    def of(cls, coding: Coding, actions: int, rng_state: Ints) -> "Scratch":
        codes, actions = coding.sizes.max(), max(actions, 2)
        return cls(np.zeros((codes, actions)), np.zeros(codes, bool), np.zeros(actions), np.zeros(actions), rng_state)


@kernel
def regrow(
    nodes: Ints, top: int, sample: Sample, coding: Coding, scratch: Scratch, leaves: int, tries: int, forced: bool
) -> None:
    """Replaces a subtree by one of at most so many leaves. If `forced`, its first test is a random one."""
    graft(nodes, top, nodes, 0)
    rows, spans = np.arange(len(sample.codes)), np.zeros((len(nodes), 2), np.int64)
    gains, spans[top, 1] = np.zeros(len(nodes)), len(rows)
    first, last = top, top
    while True:
        for node in range(first, last + 1):
            own = rows[spans[node, 0] : spans[node, 1]]
            nodes[node, VARIABLE] = LEAF
            _rank(nodes[node, CHOICES:], own, sample, scratch.total)
            if leaves > 1 and 2 * node < len(nodes) and len(own) > 1:
                ahead = tries if 4 * node < len(nodes) and leaves > 2 else 0
                gains[node], variable, cut = _choose_test(own, sample, coding, scratch, ahead, forced and node == top)
                spans[2 * node, 0], nodes[node, CUT] = variable, cut  # until it is split
        node = signed(gains.argmax())
        if leaves <= 1 or gains[node] <= 0:
            return
        variable, (begin, end) = spans[2 * node, 0], spans[node]
        middle = begin + _partition(rows[begin:end], sample.codes, variable, nodes[node, CUT], coding.is_text[variable])
        first, last, leaves, gains[node], nodes[node, VARIABLE] = 2 * node, 2 * node + 1, leaves - 1, 0.0, variable
        spans[first, 0], spans[first, 1], spans[last, 0], spans[last, 1] = begin, middle, middle, end


@kernel
def retest(nodes: Ints, node: int, sample: Sample, coding: Coding, scratch: Scratch) -> None:
    """Gives a node the test that best sends the states to its two subtrees, which may change sides."""
    rows, costs = np.arange(len(sample.codes)), np.zeros((len(sample.codes), 2))
    for row in range(len(rows)):
        for side in range(2):
            for action in nodes[descend(nodes, 2 * node + side, sample.codes, row, coding.is_text), CHOICES:]:
                if action >= 0 and sample.legal[row, action]:
                    costs[row, side] = sample.costs[row, action]
                    break
    _, variable, cut = _best_test(rows, sample.codes, costs, coding, scratch)
    if variable >= 0:
        nodes[node, VARIABLE], nodes[node, CUT], lean = variable, cut, 0.0
        for row in rows[: _partition(rows, sample.codes, variable, cut, coding.is_text[variable])]:
            lean += costs[row, 0] - costs[row, 1]
        if lean > 0:
            before = nodes.copy()
            graft(nodes, 2 * node, before, 2 * node + 1)
            graft(nodes, 2 * node + 1, before, 2 * node)


@hot_loop
def _choose_test(
    rows: Ints, sample: Sample, coding: Coding, scratch: Scratch, tries: int, forced: bool
) -> tuple[float, int, int]:
    """Returns what a test gains over a leaf, its variable and its cut."""
    if forced:
        variable, cut = _random_test(rows, sample.codes, coding, scratch.rng_state)
        return np.inf, variable, cut
    least, variable, cut = _best_test(rows, sample.codes, sample.costs, coding, scratch)
    alone = _least(scratch.total, sample.costs.shape[1])
    for attempt in range(tries + (tries > 0)):
        other, at = variable, cut
        if attempt or variable < 0:
            other, at = _random_test(rows, sample.codes, coding, scratch.rng_state)
        middle, cost = _partition(rows, sample.codes, other, at, coding.is_text[other]), 0.0
        for side in range(2):
            cost += _best_test(rows[middle:] if side else rows[:middle], sample.codes, sample.costs, coding, scratch)[0]
        if 0 < middle < len(rows) and cost < least - 1e-9 * abs(least):
            least, variable, cut = cost, other, at
    return alone - least if variable >= 0 else 0.0, variable, cut


@inline
def _random_test(rows: Ints, codes: Ints, coding: Coding, rng_state: Ints) -> tuple[int, int]:
    """It parts two of the rows, if a few draws find such."""
    variable, one, other = 0, 0, 0
    for _ in range(10):
        variable = signed(below(rng_state, codes.shape[1]))
        one, other = (
            codes[rows[below(rng_state, len(rows))], variable],
            codes[rows[below(rng_state, len(rows))], variable],
        )
        if one != other:
            break
    return variable, 1 << signed(one) if coding.is_text[variable] else signed(min(one, other))


@hot_loop
def _best_test(rows: Ints, codes: Ints, costs: Floats, coding: Coding, scratch: Scratch) -> tuple[float, int, int]:
    """Returns the least cost with two leaves, and their test. Its variable is -1 if one leaf does as well."""
    sums, seen, total, yes, _ = scratch
    actions = costs.shape[1]
    _fill(total, 0.0)
    for row in rows:
        for action in range(actions):
            total[action] += costs[unsigned(row), action]
    least, best_variable, best_cut = _least(total, actions), -1, 0
    for variable in range(codes.shape[1]):
        low, high = len(seen), -1
        for row in rows:
            code = codes[unsigned(row), variable]
            seen[code], low, high = True, min(low, signed(code)), max(high, signed(code))
            for action in range(actions):
                sums[code, action] += costs[unsigned(row), action]
        if coding.is_text[variable]:
            cost, cut = _best_set(sums[: high + 1], total[:actions])
        else:
            cost, cut, before = np.inf, 0, low
            _fill(yes, 0.0)
            for code in range(low + 1, high + 1):
                if seen[code]:
                    left, right = np.inf, np.inf
                    for action in range(actions):
                        yes[action] += sums[before, action]
                        left, right = min(left, yes[action]), min(right, total[action] - yes[action])
                    if left + right < cost:
                        cost, cut = left + right, (before + code - 1) // 2
                    before = code
        if cost < least - 1e-9 * abs(least) - 1e-300:
            least, best_variable, best_cut = cost, variable, cut
        for code in range(low, high + 1):
            if seen[code]:
                seen[code] = False
                _fill(sums[code], 0.0)
    return least, best_variable, best_cut


@inline
def _best_set(sums: Floats, total: Floats) -> tuple[float, int]:
    """One side takes the action that is best overall, and each other action is tried on the other."""
    usual, least, best_cut = 0, np.inf, 0
    for action in range(len(total)):
        usual = action if total[action] < total[usual] else usual
    for action in range(len(total)):
        cost, cut = 0.0, 0
        for code in range(len(sums)):
            cost += min(sums[code, action], sums[code, usual])
            cut |= signed(sums[code, action] < sums[code, usual]) << code
        if cost < least:
            least, best_cut = cost, cut
    return least, best_cut


@inline
def _fill(numbers: Floats, value: float) -> None:
    """Assigning to a slice takes far longer to compile."""
    for place in range(len(numbers)):
        numbers[place] = value


@inline
def _least(total: Floats, actions: int) -> float:
    least = np.inf
    for action in range(actions):
        least = min(least, total[action])
    return least


@hot_loop
def _partition(rows: Ints, codes: Ints, variable: int, cut: int, is_text: bool) -> int:
    """Moves the rows that pass to the front, and counts them."""
    count = 0
    for place in range(len(rows)):
        if passes(codes[rows[place], variable], cut, is_text):
            rows[count], rows[place], count = rows[place], rows[count], count + 1
    return count


@hot_loop
def _rank(choices: Ints, rows: Ints, sample: Sample, total: Floats) -> None:
    """Each choice is the cheapest for the rows in which no earlier one is legal."""
    actions = sample.costs.shape[1]
    for place in range(len(choices)):
        _fill(total, np.inf)
        best = 0
        for row in rows:
            for action in range(actions):
                if sample.legal[row, action]:
                    total[action] = sample.costs[row, action] + (total[action] if total[action] < np.inf else 0.0)
        for action in range(actions):
            best = action if total[action] < total[best] else best
        choices[place], left = best if len(rows) else -1, 0
        for row in range(len(rows)):
            if not sample.legal[rows[row], best]:
                rows[left], rows[row], left = rows[row], rows[left], left + 1
        rows = rows[:left]


@kernel
def draw(pool: Pool, top: int, mixture: Mixture, most: int, rng_state: Ints) -> Sample:
    """Samples the states under a node by their weight, with noise, so that about `most` stand for all.

    Sometimes an illegal action costs what the legal ones do on average, and otherwise what the chosen one does.
    """
    leaf, codes, first_pair, action, actions, chosen, weights, costs = pool
    rows, count, total = np.empty(len(codes), np.int64), 0, 0.0
    for state in range(len(codes)):
        node = leaf[state]
        while node > top:
            node >>= 1
        if node == top and first_pair[state + 1] - first_pair[state] > 1:
            rows[count], count = state, count + 1
            total += weights[0, state] + mixture.weights * (weights[1, state] - weights[0, state])
    floor, kept, scale = total / most if count > most else 0.0, 0, np.empty(count)
    for state in rows[:count]:
        weight = weights[0, state] + mixture.weights * (weights[1, state] - weights[0, state])
        if weight > floor * uniform(rng_state):
            noise = np.exp(3.5 * mixture.noise * (uniform(rng_state) - 0.5))
            rows[kept], scale[kept], kept = state, max(weight, floor) * noise, kept + 1
    sample = Sample(
        np.empty((kept, codes.shape[1]), codes.dtype), np.zeros((kept, actions)), np.zeros((kept, actions), np.bool_)
    )
    on_average = uniform(rng_state) < 0.3
    for row in range(kept):
        state, base = rows[row], 0.0
        pairs = range(first_pair[state], first_pair[state + 1])
        for variable in range(codes.shape[1]):
            sample.codes[row, variable] = codes[state, variable]
        for pair in pairs:
            cost = sample.costs[row, action[pair]] = costs[0, pair] + mixture.costs * (costs[1, pair] - costs[0, pair])
            base += cost / len(pairs) if on_average else cost * (pair == chosen[state])
        for pair in pairs:
            sample.costs[row, action[pair]] = scale[row] * (sample.costs[row, action[pair]] - base)
            sample.legal[row, action[pair]] = True
    return sample
