"""Advice from a log as a tree, whose leaves give an action or leave things as before.

It keeps to the evidence as `advise` does: one half of the steps grows the trees, and the other tests them. With d the
visits to a state and A a pair's advantage over the behaviour, a leaf that takes the action a is worth at least

    Σ_s d(s) A(s, a) - z × √(Σ_s d(s)² Var[Q(s, a)])

over its states, and one that stays as before is worth 0. The split that adds most is made first, as in a policy tree
(Athey and Wager, 2021). So states that are each too thin can together prove a change. An action that was never tried in
a state counts as the worst step of the log there. The result is the tree whose gain has the highest lower bound.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qrl.analysis.advice import Halves, behaviour_of, least_gain
from qrl.analysis.off_policy import Sample
from qrl.analysis.statistics import LEVEL
from qrl.core.arrays import Floats, Ints, run_starts, totals
from qrl.core.mdp import MDP
from qrl.core.words import whole_if_exact
from qrl.trees.tree import AS_BEFORE, DecisionTree, Leaf, Node, Split

_CAUTIONS = (2.0, 1.0)  # z
_UNTRIED = 1e-3  # so that a tree which keeps to the log wins a tie
_ROUNDS = 3  # of policy iteration
_SIZES = (1, 2, 4, 8, 16)  # of the candidates, in leaves


def advised_tree(mdp: MDP, depth: int) -> tuple[DecisionTree, float, float, float]:
    """Also returns its value, and the ends of that value's interval."""
    assert mdp.logged is not None
    halves, behaviour = Halves(mdp), behaviour_of(mdp)
    candidates = sorted(_candidates(mdp, halves, behaviour, depth), key=lambda tree: len(tree.leaves))
    reference, best, record = halves.testing.appraise(behaviour), None, 0.0
    for tree in candidates:
        found = halves.testing.leaving(tree.probabilities(mdp), behaviour)
        gain = (least_gain(halves.testing, found.filled, reference) + found.below) * (1 - _UNTRIED * found.flow.any())
        if gain > record:
            best, record = (tree, found), gain
    if best is None:
        whole = Sample(mdp, mdp.logged.counts)
        value, low, high = map(float, whole.estimate(whole.appraise(behaviour)))
        return _tree(mdp, Leaf([AS_BEFORE])), value, low, high
    tree, found = best
    value, low, high = map(float, halves.testing.estimate(found.filled, level=LEVEL / len(candidates)))
    return tree, value, low + found.below, high + found.above


def _candidates(mdp: MDP, halves: Halves, behaviour: Floats, depth: int) -> list[DecisionTree]:
    """Of each caution and size, it keeps the tree that does best by the steps that grew it."""
    sample, best = halves.planning, dict[tuple[float, int], tuple[float, DecisionTree]]()
    logged = sample.appraise(behaviour)
    for caution in _CAUTIONS:
        last = logged
        for _ in range(_ROUNDS):
            evidence = _evidence(halves, behaviour, last.values, (last.visits + logged.visits) / 2)
            for size, root in _grown(mdp, evidence, caution, depth):
                last, _, below, _ = sample.leaving((tree := _tree(mdp, root)).probabilities(mdp), behaviour)
                if (value := mdp.start_value(last.values) + below) > best.get((caution, size), (-np.inf,))[0]:
                    best[caution, size] = value, tree
    return [*{repr(tree.root): tree for _, tree in best.values() if tree.root != Leaf([AS_BEFORE])}.values()]


def _evidence(halves: Halves, behaviour: Floats, values: Floats, visits: Floats) -> Floats:
    """Returns the two sums' terms, indexed [state, gain or variance, action].

    A pair that is in both halves adds nothing, as the test must not have seen what chose the tree.
    """
    sample, mdp = halves.planning, halves.planning.mdp
    graph, state = mdp.graph, mdp.graph.state_of_pair
    q, variance = sample.action_values(worth := sample.worth(values))
    usual, visits = totals(state, behaviour * q, mdp.states), visits * graph.any_pair(sample.tries > 0)
    evidence = np.zeros((mdp.states, 2, len(mdp.action_names)))
    evidence[:, 0] = (visits * (worth.min() - _UNTRIED * np.ptp(worth) - usual))[:, None]
    evidence[state, 0, graph.action] = halves.is_split * visits[state] * (q - usual[state])
    evidence[state, 1, graph.action] = halves.is_split * visits[state] ** 2 * variance
    return evidence


