"""Ridge regression on a stream of batches, in which older ones fade.

    w = (G + penalty × A⁻²)⁻¹ b,   G ← m G + (1 - m) Φᵀ Φ,   b ← m b + (1 - m) Φᵀ y

m is the memory and A the prior's amplitudes. The steps of a rollout are too alike for leaving one out to tell anything.
So each new batch tests the fit to those before it, and the penalty moves toward what would have predicted it best.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from qrl.core.arrays import Floats, Singles

_TRIED = np.array([1.0, 0.25, 4.0])  # times the penalty
_LEAST, _GREATEST = 1e-7, 10.0


class FadingFit:
    """A batch is given as Φᵀ Φ and Φᵀ y, each divided by its rows."""

    def __init__(self, gram: Floats, moments: Floats, amplitude: Floats, memory: float, penalty: float) -> None:
        self._gram, self._moments, self._memory, self._prior = gram, moments, memory, np.diag(amplitude**-2)
        self.penalty, self.weights = penalty, self._solved(penalty)

    def add(self, gram: Floats, moments: Floats) -> None:
        def error(penalty: float) -> float:
            weights = self.weights if penalty == self.penalty else self._solved(penalty)
            return float((weights * (gram @ weights - 2 * moments)).sum())

        self.penalty = min(np.clip(self.penalty * _TRIED, _LEAST, _GREATEST).tolist(), key=error)
        self._gram = self._memory * self._gram + (1 - self._memory) * gram
        self._moments = self._memory * self._moments + (1 - self._memory) * moments
        self.weights = self._solved(self.penalty)

    def _solved(self, penalty: float) -> Singles:
        factor = cho_factor((self._gram + penalty * self._prior).T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, self._moments, check_finite=False).astype(np.float32)
