"""Random Fourier features (Rahimi and Recht, 2007), on which a linear fit is close to a Gaussian process.

    φ(x) = [amplitude × cos 2π(Ω z + phase), z, 1],   z = (x - mean) / deviation

The frequencies span many scales, with less amplitude at the finer ones, and each feature looks at only some of
the variables. So one basis suits both simple and intricate functions, and has no width to tune.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.ridge import deviations
from qrl.agents.saving import stored
from qrl.core.arrays import Floats, Singles
from qrl.core.compiled import vectorised

# cos 2πt for |t| ≤ 1/2, in powers of t². A call to cos would keep the loop from running on vectors.
_C0, _C1, _C2, _C3, _C4, _C5 = map(np.float32, [0.9999992, -19.73898, 64.92864, -85.27141, 58.78939, -21.06914])


@stored("mean deviation frequency phase amplitude")
class Basis(NamedTuple):
    mean: Floats
    deviation: Floats
    frequency: Singles  # indexed [variable, feature]
    phase: Singles
    amplitude: Singles

    @classmethod
    def drawn(cls, observations: Floats, count: int, finest: float, rng: np.random.Generator) -> "Basis":
        """`finest` is the shortest scale, in deviations of the observations."""
        variables = observations.shape[1]
        used = rng.random((variables, count)) < rng.uniform(0.3, 1, count)
        used[rng.integers(variables, size=count), np.arange(count)] = True
        direction = rng.standard_normal((variables, count)) * used
        size = rng.uniform(0.15, 1, count) ** 2 / finest
        frequency = direction / np.linalg.norm(direction, axis=0) * size / (2 * np.pi)
        parts = frequency, rng.random(count), 1 / (1 + size)
        return cls(observations.mean(axis=0), deviations(observations), *(part.astype(np.float32) for part in parts))

    @property
    def size(self) -> int:
        return len(self.phase) + len(self.mean) + 1


@vectorised
def fill_features(basis: Basis, observation: Floats, features: Singles) -> None:
    count = len(basis.phase)
    for feature in range(count):
        features[feature] = basis.phase[feature]
    for variable in range(len(observation)):
        z = np.float32((observation[variable] - basis.mean[variable]) / basis.deviation[variable])
        features[count + variable] = z
        for feature in range(count):
            features[feature] += z * basis.frequency[variable, feature]
    for feature in range(count):
        turn = features[feature] - np.floor(features[feature] + np.float32(0.5))
        t = turn * turn
        features[feature] = basis.amplitude[feature] * (_C0 + t * (_C1 + t * (_C2 + t * (_C3 + t * (_C4 + t * _C5)))))
    features[count + len(observation)] = 1


@vectorised
def dot(weights: Singles, features: Singles) -> float:
    total = np.float32(0)
    for feature in range(len(weights)):
        total += weights[feature] * features[feature]
    return float(total)


def features_of(basis: Basis, observations: Floats) -> Singles:
    features = np.empty((len(observations), basis.size), np.float32)
    _fill_rows(basis, observations, features)
    return features


@vectorised
def _fill_rows(basis: Basis, observations: Floats, features: Singles) -> None:
    for row in range(len(observations)):
        fill_features(basis, observations[row], features[row])
