"""Betweenness by Brandes's algorithm: exact on small graphs, from sampled sources on large ones.

Counts of shortest paths overflow float64 on a large grid, so each count carries its own power of
`_BIG`. Nearly all neighbours agree on that power, which keeps the common case to one addition.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from qrl.core.arrays import Floats, Ints, mask
from qrl.core.compiled import inline, kernel, unsigned

_EDGE_VISITS = 500_000_000  # sources times edges: exact up to a grid of about 11,000 cells
_FEWEST_SOURCES = 32
_SHARES = 8  # fixed, so that the sum does not depend on the number of threads
_BIG = 2.0**512


def betweenness(links: sparse.csr_array, sources: Ints | None = None, threads: int = 1) -> Floats:
    """Returns how many shortest paths between other states pass through each, with ties shared.

    With `sources`, or on a large graph, it is scaled up from the paths that begin at those states.
    """
    linked = np.flatnonzero(np.diff(links.indptr))
    scores = np.zeros(links.shape[0])
    if not len(linked):
        return scores
    # Renumbered so that neighbours lie near each other in memory.
    order = linked[csgraph.reverse_cuthill_mckee(links[linked][:, linked], symmetric_mode=True)]
    links = links[order][:, order]
    if sources is None:
        sources = np.random.default_rng(0).permutation(linked)[: max(_FEWEST_SOURCES, _EDGE_VISITS // links.nnz)]
    chosen = np.flatnonzero(mask(sources, len(scores))[order])
    first, neighbour = links.indptr.astype(np.uint32), links.indices.astype(np.uint32)
    with ThreadPoolExecutor(threads) as pool:
        shares = pool.map(lambda share: _dependencies(first, neighbour, share), np.array_split(chosen, _SHARES))
        scores[order] = sum(shares) * len(order) / len(chosen) / 2
    return scores


@inline
def _shrink(powers: int) -> float:
    """Returns `_BIG` to the minus this, without a call that would spill the loop's registers."""
    return 1 / _BIG if powers == 1 else 1 / _BIG / _BIG if powers == 2 else 0.0


@kernel
def _dependencies(first: Ints, neighbour: Ints, sources: Ints) -> Floats:
    size = len(first) - 1
    total = np.zeros(size)
    # All by place in the search's queue, so that the way back reads memory in order.
    place_of, queue = np.empty(size, np.uint32), np.empty(size, np.uint32)
    paths, power, passing = np.empty(size), np.empty(size, np.int32), np.empty(size)
    first_child, children = np.zeros(size + 1, np.uint32), np.empty(len(neighbour), np.uint32)
    unseen = unsigned(size)
    for source in sources:
        place_of[:] = unseen
        queue[0], place_of[source], paths[0], power[0] = source, 0, 1.0, 0
        head, tail, next_level, edges = unsigned(0), unsigned(1), unsigned(1), unsigned(0)
        while head < tail:
            if head == next_level:
                next_level = tail
            if paths[head] > _BIG:
                paths[head] /= _BIG
                power[head] += 1
            count, scale, state = paths[head], power[head], queue[head]
            for entry in range(first[state], first[unsigned(state + 1)]):
                other = neighbour[unsigned(entry)]
                child = place_of[other]
                if child < next_level:
                    continue
                if child == unseen:
                    child = tail
                    queue[child], place_of[other], paths[child], power[child] = other, child, count, scale
                    tail = unsigned(tail + 1)
                elif power[child] == scale:
                    paths[child] += count
                elif power[child] > scale:
                    paths[child] += count * _shrink(power[child] - scale)
                else:
                    paths[child] = count + paths[child] * _shrink(scale - power[child])
                    power[child] = scale
                children[edges] = child
                edges = unsigned(edges + 1)
            head = unsigned(head + 1)
            first_child[head] = edges

        while head > 1:
            end, head = first_child[head], unsigned(head - 1)
            onward = 0.0
            for entry in range(first_child[head], end):
                child = children[unsigned(entry)]
                if power[child] == power[head]:
                    onward += passing[child]
                else:
                    onward += passing[child] * _shrink(power[child] - power[head])
            total[queue[head]] += onward * paths[head]
            passing[head] = onward + 1 / paths[head]
    return total
