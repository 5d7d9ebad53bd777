"""Cutting a column of numbers into bins. Each bin includes its upper edge, as a tree's test does."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints, totals
from qrl.core.words import whole_if_exact
from qrl.formats.cells import Value


class Cut(NamedTuple):
    codes: Ints  # of each number's bin; -1 for NaN
    names: list[Value]
    means: list[Value]  # of each bin's numbers
    edges: list[float]


def cut(numbers: Floats, states: Floats, wanted: int | list[float]) -> Cut:
    """A count gives bins that the `states` fill equally. With no more values than that, each stays as it is."""
    is_known = ~np.isnan(numbers)
    if isinstance(wanted, int) and len(distinct := np.unique(numbers[is_known])) <= wanted:
        own: list[Value] = [*map(whole_if_exact, distinct.tolist())]
        return Cut(np.where(is_known, distinct.searchsorted(numbers), -1), own, own, [])
    edges = [
        *map(whole_if_exact, _equally_filled(states[~np.isnan(states)], wanted) if isinstance(wanted, int) else wanted)
    ]
    codes = np.where(is_known, np.searchsorted(edges, numbers), -1)
    sizes = np.bincount(codes[is_known], minlength=len(edges) + 1)
    means = totals(codes[is_known], numbers[is_known], len(sizes)) / np.maximum(sizes, 1)
    means = means.clip(np.nextafter([-np.inf, *edges], np.inf), [*edges, np.inf])  # against rounding
    inner = [f"{low} to {high}" for low, high in pairwise(edges)]
    names: list[Value] = [f"up to {edges[0]}", *inner, f"over {edges[-1]}"] if edges else ["any"]
    return Cut(codes, names, means.tolist(), edges)


def _equally_filled(numbers: Floats, count: int) -> list[float]:
    """Each edge is rounded to a short number, which moves it by at most a twentieth of a bin."""
    marks = np.quantile(numbers, np.linspace(0, 1, count + 1), method="lower")
    distinct = np.unique(marks)
    gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    room = dict(zip(distinct.tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist(), strict=True))
    inner = (edge for edge in marks[1:-1].tolist() if edge < marks[-1])
    edges = {round(edge, max(1 - math.floor(math.log10(room[edge])), 0)) for edge in inner}
    # Where most numbers are the greatest, it gets a bin to itself.
    below = numbers[numbers < marks[-1]]
    return sorted(edges | ({float(below.max())} if marks[-2] == marks[-1] and len(below) and count > 1 else set()))