class _Cut(NamedTuple):
    gain: float
    variable: str
    value: float  # the greatest on the side for yes, or for text the only one


@dataclass
class _Branch:
    states: Ints
    depth: int
    cut: _Cut | None
    sides: tuple["_Branch", "_Branch"] | None = None


def _grown(mdp: MDP, evidence: Floats, caution: float, depth: int) -> Iterator[tuple[int, Node]]:
    """Yields the tree at each of the sizes, until no split pays."""

    def bounds(sums: Floats) -> Floats:
        return sums[..., 0, :] - caution * np.sqrt(np.maximum(sums[..., 1, :], 0))

    def cuts(states: Ints) -> Iterator[_Cut]:
        whole = evidence[states].sum(axis=0)
        for name, numbers in mdp.variables.items():
            order = states[numbers[states].argsort()]
            if len(firsts := np.flatnonzero(run_starts(numbers[order]))) > 1:
                yes = np.add.reduceat(evidence[order], firsts)
                yes = yes if name in mdp.texts else yes.cumsum(axis=0)[:-1]
                worth = bounds(yes).max(axis=1, initial=0) + bounds(whole - yes).max(axis=1, initial=0)
                yield _Cut(worth.max() - bounds(whole).max(initial=0), name, numbers[order[firsts[worth.argmax()]]])

    def branch(states: Ints, level: int) -> _Branch:
        cut = max(cuts(states), key=lambda cut: cut.gain, default=None) if level < depth and len(states) else None
        return _Branch(states, level, cut if cut and cut.gain > tiny else None)

    def node(own: _Branch) -> Node:
        if own.sides is None or own.cut is None:
            least = bounds(evidence[own.states].sum(axis=0))
            return Leaf([mdp.action_names[int(least.argmax())] if least.max() > tiny else AS_BEFORE])
        yes, no = map(node, own.sides)
        return yes if yes == no else _split(mdp, own.cut, yes, no)

    tiny = 1e-9 * np.abs(evidence[:, 0]).max()
    leaves = [root := branch(np.flatnonzero(evidence.any(axis=(1, 2))), 0)]
    for size in _SIZES:
        while len(leaves) < size and (splittable := [(own, own.cut) for own in leaves if own.cut]):
            own, cut = max(splittable, key=lambda each: each[1].gain)
            numbers = mdp.variables[cut.variable][own.states]
            passes = numbers == cut.value if cut.variable in mdp.texts else numbers <= cut.value
            own.sides = branch(own.states[passes], own.depth + 1), branch(own.states[~passes], own.depth + 1)
            leaves = [*(other for other in leaves if other is not own), *own.sides]
        yield size, node(root)
        if not any(own.cut for own in leaves):
            return


def _split(mdp: MDP, cut: _Cut, yes: Node, no: Node) -> Split:
    """A variable that was cut into bins is tested at an edge, so that the tree also holds for the numbers as logged."""
    assert mdp.logged is not None
    if cut.variable in mdp.texts:
        return Split(cut.variable, None, [mdp.texts[cut.variable][int(cut.value)]], yes, no)
    at_most = next((edge for edge in mdp.logged.edges.get(cut.variable, []) if edge >= cut.value), float(cut.value))
    return Split(cut.variable, whole_if_exact(at_most), None, yes, no)


def _tree(mdp: MDP, root: Node) -> DecisionTree:
    tried = [mdp.action_names[action] for action in np.unique(mdp.graph.action[np.asarray(mdp.tries) > 0])]
    return DecisionTree(root, [*mdp.variables], dict(mdp.texts), [AS_BEFORE, *tried])
