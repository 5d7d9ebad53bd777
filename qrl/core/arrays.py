"""Names for array types, and helpers for ragged rows stored as offsets into a flat array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def totals(index: Ints, weights: NDArray[Any], size: int = 0) -> Floats:
    """Returns the sum of the weights at each index."""
    return np.asarray(np.bincount(index, weights, size), float)


def offsets(sizes: Ints) -> Ints:
    """Returns where each row begins, and last where the final one ends."""
    first = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=first[1:])
    return first


def owners(first: Ints) -> Ints:
    """Returns the row of each flat entry."""
    return np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first))


def reduce_rows(operation: np.ufunc, entries: NDArray[Any], first: Ints, empty: object) -> NDArray[Any]:
    """Folds `operation` over each row."""
    filled = first[:-1] < first[1:]
    result = np.full(len(filled), empty, entries.dtype)
    result[filled] = operation.reduceat(entries, first[:-1][filled])
    return result


def run_starts(*columns: NDArray[Any]) -> Bools:
    """Marks the entries at which any of the columns changes."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return starts


def renumber(keys: NDArray[Any]) -> Ints:
    """Puts 0, 1, 2, ... in place of the keys. Equal keys get equal numbers."""
    if keys.dtype.kind == "i" and len(keys) and keys.min() >= 0 and keys.max() < 2 * len(keys) + 1000:
        return (np.cumsum(np.bincount(keys) > 0, dtype=np.int32) - 1)[keys]  # which needs no sort
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def mask(indices: Ints | list[int], size: int) -> Bools:
    marked = np.zeros(size, bool)
    marked[indices] = True
    return marked
