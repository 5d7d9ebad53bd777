"""Numbering the states by their variables."""

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.compiled import kernel
from qrl.learning.counts import NONE
from qrl.simulation.rng import scramble


def keys_of(points: Floats) -> Ints:
    """A 64-bit hash of each point. Single precision hides the rounding of x + change, unless x is whole."""
    whole = np.rint(points)
    snapped = np.where(np.abs(points - whole) < 1e-9, whole, points.astype(np.float32)) + 0.0  # -0 is 0
    return _hash_rows(np.ascontiguousarray(snapped).view(np.uint64))


def numbers_in(listed: Floats, points: Floats) -> Ints:
    """Where each point stands among those listed, or `NONE`."""
    keys, wanted = keys_of(listed), keys_of(points)
    order = np.argsort(keys)
    found = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, NONE)


def distinct(points: Floats) -> Floats:
    """In the order in which they first appear."""
    return points[np.sort(np.unique(keys_of(points), return_index=True)[1])]


@kernel
def _hash_rows(words: Ints) -> Ints:
    keys = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        for word in words[row]:
            keys[row] = scramble(keys[row] + scramble(word) + np.uint64(1))
    return keys
