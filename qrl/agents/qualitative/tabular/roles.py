"""Lining up the outcomes of different states, with no geometry.

An outcome's *role* is what its successor is to its state: itself, the intended successor of certain actions, or,
where the task declares none, a place that certain actions can lead to. Pairs with the same action
and the same roles are of one *kind*, and their outcomes correspond one to one.
"""

from typing import NamedTuple

import numpy as np

from qrl.abstraction.categories import action_tags
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.core.arrays import Ints, offsets, renumber
from qrl.core.compiled import kernel
from qrl.core.graph import Graph, GraphArrays
from qrl.simulation.rng import scramble


class Level(NamedTuple):
    """Rows of cells, such as pairs of outcomes, and the cell that each has in a coarser level."""

    first: Ints
    parent: Ints


class Hierarchy(NamedTuple):
    pairs: Level  # each in the row of its kind within its category
    categories: Level  # each of those in the row of its kind


def line_up(graph: Graph, category: Ints) -> Hierarchy:
    signature, place = _roles(graph.arrays, action_tags(graph.action))
    kind = renumber(signature)
    local_kind = renumber(category[graph.state_of_pair] * np.int64(kind.max() + 1) + kind)
    widths = np.diff(graph.first_outcome)

    def cells(row: Ints) -> tuple[Ints, Ints]:
        row_widths = np.zeros(row.max() + 1, np.int32)
        row_widths[row] = widths
        first = offsets(row_widths)
        return first, first[row][graph.pair_of_outcome] + place

    (first_local, local_cell), (_, kind_cell) = cells(local_kind), cells(kind)
    parent = np.empty(first_local[-1], np.int32)
    parent[local_cell] = kind_cell
    return Hierarchy(Level(graph.first_outcome, local_cell), Level(first_local, parent))


@kernel
def _roles(graph: GraphArrays, tag: Ints) -> tuple[Ints, Ints]:
    """Returns a hash of each pair's action and roles, and each outcome's place among its pair's roles."""
    first_pair, first_outcome, successor, _, intended, _ = graph
    states = len(first_pair) - 1
    intended_by, reached_by = np.zeros(states + 1, np.uint64), np.zeros(states + 1, np.uint64)  # REDRAW is last
    signature, place = np.empty(len(tag), np.uint64), np.empty(len(successor), np.int32)
    role = np.empty(CONSTANTS.widest, np.uint64)
    for state in range(states):
        for pair in range(first_pair[state], first_pair[state + 1]):
            for outcome in range(first_outcome[pair], first_outcome[pair + 1]):
                reached_by[successor[outcome]] += scramble(tag[pair])
                intended_by[successor[outcome]] += tag[pair] * np.uint64(intended[outcome])

        for pair in range(first_pair[state], first_pair[state + 1]):
            first, width = first_outcome[pair], first_outcome[pair + 1] - first_outcome[pair]
            signature[pair] = tag[pair] if width <= CONSTANTS.widest else np.uint64(pair)
            for index in range(width):
                place[first + index] = index
                if width <= CONSTANTS.widest:
                    after = successor[first + index]
                    role[index] = intended_by[after] if intended_by[after] else reached_by[after]
                    role[index] = np.uint64(1 + intended[first + index]) if after == state else role[index]
                    signature[pair] += scramble(role[index] + np.uint64(1))
                    for earlier in range(index):
                        if role[earlier] > role[index]:
                            place[first + earlier] += 1
                            place[first + index] -= 1

        for outcome in range(first_outcome[first_pair[state]], first_outcome[first_pair[state + 1]]):
            intended_by[successor[outcome]] = reached_by[successor[outcome]] = 0
    return signature, place
