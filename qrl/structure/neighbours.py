"""The task's graph with directions and actions forgotten."""

import numpy as np
from scipy import sparse

from qrl.arrays import Bools
from qrl.graph import REDRAW, Graph


def adjacency(graph: Graph, among: Bools | None = None) -> sparse.csr_array:
    """Joins two states where some action can lead from one to the other. Others than `among` stay alone."""
    moves = (graph.successor != REDRAW) & (graph.successor != graph.origin)
    if among is not None:
        moves &= among[graph.origin] & among[graph.successor]
    edges = graph.origin[moves], graph.successor[moves]
    leads = sparse.csr_array((np.ones(len(edges[0]), bool), edges), (graph.states, graph.states))
    return leads + leads.T
