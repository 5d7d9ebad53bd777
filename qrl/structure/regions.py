"""Regions, and the passages between them with one subgoal each.

The graph is cut at its one-state passages (`passages`) and at the doors between its rooms (`doors`). The parts that
remain are the regions. Then, for as long as there are any, the cuts that part nothing are undone:

- the gap beside a pillar, which has one region on both sides;
- the gaps between two regions, if together they are over half as wide as the space on one side of them, or
  if there are several and one of them narrows only slightly, as among scattered obstacles;
- the ways into a nook: a small space with no open floor and no goal, which leads only to one region that has some.

Last, wide openings that lie close together between the same two regions count as one passage.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from qrl.core.arrays import Bools, Floats, Ints, mask, offsets, owners, renumber, run_starts, totals
from qrl.core.compiled import kernel
from qrl.structure.doors import Cuts, doors, floor_degree, openness
from qrl.structure.neighbours import components
from qrl.structure.passages import local_cuts, passages

_WIDEST = 0.55  # of the space beside it, for an opening to be a passage
_CLOSE = 12  # steps: round the end of a short piece of wall
_NOOK = 1 / 4  # of the states of the region beside it, at most


class Sides(NamedTuple):
    """A row for each state that touches a passage."""

    subgoal: Ints
    state: Ints
    region: Ints
    across: Ints  # the region on the other side, if the passage has just two, and else -1
    one_sided: Bools
    share: Floats  # of the passage's width

    @classmethod
    def of(cls, cuts: Cuts, region: Ints, narrow: Bools) -> "Sides":
        rows = np.unique([np.tile(cuts.subgoal, 2), np.concatenate([cuts.here, cuts.there])], axis=1)
        subgoal, state = rows[:, ~narrow[rows[0]] | (rows[0] != rows[1])]
        passage, side = np.unique([subgoal, region[state]], axis=1)
        count, total = np.bincount(passage)[subgoal], totals(passage, side).astype(int)[subgoal]
        across = np.where(count == 2, total - region[state], -1)
        beside = renumber(subgoal * len(region) + region[state])
        share = np.where(narrow[subgoal], 1 / np.bincount(beside)[beside], 1.0)
        return cls(subgoal, state, region[state], across, count == 1, share)


def regions(links: sparse.csr_array, centrality: Floats, excluded: Bools, goal: Bools) -> tuple[Bools, Ints]:
    """Returns the subgoals, of which none is `excluded`, and each state's region, or -1 if it has no links.

    A subgoal has the region of one of its sides.
    """
    here, there, cut = owners(links.indptr), links.indices, local_cuts(links.indptr, links.indices)
    narrow, degree = passages(links, cut, centrality) & ~excluded, np.diff(links.indptr)
    height = openness(links)
    wide, slight = doors(links, height, cut | excluded, centrality)
    parts = zip(Cuts(here, there, here).where(narrow[here]), wide, strict=True)
    cuts, open_floor = Cuts(*(np.concatenate(part, dtype=np.int64) for part in parts)), degree >= floor_degree(links)
    while True:
        region = _parts(links, cuts)
        sides = Sides.of(cuts, region, narrow)
        needless = (
            sides.one_sided | _too_wide(links, sides, region, slight) | _into_nooks(sides, region, open_floor, goal)
        )
        if not needless.any():
            break
        cuts = cuts.where(~mask(sides.subgoal[needless], len(goal))[cuts.subgoal])
    region[sides.subgoal] = np.where(narrow[sides.subgoal], sides.region, region[sides.subgoal])
    subgoal = mask(cuts.subgoal, len(goal))
    subgoal[_side_gaps(links, sides, narrow, height)] = False
    return subgoal, renumber(np.where(degree > 0, region, -1)) - (degree == 0).any()


def _too_wide(links: sparse.csr_array, sides: Sides, region: Ints, slight: Bools) -> Bools:
    """A region opens only its widest at a time, so a hall that joins one of its rooms keeps its door to the other."""
    pair = renumber(sides.region * np.int64(len(region) + 1) + sides.across)
    width, order = totals(pair, sides.share), np.argsort(pair, kind="stable")
    first = offsets(np.bincount(pair))
    own, across = sides.region[order[first[:-1]]], sides.across[order[first[:-1]]]
    space = _fronts(links.indptr, links.indices, region, first, sides.state[order])
    several = np.bincount(np.unique([pair, sides.subgoal], axis=1)[0]) > 1
    no_wall = (width > _WIDEST * space) | several & mask(pair[slight[sides.subgoal]], len(width))
    failing = np.flatnonzero(no_wall & (across >= 0) & (width > 1.5))
    failing = failing[np.lexsort((-width[failing], own[failing]))]
    return mask(failing[run_starts(own[failing])], len(width))[pair]


@kernel
def _fronts(first: Ints, neighbour: Ints, region: Ints, first_source: Ints, sources: Ints) -> Ints:
    """Returns the width behind each set of sources: the most states of their region at one distance from them."""
    widest, reached_by = np.zeros(len(first_source) - 1, np.int64), np.full(len(region), -1)
    for group in range(len(widest)):
        front = [np.int64(state) for state in sources[first_source[group] : first_source[group + 1]]]
        for state in front:
            reached_by[state] = group
        for _ in range(2 * len(front) + 2):
            widest[group], onward = max(widest[group], len(front)), [np.int64(0)][:0]
            for state in front:
                for other in neighbour[first[state] : first[state + 1]]:
                    if reached_by[other] != group and region[other] == region[state]:
                        reached_by[other] = group
                        onward.append(np.int64(other))
            front = onward
    return widest


def _into_nooks(sides: Sides, region: Ints, open_floor: Bools, goal: Bools) -> Bools:
    count, two = region.max() + 1, sides.across >= 0
    roomy, here, across = mask(region[open_floor], count), sides.region[two], sides.across[two]
    cramped = ~roomy[here] & ~roomy[across]
    space = components(count, here[cramped], across[cramped])  # cramped regions that adjoin count as one
    inner, outer = np.unique([space[here], space[across]], axis=1)
    inner, outer, size = inner[inner != outer], outer[inner != outer], np.bincount(space[region])
    nook = mask(inner[(np.bincount(inner)[inner] == 1) & (size[inner] <= _NOOK * size[outer])], count)
    return (nook & ~mask(space[region[open_floor | goal]], count))[space[sides.region]]


def _side_gaps(links: sparse.csr_array, sides: Sides, narrow: Bools, height: Floats) -> Ints:
    """Returns the subgoals of the wide openings that have a more open one close by, between the same regions."""
    wide = ~narrow[sides.subgoal] & (sides.region < sides.across)
    saddle, region, across = np.unique([sides.subgoal[wide], sides.region[wide], sides.across[wide]], axis=1)
    pair = renumber(region * len(narrow) + across)
    shared = np.bincount(pair)[pair] > 1
    saddle, pair = saddle[shared], pair[shared]
    within = sparse.eye_array(len(narrow), dtype=bool, format="csr")[saddle]
    for _ in range(_CLOSE):
        within = within + within @ links
    one, other = within[:, saddle].nonzero()
    rank = np.argsort(np.argsort(height[saddle], kind="stable"))
    return saddle[one[(pair[one] == pair[other]) & (rank[one] < rank[other])]]


def _parts(links: sparse.csr_array, cuts: Cuts) -> Ints:
    severed = sparse.csr_array((np.ones(len(cuts.here), bool), (cuts.here, cuts.there)), links.shape)
    return csgraph.connected_components(links > severed + severed.T, directed=False)[1]
