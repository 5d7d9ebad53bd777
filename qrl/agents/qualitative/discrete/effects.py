"""What an action does to discrete variables, pooled over the states where it does the same.

An *effect* on a variable is "add c" or "set to c". A pruned decision tree predicts each variable's effect from the
state, the action, and what has happened to the variables before it:

    P(x' | x, a) = Π_j P(effect on j | x, a, x'_1 … x'_j-1)

So a leaf merges the states with the same effect. One more tree predicts termination. These are relocatable action
models (Leffler, Littman and Edmunds, 2007), learned by trees as in TEXPLORE (Hester and Stone, 2013).
"""

import warnings
from typing import Any, NamedTuple

import numpy as np

from qrl.agents.common.observations import keys_of
from qrl.agents.common.transitions import Transitions
from qrl.agents.qualitative.discrete.constants import CONSTANTS
from qrl.core.arrays import Bools, Floats, Ints, totals

_RARE = 1e30  # the amount of the one effect that stands for all rare ones


class Predicted(NamedTuple):
    """Each array has an entry for each likely outcome."""

    pair: Ints  # actions × the observation's number + the action
    after: Floats
    ends: Bools
    probability: Floats
    steps: Floats  # that the prediction rests on

    def mean_changes(self, observations: Floats, actions: int) -> Floats:
        """The result is indexed [observation, action, variable]."""
        changes, listed = (
            np.zeros((len(observations) * actions, observations.shape[1])),
            totals(self.pair, self.probability),
        )
        share = self.probability / listed[self.pair]
        np.add.at(changes, self.pair, share[:, None] * (self.after - observations[self.pair // actions]))
        return changes.reshape(len(observations), actions, -1)


class _Factor(NamedTuple):
    tree: Any
    kept: Floats  # for each effect: 1 to add, 0 to set
    amount: Floats


class Effects:
    def __init__(self, seen: Transitions, times: Floats, actions: int) -> None:
        """Fits the trees to distinct outcomes, and how often each was seen."""
        from sklearn.tree import DecisionTreeRegressor

        self.actions = actions
        self.factors = [self._fit(seen, times, variable) for variable in range(seen.before.shape[1])]
        inputs = self._inputs(seen.before, seen.action, seen.after)
        self.termination = _fitted(DecisionTreeRegressor(random_state=0), inputs, seen.terminated, times)

    def predict(self, observations: Floats) -> Predicted:
        pair = np.arange(len(observations) * self.actions)
        after, probability, steps = np.zeros((len(pair), 0)), np.ones(len(pair)), np.full(len(pair), np.inf)
        for variable, (tree, kept, amount) in enumerate(self.factors):
            before = observations[pair // self.actions]
            leaf = tree.apply(self._inputs(before, pair % self.actions, after))
            chances = probability[:, None] * tree.value[leaf, 0]
            row, effect = np.nonzero((chances > CONSTANTS.least_probability) & (amount != _RARE))
            after = np.column_stack([after[row], kept[effect] * before[row, variable] + amount[effect]])
            pair, probability = pair[row], chances[row, effect]
            steps = np.minimum(steps, tree.weighted_n_node_samples[leaf])[row]
        inputs = self._inputs(observations[pair // self.actions], pair % self.actions, after)
        return Predicted(pair, after, self.termination.predict(inputs)[:, 0] > 0.5, probability, steps)

    def _fit(self, seen: Transitions, times: Floats, variable: int) -> _Factor:
        from sklearn.tree import DecisionTreeClassifier

        after = seen.after[:, variable]
        change = after - seen.before[:, variable]
        moved = change != 0
        adds, sets = (_alike(np.column_stack([seen.action, moved, amount]))[2] for amount in (change, after))
        setting = moved & (sets > CONSTANTS.setting * adds)
        effects = np.column_stack([~setting, np.where(setting, after, change)])
        first, _, alike = _alike(effects)
        effects[alike <= np.sort(alike[first])[: -CONSTANTS.most_effects].max(initial=0)] = 0, _RARE
        first, label, _ = _alike(effects)

        steps = times.sum()
        pruning = CONSTANTS.pruning * np.log2(steps + 1) / steps
        tree = DecisionTreeClassifier(criterion="entropy", ccp_alpha=pruning, random_state=0)
        inputs = self._inputs(seen.before, seen.action, seen.after[:, :variable])
        return _Factor(_fitted(tree, inputs, label, times), *effects[first].T)

    def _inputs(self, before: Floats, action: Ints, after: Floats) -> Floats:
        columns = after, after - before[:, : after.shape[1]], before, np.eye(self.actions)[action]
        return np.concatenate(columns, axis=1, dtype=np.float32)


def _fitted(tree: Any, inputs: Floats, targets: Ints | Bools, times: Floats) -> Any:
    """On trees this small, scikit-learn's checks would take longer than the fit."""
    from sklearn import config_context

    many_classes = warnings.catch_warnings(action="ignore", category=UserWarning)
    with many_classes, config_context(skip_parameter_validation=True):
        return tree.fit(inputs, targets, times, check_input=False).tree_


def _alike(rows: Floats) -> tuple[Ints, Ints, Ints]:
    """Returns the first row of each kind, and each row's kind and how many are of it."""
    _, first, kind, size = np.unique(keys_of(rows), return_index=True, return_inverse=True, return_counts=True)
    return first, kind, size[kind]
