"""Exploring by random shooting: of many sequences of actions, the one that the model takes furthest from all data.

Distance in standard deviations drives it outward, which finds a goal at the rim. Where there is no rim it would go
on for ever, so it takes turns with distance in quantiles. By that measure nothing lies beyond the extremes so far,
and it fills the gaps within them.
"""

import numpy as np

from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.model import Model
from qrl.core.arrays import Floats, Ints


def furthest_actions(
    model: Model, observation: Floats, seen: Floats, last: Ints, outward: bool, rng: np.random.Generator
) -> Ints:
    """`last` is what remains of the last choice. Half of the candidates begin as it does."""
    from scipy.spatial import KDTree

    count, reach = CONSTANTS.candidates, CONSTANTS.reach
    # Each candidate holds its actions for a time of its own, as small pushes must add up.
    switches = rng.random((count, reach)) < reach ** -rng.random((count, 1))
    sequences = np.take_along_axis(rng.integers(model.actions, size=(count, reach + 1)), switches.cumsum(1), 1)
    for row, kept in enumerate([len(last), *rng.integers(len(last) + 1, size=count // 2)]):
        sequences[row, :kept] = last[:kept]

    passed = _follow(model, observation, sequences, rng)[:, CONSTANTS.commitment - 1 :: CONSTANTS.commitment]
    seen, passed = (part / model.basis.deviation if outward else _quantiles(part, seen) for part in (seen, passed))
    distance = KDTree(seen, balanced_tree=False).query(passed, eps=0.5)[0]
    return sequences[distance.sum(axis=1).argmax()]


def _quantiles(observations: Floats, seen: Floats) -> Floats:
    columns = [np.searchsorted(np.sort(column), observations[..., variable]) for variable, column in enumerate(seen.T)]
    return np.stack(columns, axis=-1) / len(seen)


def _follow(model: Model, observation: Floats, sequences: Ints, rng: np.random.Generator) -> Floats:
    """Returns the paths, as [sequence, time, variable]. One that ends, is illegal or leaves the support stays put."""
    count = len(sequences)
    states, going = model.states(np.tile(observation, (count, 1))), np.ones(count, bool)
    passed = [states.observations]
    for action in sequences.T:
        going &= model.legal(states)[np.arange(count), action]
        states, _, termination, is_outside = model.step(states, action, rng.random(count))
        passed.append(np.where(going[:, None], states.observations, passed[-1]))
        going &= ~is_outside & (rng.random(count) >= termination)
    return np.stack(passed[1:], axis=1)
