"""Numbering the states by their variables."""

import numpy as np

from qrl.agents.common.counts import NONE
from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import kernel
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.simulation.rng import scramble


def observations_of(mdp: MDP) -> Floats:
    """Returns the variables of a table's states, indexed [state, variable]."""
    if not mdp.variables:
        raise InputError("knows: observations needs a task whose states have variables")
    observations = np.column_stack([*mdp.variables.values()]).astype(float)
    acting = observations[~mdp.graph.terminal]
    if len(np.unique(acting, axis=0)) < len(acting):
        raise InputError("knows: observations needs variables that tell all states apart")
    return observations


def keys_of(observations: Floats) -> Ints:
    """Hashes each observation. Single precision hides the rounding of x + change, unless x is whole."""
    whole = np.rint(observations)
    snapped = np.where(np.abs(observations - whole) < 1e-9, whole, observations.astype(np.float32)) + 0.0  # -0 is 0
    return _hash_rows(np.ascontiguousarray(snapped).view(np.uint64))


def numbers_in(listed: Floats, observations: Floats) -> Ints:
    """Returns each observation's place among those listed, or `NONE`."""
    keys, wanted = keys_of(listed), keys_of(observations)
    order = np.argsort(keys)
    found = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, NONE)


def distinct(observations: Floats) -> Floats:
    """Drops repeats, and keeps the order."""
    return observations[np.sort(np.unique(keys_of(observations), return_index=True)[1])]


@kernel
def _hash_rows(words: Ints) -> Ints:
    keys = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        for word in words[row]:
            keys[row] = scramble(keys[row] + scramble(word) + np.uint64(1))
    return keys
