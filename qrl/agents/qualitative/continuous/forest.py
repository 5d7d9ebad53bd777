"""scikit-learn's fitted trees as flat arrays, which compiled rollouts can read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from qrl.agents.saving import stored
from qrl.core.arrays import Floats, Ints, offsets
from qrl.core.compiled import inline


@stored("roots feature threshold children value")
class Forest(NamedTuple):
    roots: Ints
    feature: Ints  # of each node; negative at a leaf
    threshold: Floats
    children: Ints  # indexed [node, whether the feature is above the threshold]
    value: Floats  # indexed [node, output]

    @classmethod
    def of(cls, regressors: Sequence[Any]) -> "Forest":
        trees = [regressor.tree_ for regressor in regressors]
        roots = offsets(np.array([tree.node_count for tree in trees]))[:-1]
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        children += np.repeat(roots, [tree.node_count for tree in trees])[:, None]
        feature = np.concatenate([tree.feature for tree in trees])
        threshold = np.concatenate([tree.threshold for tree in trees])
        return cls(roots, feature, threshold, children, np.vstack([tree.value[:, :, 0] for tree in trees]))


@inline
def leaf(forest: Forest, root: int, inputs: Floats) -> int:
    node = np.int64(root)
    while forest.feature[node] >= 0:
        node = forest.children[node, int(inputs[forest.feature[node]] > forest.threshold[node])]
    return int(node)


@inline
def predict(forest: Forest, inputs: Floats) -> float:
    total = 0.0
    for root in forest.roots:
        total += forest.value[leaf(forest, root, inputs), 0]
    return total / len(forest.roots)
