"""Where each option is offered and where it leads, from the graph alone.

    subgoals       to each subgoal, from the regions beside it (Şimşek and Barto, 2008)
    louvain        to the busiest state on each border of two communities, from both (after Evans and Şimşek, 2023)
    eigenoptions   up a smooth eigenvector of the Laplacian, or its negative, to a peak (Machado et al., 2017)

All three get one more option, which leads to a goal from the regions that hold one.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from qrl.core.arrays import Bools, Floats, Ints, mask, reduce_rows, renumber, run_starts
from qrl.structure.neighbours import borders

EIGENVECTORS = 8


class Skills(NamedTuple):
    """Both are indexed [option, state]. Only the option to a goal has several targets."""

    offered: sparse.csr_array
    targets: sparse.csr_array


def to_passages(links: sparse.csr_array, subgoal: Bools, region: Ints, goal: Bools) -> Skills:
    targets = _targets(subgoal, goal)
    return _from_regions_beside(targets, targets, links, _members(region))


def to_waypoints(links: sparse.csr_array, subgoal: Bools, goal: Bools) -> Skills:
    """Where subgoals part no regions, the states nearest to each are one. It serves those next door too."""
    targets = _targets(subgoal, goal)
    members = _members(csgraph.dijkstra(links, indices=targets.indices, return_predecessors=True, min_only=True)[2])
    return _from_regions_beside(targets @ members.T @ members, targets, links, members)


def between_communities(links: sparse.csr_array, centrality: Floats, goal: Bools, rng: np.random.Generator) -> Skills:
    """The communities are Louvain's (Blondel et al., 2008)."""
    import networkx as nx

    community = np.zeros(len(goal), int)
    for number, states in enumerate(nx.community.louvain_communities(nx.Graph(links), seed=int(rng.integers(2**32)))):
        community[list(states)] = number
    here, _, border = borders(links, community)
    ranked = np.lexsort((-centrality[here], border))
    return to_passages(links, mask(here[ranked[run_starts(border[ranked])]], len(goal)), community, goal)


def up_eigenvectors(links: sparse.csr_array, goal: Bools) -> Skills:
    """An eigenoption ends at whichever peak it climbs to, so it is one option for each peak."""
    linked = np.flatnonzero(np.diff(links.indptr))
    vectors = np.zeros((max(min(EIGENVECTORS, len(linked) - 2), 0), len(goal)))
    if len(vectors):
        laplacian = csgraph.laplacian(links[linked][:, linked].astype(float)).tocsc()
        guess = np.random.default_rng(0).random(len(linked))
        values, found = linalg.eigsh(laplacian, len(vectors) + 1, sigma=-1e-6, v0=guess)
        vectors[:, linked] = found[:, np.argsort(values)[1:]].T
    offered, targets = [_row(np.ones(len(goal), bool))], [_row(goal)]
    for height in (*vectors, *-vectors):
        peaks, basin = np.unique(_climb(links, height), return_inverse=True)
        offered.append(_members(basin))
        targets.append(_identity(len(goal))[peaks])
    return Skills(sparse.vstack(offered, "csr"), sparse.vstack(targets, "csr"))


def _targets(subgoal: Bools, goal: Bools) -> sparse.csr_array:
    return sparse.vstack([_identity(len(goal))[np.flatnonzero(subgoal & ~goal)], _row(goal)], "csr")


def _from_regions_beside(
    home: sparse.csr_array, targets: sparse.csr_array, links: sparse.csr_array, members: sparse.csr_array
) -> Skills:
    """Each option is offered in the regions that touch its `home`, and in the other subgoals on their rim."""
    offered = (home + home @ links) @ members.T @ members
    return Skills(offered + (offered @ links).multiply(_row(mask(targets.indices, links.shape[0]))), targets)


def _climb(links: sparse.csr_array, height: Floats) -> Ints:
    """Returns the peak that steepest ascent reaches from each state."""
    order = np.argsort(height, kind="stable")
    rank = np.argsort(order)
    uphill = order[np.maximum(rank, reduce_rows(np.maximum, rank[links.indices], links.indptr, 0))]
    while (uphill != uphill[uphill]).any():
        uphill = uphill[uphill]
    return uphill


def _members(label: Ints) -> sparse.csr_array:
    """Returns which states have each label, indexed [label, state]."""
    return sparse.csr_array((np.ones(len(label), bool), (renumber(label), np.arange(len(label)))))


def _row(states: Bools) -> sparse.csr_array:
    return sparse.csr_array(states[None])


def _identity(size: int) -> sparse.csr_array:
    return sparse.eye_array(size, dtype=bool, format="csr")
