"""Policies that list their actions: dicts, tables, arrays, and what qrl's own calls return."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from qrl.core.arrays import Floats, Ints, mask, totals
from qrl.core.errors import InputError, blaming
from qrl.core.mdp import MDP
from qrl.core.words import listed
from qrl.environments.base import Environment
from qrl.environments.live import LiveTask
from qrl.formats.by_state import read_columns
from qrl.formats.cells import value_of
from qrl.formats.listing import ReadOptions
from qrl.formats.registry import sheet_of
from qrl.planning.optimum import NamedActions, Optimum
from qrl.policies.choices import Choices, Numbers, plain, weighed

_OURS = ("state", "action", "probability")
_BESIDE = ("q", "count", "learner")  # the other columns of the report's policies
_TWICE = "policy: it lists a state and action twice; keep the rows of one learner"


def read_lookup(path: Path, variables: list[str]) -> pd.DataFrame:
    """Reads a table with a column action, and either a column state or columns for some of the task's variables."""
    table = read_columns(sheet_of(path, ReadOptions()), "action")
    known = {name.casefold(): name for name in (*_OURS, *_BESIDE, *variables)}
    table = table.rename(columns=lambda title: title if title in variables else known.get(title.casefold(), title))
    if table.columns.has_duplicates:
        raise InputError(f"{path.name}: the column {table.columns[table.columns.duplicated()][0]!r} appears twice")
    if unknown := [title for title in table if title not in (*_OURS, *_BESIDE, *variables)]:
        raise InputError(f"{path.name}: the column {unknown[0]!r} is none of {listed([*_OURS, *variables[:12]])}")
    if (empty := table.drop(columns=[*_BESIDE], errors="ignore") == "").any(axis=None):
        line = empty.any(axis=1).idxmax()
        raise InputError(f"{path.name}, line {line}: the {empty.loc[line].idxmax()} is empty")
    if "probability" in table:
        with blaming(path.name):
            table["probability"] = table["probability"].map(value_of)
        if (odd := pd.to_numeric(table["probability"], errors="coerce").isna()).any():
            raise InputError(f"{path.name}, line {odd.idxmax()}: the probability should be a plain number")
    return table


def looked_up(policy: Any, mdp: MDP, environment: Environment) -> Choices:
    table = _as_table(policy)
    return Choices(_by_position(mdp, policy), {}) if table is None else _by_name(mdp, environment, table)


def live_lookup(policy: Any, task: LiveTask) -> Callable[[Any], Any]:
    """Returns a function from an observation to what the lookup says of it."""
    if task.states.continuous:
        raise InputError("policy: a lookup cannot cover a continuous observation; give a function, an agent or a tree")
    if (table := _as_table(policy)) is None:
        given, actions = np.asarray(policy), task.action_names
        if task.states.sizes[1:] or given.shape not in ((task.states.count,), (task.states.count, len(actions))):
            raise InputError("policy: an array needs a Discrete observation, and an entry for each")
        answers = [dict(zip(actions, own, strict=True)) if given.ndim == 2 else own for own in given.tolist()]
        table = _rows(dict(enumerate(answers, task.states.starts[0])))
    names = ["state"] if "state" in table else _variables_in(table, task.variable_names)
    places = slice(None) if "state" in table else [*map(task.variable_names.index, names)]
    found: dict[tuple[Any, ...], dict[Any, float]] = defaultdict(dict)
    for key, action, weight in zip(table[names].itertuples(False), table["action"], _weights(table), strict=True):
        if plain(action) in (own := found[tuple(number for part in key for number in _numbers(part))]):
            raise InputError(_TWICE)
        own[plain(action)] = weight

    def answer(observation: Any) -> Any:
        if (key := tuple(task.states.variables(observation, "observation")[places].tolist())) not in found:
            raise InputError(f"policy: it has no state {observation!r}; is it from another task?")
        return found[key]

    return answer


def _as_table(policy: Any) -> pd.DataFrame | None:
    """Returns a table with a column action, if the policy knows the names."""
    policy = policy.policy if isinstance(policy, Optimum) else policy
    if isinstance(policy, NamedActions) and policy.mdp and policy.shape == (policy.mdp.states,):
        names, actions = policy.mdp.state_names, dict(enumerate(policy.mdp.action_names))
        chosen = zip(names, policy.tolist(), strict=True)
        policy = {name: actions.get(action, action) for name, action in chosen if action != -1}
    elif isinstance(policy, pd.Series) and is_numeric_dtype(policy) and isinstance(policy.index, pd.RangeIndex):
        return None
    if isinstance(policy, Mapping | pd.Series):
        return _rows(policy)
    if not isinstance(policy, pd.DataFrame):
        return None
    if "action" in policy:
        return policy.reset_index(drop=not any(policy.index.names) or policy.index.name in policy)
    if isinstance(policy.index, pd.RangeIndex) and isinstance(policy.columns, pd.RangeIndex):
        return None
    return policy.stack().rename_axis(["state", "action"]).rename("probability").reset_index()


