"""The task's graph with directions and actions forgotten."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from qrl.core.arrays import Bools, Ints, owners
from qrl.core.graph import REDRAW, Graph


def adjacency(graph: Graph, among: Bools | None = None) -> sparse.csr_array:
    """Joins two states where some action can lead from one to the other. Others than `among` stay alone."""
    moves = (graph.successor != REDRAW) & (graph.successor != graph.origin)
    if among is not None:
        moves &= among[graph.origin] & among[graph.successor]
    edges = graph.origin[moves], graph.successor[moves]
    leads = sparse.csr_array((np.ones(len(edges[0]), bool), edges), (graph.states, graph.states))
    return leads + leads.T


def components(size: int, one: Ints, other: Ints) -> Ints:
    """Labels the connected components of the graph with these edges."""
    return csgraph.connected_components(sparse.csr_array((np.ones(len(one)), (one, other)), (size, size)), False)[1]


def borders(links: sparse.csr_array, part: Ints) -> tuple[Ints, Ints, Ints]:
    """Returns the two ends of each link between parts, and its border: links share one if they run side by side."""
    crossing = part[owners(links.indptr)] < part[links.indices]
    here, there = owners(links.indptr)[crossing], links.indices[crossing]
    touching = sparse.eye_array(len(part), dtype=bool, format="csr") + links
    one, other = (touching[here][:, here] + touching[there][:, there]).nonzero()
    alike = (part[here[one]] == part[here[other]]) & (part[there[one]] == part[there[other]])
    return here, there, components(len(here), one[alike], other[alike])
