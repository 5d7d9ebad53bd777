"""Looking one step ahead in the model, and following that policy there.

    Q(x, a) = r + discount × (1 - chance of an ending) × V(x'),   V(x) = w · φ(x)
    G_t = r_t + discount × (1 - chance of an ending) × [(1 - λ) max_a Q(x_t+1, a) + λ G_t+1]

G is the λ-return (Sutton and Barto, 2018, chapter 12). A rollout that leaves where the model is believed
gets the worst possible value.
"""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Floats, Ints, Singles
from qrl.compiled import inline, kernel
from qrl.learning.continuous.forest import leaf
from qrl.learning.continuous.model import Model, arrive, is_legal, move
from qrl.learning.fourier_features import Basis, dot, fill_features
from qrl.learning.saved_state import stored
from qrl.simulation.rng import below, uniform


@stored("basis weights discount worst best")
class Values(NamedTuple):
    basis: Basis
    weights: Singles
    discount: float
    worst: float
    best: float


class Rollouts(NamedTuple):
    points: Floats  # that were passed
    returns: Floats  # G of each
    earned: Floats  # each rollout's discounted sum of rewards


class Scratch(NamedTuple):
    features: Singles
    value_features: Singles
    inputs: Floats
    after: Floats
    q: Floats


@kernel
def new_scratch(model: Model, values: Values) -> Scratch:
    actions, variables, width = model.weights.shape
    features = np.empty(width, np.float32), np.empty(len(values.weights), np.float32)
    return Scratch(features[0], features[1], np.empty(2 * variables + actions), np.empty(variables), np.empty(actions))


@kernel
def action_values(model: Model, values: Values, points: Floats) -> Floats:
    """Indexed [point, action]."""
    scratch, q = new_scratch(model, values), np.empty((len(points), len(model.weights)))
    for row in range(len(points)):
        _look_ahead(model, values, points[row], scratch)
        q[row] = scratch.q
    return q


@kernel
def roll_out(model: Model, values: Values, starts: Floats, length: int, trace: float, rng_state: Ints) -> Rollouts:
    scratch, size = new_scratch(model, values), 0
    points, returns = np.empty((len(starts) * length + 1, starts.shape[1])), np.empty(len(starts) * length)
    earned, rewards, going, best = np.zeros(len(starts)), np.empty(length), np.empty(length), np.empty(length + 1)
    for start in range(len(starts)):
        first, weight = size, 1.0
        points[size] = starts[start]
        action = _look_ahead(model, values, points[size], scratch)
        for time in range(length):
            rewards[time], ending, believed = noisy_step(model, points[size], action, scratch, rng_state)
            going[time], size = values.discount * (1 - ending), size + 1
            points[size] = scratch.after
            earned[start] += weight * (rewards[time] + (0.0 if believed else going[time] * values.worst))
            weight *= values.discount
            action = _look_ahead(model, values, points[size], scratch)
            best[time + 1] = scratch.q[action] if believed else values.worst
            if not believed or uniform(rng_state) < ending:
                break
        onward = best[size - first]
        for time in range(size - first - 1, -1, -1):
            onward = rewards[time] + going[time] * ((1 - trace) * best[time + 1] + trace * onward)
            returns[first + time] = onward
    return Rollouts(points[:size], returns[:size], earned)


@inline
def noisy_step(
    model: Model, point: Floats, action: int, scratch: Scratch, rng_state: Ints
) -> tuple[float, float, bool]:
    """From a point whose features are in the scratch, to the scratch's `after`."""
    move(model, scratch.features, point, action, scratch.inputs, scratch.after)
    draw = below(rng_state, model.noise.draws.shape[1])
    place = leaf(model.noise.scale, 0, scratch.inputs)
    for variable in range(len(point)):
        scratch.after[variable] += model.noise.draws[action, draw, variable] * model.noise.scale.value[place, variable]
    return arrive(model, scratch.inputs, scratch.after)


@inline
def _look_ahead(model: Model, values: Values, point: Floats, scratch: Scratch) -> int:
    """Fills in the point's features and action values, and returns the best of those that it takes for legal."""
    fill_features(model.basis, point, scratch.features)
    best = -1
    for action in range(len(scratch.q)):
        move(model, scratch.features, point, action, scratch.inputs, scratch.after)
        reward, ending, _ = arrive(model, scratch.inputs, scratch.after)
        fill_features(values.basis, scratch.after, scratch.value_features)
        scratch.q[action] = reward + values.discount * (1 - ending) * dot(values.weights, scratch.value_features)
        if (best < 0 or scratch.q[action] > scratch.q[best]) and is_legal(model, scratch.inputs, action):
            best = action
    return best
