"""Quadratic equations that every observation satisfies, such as cos² + sin² = 1.

A model knows nothing off the surface that they define, and its small errors would soon carry a rollout there. So
each prediction is put back by Newton steps for each equation c(z) = [z, 1]ᵀ C [z, 1] = 0:

    z ← z - c(z) ∇c(z) / |∇c(z)|²

The equations are the null space of the products of the variables (approximate vanishing ideals; Heldt et al., 2009).
"""

import numpy as np
from scipy.linalg import eigh

from qrl.core.arrays import Floats
from qrl.core.compiled import inline

_ZERO = 1e-5  # above the rounding of single precision
_PASSES = 2


def fit_constraints(scaled: Floats) -> Floats:
    """Returns each C, for standardised observations, unless they are so few that some would hold by chance."""
    lifted = np.column_stack([scaled, np.ones(len(scaled))])
    varying = np.append(np.ptp(scaled, axis=0) > 0, True)
    rows, columns = np.nonzero(np.triu(np.outer(varying, varying)))
    products = lifted[:, rows] * lifted[:, columns]
    spectrum, axes = np.linalg.eigh(products.T @ products / len(products))
    null = axes.T[spectrum < _ZERO**2]
    null = null if len(null) < scaled.shape[1] and len(scaled) > 5 * len(rows) else null[:0]
    halves = np.zeros((len(null), len(varying), len(varying)))
    halves[:, rows, columns] = null / 2
    return _separated(halves + halves.transpose(0, 2, 1), lifted) if len(null) else halves


def _separated(forms: Floats, lifted: Floats) -> Floats:
    """Combines them so that their gradients are at right angles on average, and no step undoes another."""
    terms = forms[:, :-1].reshape(len(forms), -1)
    slopes = (forms[:, :-1] @ lifted.T).reshape(len(forms), -1)
    return np.ascontiguousarray(np.tensordot(eigh(slopes @ slopes.T, terms @ terms.T)[1].T, forms, 1))


@inline
def project(constraints: Floats, scaled: Floats, slope: Floats) -> None:
    """Moves `scaled` in place. `slope` is only room to work in."""
    last = len(scaled)
    for turn in range(_PASSES * len(constraints)):
        form = constraints[turn % len(constraints)]
        value, steepness = form[last, last], 1e-9
        for row in range(last):
            slope[row] = form[row, last]
            for column in range(last):
                slope[row] += form[row, column] * scaled[column]
            value += scaled[row] * (slope[row] + form[row, last])
            steepness += slope[row] ** 2
        for row in range(last):
            scaled[row] -= value * slope[row] / (2 * steepness)
