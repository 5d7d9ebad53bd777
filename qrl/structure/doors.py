"""Doors of any width: where open floor narrows between two rooms.

Let h be how long a random walk survives if walls kill it. With A the adjacency, and d the neighbours of a state on
open floor,

    (I - A / d) h = 1

√h grows with the width of the space around a state. So rooms are its peaks, and doors are the saddles between them.
Flooding √h from the peaks gives basins (the watershed of Vincent and Soille, 1991). Two that meet high up are one
room, as on either side of a pillar, and a basin with a low peak is a nook of its neighbour.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from qrl.core.arrays import Bools, Floats, Ints, mask, run_starts
from qrl.core.compiled import kernel
from qrl.structure.neighbours import borders

_NARROWER = 0.92  # a door's √h is below this share of the lower of its two peaks
_CLEARLY = 0.75  # and if it is above this share, it narrows only slightly
_LEAST_PEAK = 2.6  # of √h: more than in any corridor two cells wide
_LEAK = 1e-3  # the chance of dying on any step, which bounds h where there are no walls


class Cuts(NamedTuple):
    """The links that cross passages."""

    here: Ints
    there: Ints
    subgoal: Ints  # of the link's passage

    def where(self, kept: Bools) -> "Cuts":
        return Cuts(*(column[kept] for column in self))


def doors(links: sparse.csr_array, height: Floats, taken: Bools, centrality: Floats) -> tuple[Cuts, Bools]:
    """Returns those that touch no `taken` state, with its saddle as each one's subgoal, and the slight saddles."""
    peak = _flood(links.indptr, links.indices, height, np.argsort(-height, kind="stable"))
    here, there, door = borders(links, peak)
    lower = np.where(height[here] < height[there], here, there)
    ranked = np.lexsort((-centrality[lower], -height[lower].round(4), door))
    saddle = lower[ranked[run_starts(door[ranked])]][door]
    slight = height[saddle] > _CLEARLY * np.minimum(height[peak[here]], height[peak[there]])
    free = ~mask(door[taken[here] | taken[there]], len(door))[door]
    return Cuts(here, there, saddle).where(free), mask(saddle[slight & free], len(peak))


def floor_degree(links: sparse.csr_array) -> int:
    """Returns how many neighbours a state has on open floor: at least a grid's four."""
    degree = np.diff(links.indptr)
    return int(np.quantile(degree[degree > 0], 0.95, method="higher").clip(4)) if degree.any() else 4


def openness(links: sparse.csr_array) -> Floats:
    """Returns √h."""
    full = np.maximum(np.diff(links.indptr), floor_degree(links)).astype(float)
    system = sparse.diags_array((1 + _LEAK) * full) - links.astype(float)
    return np.sqrt(np.maximum(linalg.cg(system, full, rtol=1e-6)[0], 0))


@kernel
def _flood(first: Ints, neighbour: Ints, height: Floats, order: Ints) -> Ints:
    """Returns each state's peak, by union-find. A state joins the basin of its highest neighbour."""
    parent = np.full(len(order), -1)
    for state in order:
        around, highest = neighbour[first[state] : first[state + 1]], state
        for other in around:
            if parent[other] >= 0 and (highest == state or height[other] > height[highest]):
                highest = other
        parent[state] = highest
        for other in around:
            if parent[other] >= 0:
                high, low = _peak(parent, state), _peak(parent, other)
                if height[low] > height[high]:
                    high, low = low, high
                if height[state] > _NARROWER * height[low] or height[low] < _LEAST_PEAK:
                    parent[low] = high
    return np.array([_peak(parent, state) for state in range(len(order))])


@kernel
def _peak(parent: Ints, state: int) -> int:
    while parent[state] != state:
        parent[state] = parent[parent[state]]
        state = parent[state]
    return state
