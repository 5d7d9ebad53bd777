"""How good or bad one episode can be: percentiles of its return, and the conditional value at risk."""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats

TAIL = 0.05


class Risk(NamedTuple):
    percentile_5: float
    percentile_50: float
    percentile_95: float
    mean_of_worst_5_percent: float

    @classmethod
    def of(cls, outcomes: Floats, high_is_bad: bool) -> "Risk":
        """Each percentile is an outcome that occurred."""
        worst_first = -np.sort(-outcomes) if high_is_bad else np.sort(outcomes)
        weight = np.clip(TAIL * len(outcomes) - np.arange(len(outcomes)), 0, 1)
        low, middle, high = np.quantile(outcomes, [TAIL, 0.5, 1 - TAIL], method="inverted_cdf").tolist()
        return cls(low, middle, high, float(np.average(worst_first[weight > 0], weights=weight[weight > 0])))
