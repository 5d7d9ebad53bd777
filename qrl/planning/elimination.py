"""Solves v = r + W v by eliminating one state after another.

Every policy of a task has its W inside one pattern, so the order of elimination and the fill are
worked out once, and each policy costs only the arithmetic. That is what makes it affordable to
score every checkpoint exactly. Pivots are sums of what leaves a state, never 1 minus what stays
(Grassmann, Taksar and Heyman), so episodes of 1e20 steps lose no digits.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import spilu

from qrl.core.arrays import Bools, Floats, Ints, mask, offsets, owners
from qrl.core.compiled import kernel, unsigned
from qrl.core.errors import InputError

MAX_FILL = 200_000_000  # entries of one triangle, at 16 bytes each


class TooDense(InputError):
    pass


class Chain(NamedTuple):
    """The rows of W, and for each state r and `leak`, which is 1 minus its row's sum."""

    first: Ints
    target: Ints
    weight: Floats
    reward: Floats
    leak: Floats

    def matrix(self) -> sparse.csr_array:
        size = len(self.reward)
        matrix = sparse.csr_array((self.weight, self.target, self.first), (size, size), copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def stopped(self, states: Bools) -> "Chain":
        """Returns the chain in which these states lead nowhere, and pay nothing."""
        weight = self.weight * ~states[owners(self.first)]
        return self._replace(
            weight=weight, reward=np.where(states, 0.0, self.reward), leak=np.where(states, 1.0, self.leak)
        )

    def visits_from(self, start: Floats) -> "Chain":
        """Returns the equations of the expected visits to each state, d = start + Wᵀ d."""
        backward = sparse.csr_array(self.matrix().T)
        rows = backward.indptr.astype(np.int32), backward.indices.astype(np.int32), backward.data
        return Chain(*rows, np.pad(start, (0, len(self.reward) - len(start))), 1 - backward.sum(axis=1))

    def classes(self) -> tuple[Ints, Bools]:
        """Returns each state's communicating class, and whether that is closed: the chain never leaves it."""
        matrix = self.matrix()
        count, own = csgraph.connected_components(matrix, connection="strong")
        row = own[owners(matrix.indptr)]
        return own, ~(mask(row[row != own[matrix.indices]], count) | mask(own[self.leak > 0], count))[own]


class Fill(NamedTuple):
    """The pattern of the factors: the earlier and the later columns of each row."""

    order: Ints
    rank: Ints
    first_earlier: Ints
    earlier: Ints
    first_later: Ints
    later: Ints


def plan_elimination(links: sparse.csr_array) -> Fill:
    """`links` is symmetric, and joins every two states that some action joins."""
    # SciPy offers its minimum degree ordering only with a factorisation, so ask for an empty one.
    dominant = sparse.diags_array(np.diff(links.indptr) * 1e3 + 1) - links
    empty = spilu(
        dominant.tocsc(), drop_tol=1, fill_factor=1, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True}
    )
    rank = empty.perm_c.astype(np.int32)
    order = np.argsort(rank).astype(np.int32)
    parent, earlier_sizes, later_sizes = _count_fill(links.indptr, links.indices, order, rank)
    if earlier_sizes.sum() > MAX_FILL:
        raise TooDense("the task is too densely connected to evaluate exactly; try a lower discount")
    first_earlier, first_later = offsets(earlier_sizes), offsets(later_sizes)
    earlier, later = np.empty((2, first_later[-1]), np.uint32)
    _list_fill(
        links.indptr, links.indices, parent, fill := Fill(order, rank, first_earlier, earlier, first_later, later)
    )
    return fill


@kernel
def eliminate(fill: Fill, chain: Chain) -> Floats:
    size = len(fill.order)
    onward = np.empty(len(fill.later))  # where each eliminated state leads, among the later ones
    values, leaks, row = np.empty(size), np.empty(size), np.zeros(size)
    for place, state in enumerate(fill.order):
        for entry in range(chain.first[state], chain.first[state + 1]):
            row[fill.rank[chain.target[entry]]] += chain.weight[entry]
        value, leak = chain.reward[state], chain.leak[state]
        for before in fill.earlier[fill.first_earlier[place] : fill.first_earlier[place + 1]]:
            share, row[before] = row[before], 0.0
            if share > 0:
                value += share * values[before]
                leak += share * leaks[before]
                for entry in range(fill.first_later[before], fill.first_later[before + 1]):
                    row[fill.later[unsigned(entry)]] += share * onward[unsigned(entry)]
        pivot = leak + 1e-300
        for entry in range(fill.first_later[place], fill.first_later[place + 1]):
            pivot += row[fill.later[entry]]
        for entry in range(fill.first_later[place], fill.first_later[place + 1]):
            onward[entry], row[fill.later[entry]] = row[fill.later[entry]] / pivot, 0.0
        values[place], leaks[place], row[place] = value / pivot, leak / pivot, 0.0

    for place in range(size - 1, -1, -1):
        for entry in range(fill.first_later[place], fill.first_later[place + 1]):
            if onward[entry] > 0:
                values[place] += onward[entry] * values[fill.later[entry]]
        row[fill.order[place]] = values[place]
    return row


@kernel
def substitute(chain: Chain, leads_later: bool) -> Floats:
    """Solves a chain in which all steps lead to later states, or else all to earlier ones."""
    values, size = chain.reward.copy(), len(chain.reward)
    for place in range(size):
        state = size - 1 - place if leads_later else place
        for entry in range(chain.first[state], chain.first[state + 1]):
            values[state] += chain.weight[entry] * values[chain.target[entry]]
    return values


@kernel
def _count_fill(first: Ints, neighbour: Ints, order: Ints, rank: Ints) -> tuple[Ints, Ints, Ints]:
    """A row fills along the paths from its neighbours up the elimination tree."""
    size = len(order)
    parent, seen_by = np.full(size, -1, np.int32), np.full(size, -1, np.int32)
    earlier, later = np.zeros(size, np.int32), np.zeros(size, np.int32)
    total = 0
    for place, state in enumerate(order):
        for entry in range(first[state], first[state + 1]):
            before = rank[neighbour[entry]]
            while before < place and seen_by[before] != place:
                seen_by[before] = place
                earlier[place] += 1
                later[before] += 1
                if parent[before] < 0:
                    parent[before] = place
                before = parent[before]
        total += earlier[place]
        if total > MAX_FILL:
            break
    return parent, earlier, later


@kernel
def _list_fill(first: Ints, neighbour: Ints, parent: Ints, fill: Fill) -> None:
    order, rank, first_earlier, earlier, first_later, later = fill
    free = first_later.copy()
    for place, state in enumerate(order):
        for entry in range(first[state], first[state + 1]):
            before = rank[neighbour[entry]]
            while before < place and (free[before] == first_later[before] or later[free[before] - 1] != place):
                later[free[before]] = place
                free[before] += 1
                before = parent[before]
    free = first_earlier.copy()
    for before in range(len(order)):
        for place in later[first_later[before] : first_later[before + 1]]:
            earlier[free[place]] = before
            free[place] += 1
