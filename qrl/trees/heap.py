"""A tree as the search holds it: one array, over variables that are coded as small whole numbers.

Row 1 is the root, and row n has the children 2n, for yes, and 2n + 1. A row holds a `VARIABLE` and a `CUT`, or for a
leaf its choices from `CHOICES` on, up to a -1. A number passes if its code is at most the cut, and a text if the cut
has that bit set.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import hot_loop, inline
from qrl.core.words import whole_if_exact
from qrl.trees.tree import DecisionTree, Leaf, Node, Split

VARIABLE, CUT, CHOICES = 0, 1, 2
LEAF, UNUSED = -1, -2  # in place of a variable
MOST_CODES = 1024
_MOST_TEXTS = 62  # that a test can tell apart; the rarest share one code
_MOST_CHOICES = 12

signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


class Coding(NamedTuple):
    is_text: Bools  # of each variable
    sizes: Ints  # how many codes each has


class States(NamedTuple):
    """Those that a tree decides for."""

    variables: Mapping[str, Floats]
    texts: dict[str, list[str]]
    codes: Ints  # indexed [state, variable]
    first_pair: Ints
    action: Ints  # of each pair


def encode(numbers: Floats, matter: Bools, is_text: bool) -> Ints:
    """Codes the values of the states that matter in their order, or by quantiles if they are too many."""
    values, counts = np.unique(numbers[matter & ~np.isnan(numbers)], return_counts=True)
    if is_text:
        common = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_TEXTS]])
        return np.where(np.isin(numbers, common), common.searchsorted(numbers), len(common))
    if len(values) >= MOST_CODES:
        values = np.unique(np.quantile(values.repeat(counts), np.linspace(0, 1, MOST_CODES - 1), method="lower"))
    return values.searchsorted(numbers)


def single_leaf(depth: int, actions: int) -> Ints:
    nodes = np.full((2 ** (depth + 1), CHOICES + min(actions, _MOST_CHOICES)), -1)
    nodes[:, VARIABLE], nodes[1, VARIABLE] = UNUSED, LEAF
    return nodes


def leaves_of(nodes: Ints) -> list[int]:
    return (nodes[:, VARIABLE] == LEAF).nonzero()[0].tolist()


@hot_loop
def graft(nodes: Ints, target: int, source_nodes: Ints, source: int) -> None:
    """Copies a subtree over another that is no deeper in its tree. Source 0 clears it."""
    width = 1
    while target < len(nodes):
        for offset in range(width):
            is_given = 0 < source < len(nodes)
            for column in range(nodes.shape[1]):
                nodes[target + offset, column] = source_nodes[source + offset, column] if is_given else -1
            if not is_given:
                nodes[target + offset, VARIABLE] = UNUSED
        target, source, width = 2 * target, 2 * source, 2 * width


def hoisted(nodes: Ints, child: int) -> Ints:
    """Returns the tree in which a node has taken its parent's place."""
    graft(changed := nodes.copy(), child // 2, nodes, child)
    return changed


@inline
def passes(code: int, cut: int, is_text: bool) -> bool:
    return (cut >> code) & 1 == 1 if is_text else code <= cut


@inline
def descend(nodes: Ints, node: int, codes: Ints, row: int, is_text: Bools) -> int:
    while nodes[node, VARIABLE] >= 0:
        variable = nodes[node, VARIABLE]
        node = 2 * node + (not passes(codes[row, variable], nodes[node, CUT], is_text[variable]))
    return node


@hot_loop
def assign(
    nodes: Ints, codes: Ints, is_text: Bools, first_pair: Ints, action: Ints, fallback: Ints, leaf: Ints, pair: Ints
) -> None:
    """Fills in each state's leaf and pair. It takes its `fallback` where none of the leaf's choices is legal."""
    for state in range(len(codes)):
        node = leaf[state] = descend(nodes, 1, codes, state, is_text)
        first, last, found, column = first_pair[state], first_pair[state + 1], -1, CHOICES
        while found < 0 and column < nodes.shape[1] and nodes[node, column] >= 0:
            wanted = nodes[node, column]
            place = min(first + wanted, last - 1)  # as a state's actions are in order
            while place >= first and action[place] > wanted:
                place -= 1
            found, column = place if place >= first and action[place] == wanted else -1, column + 1
        pair[state] = fallback[state] if found < 0 else found


def named(nodes: Ints, states: States, matter: Bools, names: Sequence[str], fallbacks: Ints) -> DecisionTree:
    """Returns the tree that does the same in the states that matter, with round thresholds and no idle test or choice.

    `fallbacks` lists all actions, in the order in which they stand in for a leaf's own.
    """
    variables, sizes = [*states.variables], np.diff(states.first_pair)
    owner = np.arange(len(sizes)).repeat(sizes)

    def leaf(node: int, inside: Bools) -> Leaf:
        wanted = np.array([*dict.fromkeys([*nodes[node, CHOICES:][nodes[node, CHOICES:] >= 0], *fallbacks])])
        best = np.full(len(sizes), len(names))
        np.minimum.at(best, owner[inside[owner]], wanted.argsort()[states.action[inside[owner]]])
        return Leaf([names[action] for action in wanted[np.unique(best[inside & (sizes > 0)])]])

    def build(node: int, inside: Bools) -> Node:
        variable, cut = nodes[node, :CHOICES]
        if variable == LEAF:
            return leaf(node, inside)
        name, codes = variables[variable], states.codes[:, variable].astype(np.int64)
        passing = (cut >> codes) & 1 == 1 if name in states.texts else codes <= cut
        numbers, yes, no = states.variables[name], inside & passing, inside & ~passing
        if not (yes & matter).any() or not (no & matter).any():
            return build(2 * node + (no & matter).any(), inside)
        if name in states.texts:
            places = np.unique(numbers[yes & matter & (numbers >= 0)]).astype(int)
            test = Split(name, None, [states.texts[name][place] for place in places], Leaf([]), Leaf([]))
        else:
            low, high = numbers[yes & matter].max(), np.fmin.reduce(numbers[no & matter], initial=np.inf)
            test = Split(name, roundest(low, high), None, Leaf([]), Leaf([]))
        passing = test.passes(numbers, states.texts)
        sides = build(2 * node, inside & passing), build(2 * node + 1, inside & ~passing)
        return sides[0] if sides[0] == sides[1] else Split(name, test.at_most, test.among, *sides)

    return DecisionTree(build(1, np.ones(len(sizes), bool)), variables, states.texts, [*names])


def roundest(low: float, high: float) -> float:
    """Returns the number with the fewest digits from `low` up to, but without, `high`."""
    if low <= 0 < high:
        return 0
    for digits in range(-math.floor(math.log10(max(-low, high))), 300) if np.isfinite([low, high]).all() else []:
        unit = 10.0**-digits
        for found in (round((math.floor((low + high) / 2 / unit) + more) * unit, digits) for more in (0, 1)):
            if low <= found < high:
                return whole_if_exact(found)
    return float(low)
