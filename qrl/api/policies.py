"""A policy in any form that the other calls return, as probabilities over a task's pairs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from qrl.agents.common.matching import numbers_by_name
from qrl.api.advice import Recommendation
from qrl.core.arrays import Floats, mask, totals
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.spreadsheet import unprotect
from qrl.planning.optimum import NamedActions, Optimum


def probabilities(task: MDP, policy: Any) -> Floats:
    graph, table = task.graph, _as_table(policy)
    weights = _by_position(task, policy) if table is None else _by_name(task, table)
    if task.logged is not None:  # where the log stops, there is nothing to choose
        weights = np.where(task.logged.unlogged[graph.state_of_pair], 1.0, weights)
    total = totals(graph.state_of_pair, weights, task.states)
    if (stuck := ~((total > 0) & (total < np.inf)) & ~graph.terminal | graph.any_pair(weights < 0)).any():
        raise InputError(f"policy: it does not choose among the legal actions of state {task.first_name(stuck)!r}")
    return weights / total[graph.state_of_pair]


def _as_table(policy: Any) -> pd.DataFrame | None:
    """Returns a table with the columns state, action and probability, if the policy knows the names."""
    policy = policy.policy if isinstance(policy, Optimum | Recommendation) else policy
    if isinstance(policy, NamedActions) and policy.mdp and policy.shape == (policy.mdp.states,):
        names, actions = policy.mdp.state_names, dict(enumerate(policy.mdp.action_names))
        chosen = zip(names, policy.tolist(), strict=True)
        policy = {name: actions.get(action, action) for name, action in chosen if action != -1}
    elif isinstance(policy, pd.Series) and is_numeric_dtype(policy) and isinstance(policy.index, pd.RangeIndex):
        return None
    if isinstance(policy, Mapping | pd.Series):
        return pd.DataFrame(list(policy.items()), columns=["state", "action"]).assign(probability=1.0)
    if not isinstance(policy, pd.DataFrame):
        return None
    if {"state", "action"} <= set(policy):
        return policy if "probability" in policy else policy.assign(probability=1.0)
    if isinstance(policy.index, pd.RangeIndex) and isinstance(policy.columns, pd.RangeIndex):
        return None
    return policy.stack().rename_axis(["state", "action"]).rename("probability").reset_index()


def _by_name(task: MDP, table: pd.DataFrame) -> Floats:
    """States that the task lacks are passed over. All of its own must be there."""
    graph, weight = task.graph, pd.to_numeric(table["probability"], errors="coerce").to_numpy(float)
    states, actions = ([unprotect(str(name)) for name in table[key]] for key in ("state", "action"))
    state = numbers_by_name(states, task.state_names).astype(int)
    choosing = ~graph.terminal if task.logged is None else ~graph.terminal & ~task.logged.unlogged
    if (missing := ~mask(state[state >= 0], task.states) & choosing).any():
        raise InputError(f"policy: it has no state {task.first_name(missing)!r}; is it from another task?")
    pair = graph.pair_of(state, numbers_by_name(actions, task.action_names))
    if (illegal := (state >= 0) & choosing[state] & (pair < 0) & (weight != 0)).any():
        row = illegal.argmax()
        raise InputError(f"policy: {actions[row]!r} is not among the legal actions of state {states[row]!r}")
    if np.bincount(pair[pair >= 0]).max(initial=0) > 1:
        raise InputError("policy: it lists a state and action twice; keep the rows of one learner")
    return totals(pair[pair >= 0], weight[pair >= 0], graph.pairs)


def _by_position(task: MDP, policy: Any) -> Floats:
    graph, shape = task.graph, (task.states, len(task.action_names))
    given = np.ones(shape) if policy is None else np.asarray(policy)
    if given.dtype.kind not in "biuf":
        raise InputError(f"policy: should be numbers, or a table such as runs.policy(), not {type(policy).__name__}")
    if given.shape == (graph.pairs,) != shape[:1] and given.dtype.kind == "f":  # action values, as from runs.q()
        return graph.greedy(given).astype(float)
    if given.shape not in (shape, shape[:1]):
        raise InputError(f"policy: its shape should be {shape[:1]} or {shape}, not {given.shape}")
    weights = (
        given[graph.state_of_pair, graph.action] if given.ndim == 2 else given[graph.state_of_pair] == graph.action
    )
    return weights.astype(float)
