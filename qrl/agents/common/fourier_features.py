"""Random Fourier features (Rahimi and Recht, 2007), on which a linear fit is close to a Gaussian process.

    φ(x) = [1, z, cos 2π(Ω z + phase)],   z = (x - mean) / deviation

The frequencies span many scales, and each feature looks at only some of the variables. A fit's prior gives the finer
ones less amplitude. So one basis suits both simple and intricate functions, and has no width to tune.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.ridge import deviations
from qrl.agents.saving import stored
from qrl.core.arrays import Floats, Singles
from qrl.core.compiled import vectorised

# cos 2πt for |t| ≤ 1/2, in powers of t². A call to cos would keep the loop from running on vectors.
_C0, _C1, _C2, _C3, _C4, _C5 = map(np.float32, [0.9999992, -19.73898, 64.92864, -85.27141, 58.78939, -21.06914])


@stored("mean deviation frequency phase")
class Basis(NamedTuple):
    mean: Floats
    deviation: Floats
    frequency: Singles  # indexed [variable, wave], the lowest first
    phase: Singles

    @classmethod
    def drawn(cls, observations: Floats, waves: int, finest: float, rng: np.random.Generator) -> "Basis":
        """`finest` is the shortest scale, in deviations of the observations."""
        variables = observations.shape[1]
        used = rng.random((variables, waves)) < rng.uniform(0.3, 1, waves)
        used[rng.integers(variables, size=waves), np.arange(waves)] = True
        direction = rng.standard_normal((variables, waves)) * used
        size = rng.uniform(0.15, 1, waves) ** 2 / finest
        frequency, phase = direction / np.linalg.norm(direction, axis=0) * size / (2 * np.pi), rng.random(waves)
        ordered = (np.ascontiguousarray(part[..., size.argsort()], np.float32) for part in (frequency, phase))
        return cls(observations.mean(axis=0), deviations(observations), *ordered)

    @property
    def amplitude(self) -> Floats:
        """The prior's standard deviation of each feature's weight."""
        return np.append(np.ones(1 + len(self.mean)), 1 / (1 + 2 * np.pi * np.linalg.norm(self.frequency, axis=0)))

    def scaled(self, observations: Floats) -> Singles:
        return ((observations - self.mean) / self.deviation).astype(np.float32, order="C")

    def features(self, observations: Floats) -> Singles:
        features = np.empty((len(observations), 1 + len(self.mean) + len(self.phase)), np.float32)
        _fill(self.scaled(observations), self.frequency, self.phase, features)
        return features


@vectorised
def _fill(scaled: Singles, frequency: Singles, phase: Singles, features: Singles) -> None:
    variables, half = len(frequency), np.float32(0.5)
    for row in range(len(scaled)):
        features[row, 0], waves = 1, features[row, 1 + variables :]
        for wave in range(len(waves)):
            waves[wave] = phase[wave]
        for variable in range(variables):
            features[row, 1 + variable] = z = scaled[row, variable]
            for wave in range(len(waves)):
                waves[wave] += z * frequency[variable, wave]
        for wave in range(len(waves)):
            turn = waves[wave] - np.floor(waves[wave] + half)
            t = turn * turn
            waves[wave] = _C0 + t * (_C1 + t * (_C2 + t * (_C3 + t * (_C4 + t * _C5))))
