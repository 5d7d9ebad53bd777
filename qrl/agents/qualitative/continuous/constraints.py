"""What every observation so far has kept to: walls, whole numbers, and equations such as cos² + sin² = 1.

A model knows nothing off the surface that such equations define, and its small errors would soon carry a rollout
there. So each prediction is put back by Newton steps for each equation c(z) = [z, 1]ᵀ C [z, 1] = 0:

    z ← z - c(z) ∇c(z) / |∇c(z)|²

The equations are the null space of the products of the variables (approximate vanishing ideals; Heldt et al., 2009).
"""

import numpy as np
from scipy.linalg import eigh

from qrl.agents.common.fourier_features import Basis
from qrl.agents.common.transitions import Transitions
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.core.arrays import Bools, Floats

_ZERO = 1e-5  # above the rounding of single precision
_PASSES = 2
_MOST_PRODUCTS = 600  # of two variables; finding the equations costs their cube
_WALL_HITS = 3  # of a variable's extreme, before it is taken for a wall


class Constraints:
    def __init__(self, steps: Transitions, basis: Basis, is_clock: Bools) -> None:
        seen, self._basis = np.vstack([steps.before, steps.after]), basis
        extremes, outward = np.array([seen.min(axis=0), seen.max(axis=0)]), np.array([[-1], [1]])
        # A clock soon passes all that was seen. It stops there, as it must not take every plan out of the support.
        is_wall = ((steps.after == extremes[:, None]).sum(axis=1) >= _WALL_HITS) | is_clock
        self._walls = np.where(is_wall, extremes, outward * np.inf)
        self._support = extremes + outward * (CONSTANTS.margin * np.ptp(seen, axis=0) + 1e-6 * basis.deviation)
        self._is_whole = (seen == seen.round()).all(axis=0)
        self._equations = fit_equations((seen - basis.mean) / basis.deviation)

    def kept(self, predicted: Floats) -> tuple[Floats, Bools]:
        """Also returns which predictions lie outside the model's support. Those are put back at its edge."""
        if len(self._equations):
            scaled = projected(self._equations, (predicted - self._basis.mean) / self._basis.deviation)
            predicted = self._basis.mean + self._basis.deviation * scaled
        predicted = np.where(self._is_whole, predicted.round(), predicted).clip(*self._walls)
        inside = predicted.clip(*self._support)
        return inside, np.asarray((inside != predicted).any(axis=1))


def fit_equations(scaled: Floats) -> Floats:
    """Returns each C, for standardised observations, unless they are so few that some would hold by chance."""
    lifted = np.column_stack([scaled, np.ones(len(scaled))])
    varying = np.append(np.ptp(scaled, axis=0) > 0, True)
    rows, columns = np.nonzero(np.triu(np.outer(varying, varying)))
    if len(rows) > min(len(scaled) / 5, _MOST_PRODUCTS):
        return np.zeros((0, len(varying), len(varying)))
    products = lifted[:, rows] * lifted[:, columns]
    spectrum, axes = np.linalg.eigh(products.T @ products / len(products))
    null = axes.T[spectrum < _ZERO**2]
    null = null if len(null) < scaled.shape[1] else null[:0]
    halves = np.zeros((len(null), len(varying), len(varying)))
    halves[:, rows, columns] = null / 2
    return _separated(halves + halves.transpose(0, 2, 1), lifted) if len(null) else halves


def _separated(forms: Floats, lifted: Floats) -> Floats:
    """Combines them so that their gradients are at right angles on average, and no step undoes another."""
    terms = forms[:, :-1].reshape(len(forms), -1)
    slopes = (forms[:, :-1] @ lifted.T).reshape(len(forms), -1)
    return np.ascontiguousarray(np.tensordot(eigh(slopes @ slopes.T, terms @ terms.T)[1].T, forms, 1))


def projected(equations: Floats, scaled: Floats) -> Floats:
    for form in [*equations] * _PASSES:
        half = scaled @ form[:-1] + form[-1]  # of the gradient, and in the last column what the constant adds to c
        slope = half[:, :-1]
        value = np.vecdot(scaled, slope) + half[:, -1]
        scaled = scaled - slope * (value / (2 * np.vecdot(slope, slope) + 1e-9))[:, None]
    return scaled
