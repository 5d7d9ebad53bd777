"""Ridge regression, with the penalty that predicts best when each row is left out (Rifkin and Lippert, 2007).

left-out error = (y - ŷ) / (1 - leverage)
"""

import numpy as np

from qrl.core.arrays import Floats

_PENALTIES = 10.0 ** np.arange(-5, 3)  # for features and targets of about unit size


def ridge(features: Floats, targets: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Returns the coefficients, indexed [feature, target], and the left-out errors, indexed [row, target]."""
    spectrum, axes = np.linalg.eigh(_gram(features * np.sqrt(weight)[:, None]))
    rotated = features @ axes
    shrinking = 1 / (np.maximum(spectrum, 0)[:, None] + _PENALTIES)  # indexed [axis, penalty]
    fits = shrinking.T[:, :, None] * (rotated.T @ (weight[:, None] * targets))  # indexed [penalty, axis, target]
    errors = targets - np.tensordot(fits, rotated, (1, 1)).transpose(0, 2, 1)
    leverage = weight[:, None] * (np.square(rotated, out=rotated) @ shrinking)
    errors /= np.maximum(1 - leverage.T[:, :, None], 1e-9)
    best, target = (weight @ errors**2).argmin(axis=0), np.arange(targets.shape[1])
    return axes @ fits[best, :, target].T, errors[best, :, target].T


def deviations(columns: Floats) -> Floats:
    """Returns each column's standard deviation, or 1 if it never changes."""
    return np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)


def _gram(rows: Floats) -> Floats:
    """NumPy sees that this is symmetric, and does half the work."""
    return rows.T @ rows
