"""A function of the state and the action, pooled over the actions.

    f(x, a) = (W + Σ_j u_j W_j + W_a) φ(x)

W is what all actions share, W_j what grows with the action's j-th number u_j, and W_a is the rest. So what is learned
of one level of an action carries to the next. The parts are fitted together, as a policy's actions go with its states.
W uses the smoother half of the features, and the other two kinds share as many again.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.fourier_features import Basis
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.core.arrays import Floats, Ints, Singles


class Part(NamedTuple):
    codes: Singles  # by which each action multiplies the features, indexed [action, code]
    amplitude: Floats  # of the features that it uses, which are the first


class Design(NamedTuple):
    parts: list[Part]

    @classmethod
    def of(cls, basis: Basis, numbers: Floats) -> "Design":
        """`numbers` is indexed [action, number], and standardised."""
        amplitude = basis.amplitude[: len(basis.amplitude) // 2] ** 2
        amplitude[: 1 + len(basis.mean)] *= CONSTANTS.linear
        own = np.eye(len(numbers)) * (CONSTANTS.own_effect if numbers.size else 1)
        parts = [Part(np.ones((len(numbers), 1), np.float32), amplitude)]
        for codes in (numbers, own) if numbers.size else (own,):
            parts.append(Part(codes.astype(np.float32), amplitude[: max(len(amplitude) // (2 * codes.shape[1]), 1)]))
        return cls(parts)

    def rows(self, features: Singles, action: Ints) -> Floats:
        """Returns the inputs of a ridge regression, in which every weight has the same prior."""
        products = ((features[:, : len(own)] * own)[:, :, None] * codes[action, None] for codes, own in self.parts)
        return np.hstack([product.reshape(len(action), -1) for product in products])

    def function(self, weights: Floats) -> "Regression":
        """`weights` are those of `rows`, indexed [input, output]."""
        own = np.split(weights, np.cumsum([codes.shape[1] * len(amplitude) for codes, amplitude in self.parts])[:-1])
        return Regression(
            [
                (codes, (part.reshape(len(amplitude), -1) * amplitude[:, None]).astype(np.float32))
                for part, (codes, amplitude) in zip(own, self.parts, strict=True)
            ]
        )


class Regression(NamedTuple):
    parts: list[tuple[Singles, Singles]]  # the codes, and the weights indexed [feature, code and output]

    def __call__(self, features: Singles, action: Ints) -> Floats:
        """The result is indexed [row, output]."""
        total: Floats = np.zeros(())
        for codes, weights in self.parts:
            by_code = (features[:, : len(weights)] @ weights).reshape(len(action), codes.shape[1], -1)
            total = total + np.einsum("rc,rco->ro", codes.take(action, axis=0), by_code)
        return total