def _rows(answers: Mapping[Any, Any]) -> pd.DataFrame:
    rows = [(state, *choice) for state, answer in answers.items() for choice in weighed(answer).items()]
    return pd.DataFrame(rows, columns=_OURS, dtype=object)


def _weights(table: pd.DataFrame) -> Floats:
    given = table["probability"] if "probability" in table else np.ones(len(table))
    return np.asarray(pd.to_numeric(given, errors="coerce"), float)


def _numbers(key: Any) -> list[Any]:
    """Returns those in an observation, or in its name such as (3,1)."""
    return [*map(value_of, key.strip("()").split(","))] if isinstance(key, str) else np.ravel(key).tolist()


def _variables_in(table: pd.DataFrame, variables: list[str]) -> list[str]:
    names = [name for name in table if name not in (*_OURS, *_BESIDE) or (name in variables and name not in _OURS)]
    if not names or not {*names} <= {*variables}:
        others = f", or columns from {listed(variables[:12])} and no others" if variables else ""
        raise InputError(f"policy: beside action it needs a column state{others}")
    return names


def _by_name(mdp: MDP, environment: Environment, table: pd.DataFrame) -> Choices:
    """States that the task lacks are passed over."""
    state, row = _named_states(mdp, environment, table) if "state" in table else _described_states(mdp, table)
    actions, given = Numbers(mdp.action_names, partial(environment.actions_as_given, mdp)), table["action"].tolist()
    pair = mdp.graph.pair_of(state, np.array([actions[action] for action in given])[row]) if len(row) else row
    weight, others = _weights(table)[row], defaultdict[int, dict[str, float]](dict)
    if np.bincount(pair[pair >= 0]).max(initial=0) > 1:
        raise InputError(_TWICE)
    if "probability" not in table and (several := np.bincount(state, minlength=1) > 1).any():
        raise InputError(f"policy: it lists state {mdp.first_name(several)!r} twice; to mix actions, add a probability")
    for place in np.flatnonzero((pair < 0) & (weight != 0)).tolist():
        others[int(state[place])][str(given[row[place]])] = weight[place]
    return Choices(totals(pair[pair >= 0], weight[pair >= 0], mdp.graph.pairs), others, mask(state, mdp.states))


def _named_states(mdp: MDP, environment: Environment, table: pd.DataFrame) -> tuple[Ints, Ints]:
    """Returns each state that a row is about, and that row. One that names no time holds at all times."""
    states = Numbers(mdp.state_names, partial(environment.states_as_given, mdp))
    state = np.array([states[name] for name in table["state"].tolist()], int)
    state, row = state[state >= 0], np.flatnonzero(state >= 0)
    layers = np.arange(0, mdp.states if (state < mdp.layer_size).all() else 1, mdp.layer_size)
    return (layers[:, None] + state).ravel(), np.tile(row, len(layers))


def _described_states(mdp: MDP, table: pd.DataFrame) -> tuple[Ints, Ints]:
    """A row holds in every state that has its values."""
    names = _variables_in(table, [*mdp.variables])

    def number(name: str, cell: Any) -> Any:
        value = value_of(cell) if isinstance(cell, str) else cell
        if name in mdp.texts:
            return mdp.texts[name].index(str(value)) if str(value) in mdp.texts[name] else np.inf
        if isinstance(value, str):
            raise InputError(f"policy: {name} should be a number, not {value!r}")
        return value

    rows = pd.DataFrame(
        {place: table[name].map(partial(number, name)) for place, name in enumerate(names)}, dtype=float
    )
    states = pd.DataFrame({place: mdp.variables[name] for place, name in enumerate(names)})
    joined = states.assign(state=range(mdp.states)).merge(rows.assign(row=range(len(rows))))
    return joined["state"].to_numpy(), joined["row"].to_numpy()


def _by_position(mdp: MDP, policy: Any) -> Floats:
    graph, shape, given = mdp.graph, (mdp.states, len(mdp.action_names)), np.asarray(policy)
    if given.dtype.kind not in "biuf":
        raise InputError(f"policy: should be a function, a dict, a table or numbers, not {type(policy).__name__}")
    if given.shape == (graph.pairs,) != shape[:1] and given.dtype.kind == "f":  # action values, as from runs.q()
        return graph.greedy(given).astype(float)
    if given.shape not in (shape, shape[:1]):
        raise InputError(f"policy: its shape should be {shape[:1]} or {shape}, not {given.shape}")
    weights = (
        given[graph.state_of_pair, graph.action] if given.ndim == 2 else given[graph.state_of_pair] == graph.action
    )
    return weights.astype(float)
