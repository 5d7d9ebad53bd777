"""Looking one step ahead in the model, and following that policy there.

    Q(x, a) = r + discount × (1 - chance of termination) × V(x'),   V(x) = w · φ(x)
    G_t = r_t + discount × (1 - chance of termination) × [(1 - λ) max_a Q(x_t+1, a) + λ G_t+1]

G is the λ-return (Sutton and Barto, 2018, chapter 12). A rollout that leaves the model's support
gets the worst possible value.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.fourier_features import Basis, dot, fill_features
from qrl.agents.qualitative.continuous.forest import leaf
from qrl.agents.qualitative.continuous.model import Model, arrive, is_legal, move, smooth_reward
from qrl.agents.saving import stored
from qrl.core.arrays import Floats, Ints, Singles
from qrl.core.compiled import inline, kernel
from qrl.simulation.rng import below, uniform


@stored("basis weights discount worst best")
class Values(NamedTuple):
    basis: Basis
    weights: Singles
    discount: float
    worst: float
    best: float


class Rollouts(NamedTuple):
    observations: Floats  # that were passed
    returns: Floats  # G of each
    earned: Floats  # each rollout's discounted sum of rewards


class Scratch(NamedTuple):
    features: Singles
    after_features: Singles
    value_features: Singles
    inputs: Floats
    after: Floats
    q: Floats


@kernel
def new_scratch(model: Model, values: Values) -> Scratch:
    actions, variables, width = model.weights.shape
    features, inputs = np.empty((2, width), np.float32), np.empty(2 * variables + model.codes.shape[1])
    value_features = np.empty(len(values.weights), np.float32)
    return Scratch(features[0], features[1], value_features, inputs, np.empty(variables), np.empty(actions))


@kernel
def action_values(model: Model, values: Values, observations: Floats) -> Floats:
    """The result is indexed [observation, action]."""
    scratch, q = new_scratch(model, values), np.empty((len(observations), len(model.weights)))
    for row in range(len(observations)):
        _look_ahead(model, values, observations[row], scratch)
        q[row] = scratch.q
    return q


@kernel
def roll_out(model: Model, values: Values, starts: Floats, length: int, lambda_: float, rng_state: Ints) -> Rollouts:
    scratch, size = new_scratch(model, values), 0
    observations, returns = np.empty((len(starts) * length + 1, starts.shape[1])), np.empty(len(starts) * length)
    earned, rewards, going, best = np.zeros(len(starts)), np.empty(length), np.empty(length), np.empty(length + 1)
    for start in range(len(starts)):
        first, weight = size, 1.0
        observations[size] = starts[start]
        action = _look_ahead(model, values, observations[size], scratch)
        for time in range(length):
            rewards[time], termination, in_support = noisy_step(model, observations[size], action, scratch, rng_state)
            going[time], size = values.discount * (1 - termination), size + 1
            observations[size] = scratch.after
            earned[start] += weight * (rewards[time] + (0.0 if in_support else going[time] * values.worst))
            weight *= values.discount
            action = _look_ahead(model, values, observations[size], scratch)
            best[time + 1] = scratch.q[action] if in_support else values.worst
            if not in_support or uniform(rng_state) < termination:
                break
        onward = best[size - first]
        for time in range(size - first - 1, -1, -1):
            onward = rewards[time] + going[time] * ((1 - lambda_) * best[time + 1] + lambda_ * onward)
            returns[first + time] = onward
    return Rollouts(observations[:size], returns[:size], earned)


@inline
def noisy_step(
    model: Model, observation: Floats, action: int, scratch: Scratch, rng_state: Ints
) -> tuple[float, float, bool]:
    """Steps from an observation whose features are in the scratch, to the scratch's `after`."""
    move(model, scratch.features, observation, action, scratch.inputs, scratch.after)
    draw = below(rng_state, model.noise.draws.shape[1])
    place = leaf(model.noise.scale, 0, scratch.inputs)
    for variable in range(len(observation)):
        scratch.after[variable] += model.noise.draws[action, draw, variable] * model.noise.scale.value[place, variable]
    return _arrive(model, action, scratch)


@inline
def _arrive(model: Model, action: int, scratch: Scratch) -> tuple[float, float, bool]:
    reward, termination, in_support = arrive(model, scratch.inputs, scratch.after)
    smooth = smooth_reward(model, scratch.features, action, scratch.after, scratch.after_features)
    return reward + (1 - termination) * smooth, termination, in_support


@inline
def _look_ahead(model: Model, values: Values, observation: Floats, scratch: Scratch) -> int:
    """Fills in the observation's features and action values, and returns the best of those that it takes for legal."""
    fill_features(model.basis, observation, scratch.features)
    best = -1
    for action in range(len(scratch.q)):
        move(model, scratch.features, observation, action, scratch.inputs, scratch.after)
        reward, termination, _ = _arrive(model, action, scratch)
        fill_features(values.basis, scratch.after, scratch.value_features)
        scratch.q[action] = reward + values.discount * (1 - termination) * dot(values.weights, scratch.value_features)
        if (best < 0 or scratch.q[action] > scratch.q[best]) and is_legal(model, scratch.inputs, action):
            best = action
    return best
