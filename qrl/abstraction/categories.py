"""The thesis's two categorisations: by legal actions, then by adjacency."""

import numpy as np

from qrl.arrays import Bools, Ints, reduce_rows, renumber
from qrl.compiled import kernel
from qrl.graph import Graph


def action_tags(action: Ints) -> Ints:
    """A random 64-bit word in place of each action, so that a sum of them identifies a set of actions."""
    return np.random.default_rng(0).integers(2**64, size=action.max() + 1, dtype=np.uint64)[action]


def by_legal_actions(first_pair: Ints, action: Ints) -> Ints:
    return renumber(reduce_rows(np.add, action_tags(action), first_pair, 0))


def by_adjacency(graph: Graph, labels: Ints) -> Ints:
    """Splits each label into its connected parts."""
    return _connected_parts(graph.origin, graph.successor, labels.astype(np.int64))


def categories(graph: Graph, alone: Bools | None = None) -> Ints:
    """Each state's category. Endings get one each, and so do the states marked `alone`."""
    single = graph.goal | graph.terminal if alone is None else graph.goal | graph.terminal | alone
    family = by_legal_actions(graph.first_pair, graph.action)
    return by_adjacency(graph, np.where(single, -1 - np.arange(graph.states), family))


@kernel
def _connected_parts(origin: Ints, successor: Ints, labels: Ints) -> Ints:
    """Union-find, in which each part's root is its first state."""
    parent = np.arange(len(labels))
    for outcome in range(len(origin)):
        a, b = np.int64(origin[outcome]), np.int64(successor[outcome])
        if b >= 0 and labels[a] == labels[b]:
            while parent[a] != parent[b]:
                if parent[a] < parent[b]:
                    a, b = b, a
                above = parent[a]
                parent[a] = parent[b]
                a = above
    part = np.empty(len(labels), np.int32)
    parts = 0
    for state in range(len(labels)):
        part[state] = parts if parent[state] == state else part[parent[state]]
        parts += parent[state] == state
    return part
