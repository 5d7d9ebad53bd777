"""Exploring by random shooting: of many sequences of actions, the one that the model takes furthest from all data.

Distance in standard deviations drives it outward, which finds a goal at the rim. Where there is no rim it would go
on for ever, so it takes turns with distance in quantiles. By that measure nothing lies beyond the extremes so far,
and it fills the gaps within them.
"""

import numpy as np
from scipy.spatial import KDTree

from qrl.agents.common.fourier_features import fill_features
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.model import Model, is_legal
from qrl.agents.qualitative.continuous.rollouts import Values, new_scratch, noisy_step
from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import kernel
from qrl.simulation.rng import new_rng_state, uniform


def furthest_actions(
    model: Model, values: Values, observation: Floats, seen: Floats, last: Ints, outward: bool, rng: np.random.Generator
) -> Ints:
    """`last` is what remains of the last choice. Half of the candidates begin as it does."""
    count, reach = CONSTANTS.candidates, CONSTANTS.reach
    # Each candidate holds its actions for a time of its own, as small pushes must add up.
    switches = rng.random((count, reach)) < reach ** -rng.random((count, 1))
    sequences = np.take_along_axis(rng.integers(len(model.weights), size=(count, reach + 1)), switches.cumsum(1), 1)
    for row, kept in enumerate([len(last), *rng.integers(len(last) + 1, size=count // 2)]):
        sequences[row, :kept] = last[:kept]

    passed = _follow(model, values, observation, sequences, new_rng_state(rng))[
        :, CONSTANTS.stride - 1 :: CONSTANTS.stride
    ]
    seen, passed = (part / model.basis.deviation if outward else _quantiles(part, seen) for part in (seen, passed))
    distance = KDTree(seen, balanced_tree=False).query(passed, eps=0.5)[0]
    return sequences[distance.sum(axis=1).argmax()]


def _quantiles(observations: Floats, seen: Floats) -> Floats:
    columns = [np.searchsorted(np.sort(column), observations[..., variable]) for variable, column in enumerate(seen.T)]
    return np.stack(columns, axis=-1) / len(seen)


@kernel
def _follow(model: Model, values: Values, observation: Floats, sequences: Ints, rng_state: Ints) -> Floats:
    """Returns the paths, as [sequence, time, variable]. One that ends, is illegal or leaves the support stays put."""
    scratch = new_scratch(model, values)
    passed = np.empty((*sequences.shape, len(observation)))
    for row in range(len(sequences)):
        at, going = observation, True
        for time in range(sequences.shape[1]):
            if going:
                fill_features(model.basis, at, scratch.features)
                _, termination, in_support = noisy_step(model, at, sequences[row, time], scratch, rng_state)
                going = in_support and uniform(rng_state) >= termination
                if not is_legal(model, scratch.inputs, sequences[row, time]):
                    going = False
                    for variable in range(len(at)):
                        scratch.after[variable] = at[variable]
            passed[row, time] = scratch.after
            at = passed[row, time]
    return passed
