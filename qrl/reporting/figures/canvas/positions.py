"""Places on the page for the states of a task that has no grid."""

import math

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from qrl.core.arrays import Floats, offsets

_PIVOTS = 20
_REFINED = 250  # states in a part, up to which stress is minimised


def positions(links: sparse.csr_array) -> Floats:
    """Each connected part gets a square of its own, and the lone states share one."""
    part = csgraph.connected_components(links, directed=False)[1]
    part = np.unique(np.where(np.diff(links.indptr) > 0, part, len(part)), return_inverse=True)[1]
    members, first = np.argsort(part, kind="stable"), offsets(np.bincount(part))
    columns = math.ceil(math.sqrt(len(first) - 1))
    places = np.zeros((len(part), 2))
    for index in range(len(first) - 1):
        states = members[first[index] : first[index + 1]]
        inner = _lay_out(links[states][:, states], refine=len(part) <= 4 * _REFINED)
        inner = (inner - (inner.max(axis=0) + inner.min(axis=0)) / 2) / max(np.ptp(inner, axis=0).max(), 1e-9)
        places[states] = inner + 1.15 * np.array([index % columns, index // columns])
    return places


def _lay_out(links: sparse.csr_array, refine: bool) -> Floats:
    """Scaling of the distances to a few far-flung pivots (Brandes and Pich), which is linear in the size."""
    size = links.shape[0]
    if links.nnz == 0 or size < 3:
        return np.column_stack(np.divmod(np.arange(size), math.ceil(math.sqrt(size)))[::-1]).astype(float)
    distances = [csgraph.dijkstra(links, unweighted=True, indices=0)]
    while len(distances) < min(size, _PIVOTS):
        distances.append(csgraph.dijkstra(links, unweighted=True, indices=np.min(distances, axis=0).argmax()))
    if links.nnz == 2 * (size - 1) and np.diff(links.indptr).max() == 2:  # a chain, which has more room as a horseshoe
        angle = (0.7 + 1.6 * distances[1] / (size - 1)) * np.pi
        return np.column_stack([-np.cos(angle), np.sin(angle)])
    squares = np.square(distances).T
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    directions, strengths, _ = np.linalg.svd(centred, full_matrices=False)
    places = directions[:, :2] * np.sqrt(strengths[:2])
    places /= np.abs(places).max()
    places += np.random.default_rng(0).normal(0, 0.004, places.shape)  # symmetric states would coincide
    if refine and size <= _REFINED:
        refined = nx.kamada_kawai_layout(nx.from_scipy_sparse_array(links), pos=dict(enumerate(places)), weight=None)
        places = np.array([refined[state] for state in range(size)])
    return places
