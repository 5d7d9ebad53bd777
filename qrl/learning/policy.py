"""The greedy policy."""

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.compiled import kernel


@kernel
def greedy_policy(q: Floats, first_pair: Ints) -> Floats:
    """Each state's probability split evenly over its best pairs. NaN where a value is NaN."""
    policy = np.empty(len(q))
    for state in range(len(first_pair) - 1):
        pairs, best, ties = range(first_pair[state], first_pair[state + 1]), -np.inf, 0.0
        for pair in pairs:
            best = np.maximum(best, q[pair])
        for pair in pairs:
            ties += q[pair] == best
        for pair in pairs:
            policy[pair] = (q[pair] == best) / ties
    return policy
