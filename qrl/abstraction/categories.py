"""The thesis's two categorisations: by legal actions, then by adjacency."""

import numpy as np

from qrl.core.arrays import Bools, Ints, reduce_rows, renumber
from qrl.core.graph import REDRAW, Graph
from qrl.structure.neighbours import components


def action_tags(action: Ints) -> Ints:
    """Returns a random 64-bit word in place of each action, so that a sum of them identifies a set of actions."""
    return np.random.default_rng(0).integers(2**64, size=action.max() + 1, dtype=np.uint64)[action]


def by_adjacency(graph: Graph, labels: Ints) -> Ints:
    """Splits each label into its connected parts."""
    joins = (graph.successor != REDRAW) & (labels[graph.origin] == labels[graph.successor])
    return components(graph.states, graph.origin[joins], graph.successor[joins])


def categories(graph: Graph, alone: Bools | None = None) -> Ints:
    """Returns each state's category. Terminal states get one each, and so do the states marked `alone`."""
    single = graph.goal | graph.terminal if alone is None else graph.goal | graph.terminal | alone
    by_legal_actions = renumber(reduce_rows(np.add, action_tags(graph.action), graph.first_pair, 0))
    return by_adjacency(graph, np.where(single, -1 - np.arange(graph.states), by_legal_actions))
