"""Passages that are one state wide. They need no open floor, so mazes and puzzles have them too.

Betweenness peaks beside a door and in the middle of an empty room, and a cut vertex misses the doors
of rooms that form a ring. A *local cut* has neither fault: a state whose removal splits its own
neighbourhood. The cells before and behind a door are local cuts too, so a passage is a run of
local cuts with equally few neighbours and no narrower one next to it. Its middle stands for it.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from qrl.core.arrays import Bools, Floats, Ints, mask, owners, run_starts
from qrl.core.compiled import kernel

RADIUS = 3
_CROWD = 200  # a state with more than this many others within the radius is no narrow place


def passages(links: sparse.csr_array, cut: Bools, centrality: Floats) -> Bools:
    """Returns one of the local cuts for each passage. `centrality` settles ties."""
    size = links.shape[0]
    width = np.diff(links.indptr)
    here, there = owners(links.indptr), links.indices
    both = cut[here] & cut[there]
    here, there = here[both], there[both]
    level = width[here] == width[there]
    runs = sparse.csr_array((np.ones(level.sum()), (here[level], there[level])), (size, size))
    count, run = csgraph.connected_components(runs, directed=False)
    narrowest = np.flatnonzero(cut & ~mask(run[here[width[there] < width[here]]], count)[run])

    tips = np.flatnonzero(cut & (np.diff(runs.indptr) < 2))
    depth = csgraph.dijkstra(runs, indices=tips, min_only=True) if len(tips) else np.zeros(size)
    ranked = narrowest[np.lexsort((-centrality[narrowest], -depth[narrowest], run[narrowest]))]
    return mask(ranked[run_starts(run[ranked])], size)


@kernel
def local_cuts(first: Ints, neighbour: Ints) -> Bools:
    """Returns the states that part at least two regions, not counting a nook of a few states."""
    size = len(first) - 1
    cut = np.zeros(size, np.bool_)
    near, depth, grouped = np.full(size, -1, np.int32), np.empty(size, np.int32), np.full(size, -1, np.int32)
    ball, stack = np.empty(_CROWD + 1, np.int32), np.empty(_CROWD + 1, np.int32)
    for centre in range(size):
        ball[0], near[centre], depth[centre], grouped[centre] = centre, centre, 0, centre
        head, count = 0, 1
        while head < count <= _CROWD and depth[ball[head]] < RADIUS:
            for other in neighbour[first[ball[head]] : first[ball[head] + 1]]:
                if near[other] != centre and count <= _CROWD:
                    ball[count], near[other], depth[other] = other, centre, depth[ball[head]] + 1
                    count += 1
            head += 1
        if count > _CROWD:
            continue

        regions = 0
        for seed in ball[1:count]:
            if grouped[seed] != centre:
                stack[0], grouped[seed] = seed, centre
                pending, deepest, members = 1, 0, 0
                while pending:
                    pending -= 1
                    state = stack[pending]
                    deepest, members = max(deepest, depth[state]), members + 1
                    for other in neighbour[first[state] : first[state + 1]]:
                        if near[other] == centre and grouped[other] != centre:
                            stack[pending], grouped[other] = other, centre
                            pending += 1
                regions += deepest == RADIUS or members > RADIUS
        cut[centre] = regions > 1
    return cut
