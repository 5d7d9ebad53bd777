"""What a regression leaves, by region.

A pruned tree finds the regions in which the errors differ in their mean or in their size. The model then draws the
error of a real step from the same region, as in the residual bootstrap (Efron, 1979). So one mechanism gives a bounce
at a wall, noise that grows with speed, and a demand that comes in whole units.
"""

from typing import Any

import numpy as np

from qrl.agents.common.ridge import deviations
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.core.arrays import Floats, Singles, offsets

_MOST_REGIONS = 48


class Residuals:
    def __init__(self, inputs: Singles, errors: Floats) -> None:
        """`errors` are indexed [step, output]."""
        # Without squashing, the few largest errors would decide all regions.
        squashed = np.arcsinh(errors / (3 * np.median(np.abs(errors), axis=0) + 1e-3 * deviations(errors)))
        self._tree = _pruned_tree(inputs, np.hstack([squashed, np.abs(squashed)]), CONSTANTS.leaf_steps)
        region = self._tree.apply(inputs)
        # In this order, like luck draws like errors in different regions.
        self._errors = errors[np.lexsort([squashed.sum(axis=1), region])]
        self._sizes = np.bincount(region, minlength=self._tree.node_count)
        self._firsts = offsets(self._sizes)

    def draw(self, inputs: Singles, luck: Floats) -> Floats:
        """`luck` has a uniform number from 0 to 1 for each row."""
        region = self._tree.apply(inputs)
        return self._errors.take(self._firsts[region] + (luck * self._sizes[region]).astype(int), axis=0)


class Means:
    """The mean of a number by region, for a reward, whose spread does not matter."""

    def __init__(self, inputs: Singles, values: Floats, least: int) -> None:
        self._tree, self._unit = _pruned_tree(inputs, values[:, None], least), deviations(values[:, None])[0]

    def __call__(self, inputs: Singles) -> Floats:
        return self._unit * self._tree.predict(inputs)[:, 0]


def _pruned_tree(inputs: Singles, targets: Floats, least: int) -> Any:
    """A split must gain more than the best of many would by chance, as by the Bayesian information criterion."""
    from sklearn.tree import DecisionTreeRegressor

    steps, outputs = targets.shape
    gain = (1 + 2 * np.log(steps) / outputs) / steps
    tree = DecisionTreeRegressor(
        min_samples_leaf=least, max_leaf_nodes=_MOST_REGIONS, min_impurity_decrease=gain, random_state=0
    )
    return tree.fit(inputs, targets / deviations(targets)).tree_
