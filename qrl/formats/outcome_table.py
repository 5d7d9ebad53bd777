"""A task as a table of its outcomes, with its rewards there or in a second table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qrl.core.arrays import Floats, mask
from qrl.core.errors import InputError
from qrl.core.graph import REDRAW
from qrl.core.mdp import SUM_TOLERANCE, Outcomes
from qrl.formats.header import Vocabulary, find_header, first_row, is_number
from qrl.formats.listing import Listing, ReadOptions
from qrl.formats.rows import Rows, parsing
from qrl.formats.sheets import Sheet

_MOVES = ("state", "action", "next_state", "probability")
_MARKS = ("terminal", "intended", "goal", "redraw", "start", "idoutcome")
_REWARDS = Vocabulary(("state", "reward"), ("action",))


def read_outcomes(sheet: Sheet, options: ReadOptions, rewards: Sheet | None = None) -> Listing:
    vocabulary = Vocabulary((*_MOVES, "reward"), _MARKS) if rewards is None else Vocabulary(_MOVES, (*_MARKS, "reward"))
    columns = options.columns
    if rewards is not None and isinstance(columns, dict):
        columns = {ours: theirs for ours, theirs in columns.items() if ours not in ("reward", "cost")}
    with parsing(sheet):
        rows = Rows(sheet, find_header(sheet, vocabulary, columns, options.ignore), options.idoutcome)
    _check_sums(rows)
    _check_marks(rows)
    rows.refuse_misspelt_terminals(rows.flag("terminal", "goal", "redraw"), options.named)
    if "start" not in rows.table:
        rows.refuse_misspelt_starts(options.named)
    return _listing(rows, None if rewards is None else _fill_rewards(rows, rewards, options))


def _check_sums(rows: Rows) -> None:
    total = rows.table.groupby(["state", "action"])["probability"].transform("sum").to_numpy()
    wrong = np.abs(total - 1) > SUM_TOLERANCE
    rows.refuse(wrong, f"the probabilities sum to {total[wrong.argmax()]:.6g}, not 1")


def _check_marks(rows: Rows) -> None:
    table, redraw = rows.table, rows.flag("redraw")
    if "start" in table:
        greatest = table.groupby("state")["start"].transform("max")
        rows.refuse((table["start"] > 0) & (table["start"] != greatest), "its state has two start weights")
    rows.refuse(redraw & rows.flag("terminal", "goal"), "an outcome cannot both redraw and end the episode")
    rows.refuse(redraw & (table["next_state"] >= 0), "a redraw cannot name its next_state")


def _fill_rewards(rows: Rows, sheet: Sheet, options: ReadOptions) -> Floats | None:
    """Reads a table by state, or by state and action. Returns each state's own reward, if it is by state."""
    if "reward" in rows.table:
        raise InputError(f"rewards: {rows.sheet.name} has rewards of its own; list that column under ignore")
    with parsing(sheet):
        cells, named = first_row(sheet), options.columns if isinstance(options.columns, dict) else {}
        listed = ["state", "action", "reward"] if len(cells) > 2 else ["state", "reward"]
        # A name that the config gives for the main table holds here too, if this one uses it.
        shared = {ours: theirs for ours, theirs in named.items() if ours in ("reward", "cost") or theirs in cells}
        paid = Rows(sheet, find_header(sheet, _REWARDS, listed if cells and is_number(cells[-1]) else shared, []))
    keys = [key for key in ("state", "action") if key in paid.table]
    paid.refuse(paid.table.duplicated(keys), "it has a reward already")
    theirs = {}
    for key, own, main in zip(keys, (paid.states, paid.actions), (rows.states, rows.actions), strict=False):
        theirs[key] = np.array([main.names.get(name, -1) for name in own.names])[paid.table[key]]
        paid.refuse(theirs[key] < 0, f"{rows.sheet.name} has no such {key}")
    found = pd.MultiIndex.from_arrays([*theirs.values()]).get_indexer(pd.MultiIndex.from_frame(rows.table[keys]))
    rows.refuse(found < 0, f"{sheet.name} gives it no reward")
    reward = paid.table["reward"].to_numpy()
    rows.table["reward"], rows.in_costs = reward[found], paid.in_costs
    if "action" in keys:
        paid.refuse(~mask(found, len(reward)) & (reward != 0), f"{rows.sheet.name} has no rows for it")
        return None
    return np.bincount(theirs["state"], reward, len(rows.states.names)).astype(float)


def _listing(rows: Rows, state_reward: Floats | None) -> Listing:
    (names, state_rank), (action_names, action_rank) = rows.states.in_order(), rows.actions.in_order()
    columns = {name: rows.table[name].to_numpy() for name in rows.table}
    state = state_rank[columns["state"]]
    successor = np.where(rows.flag("redraw"), REDRAW, state_rank[columns["next_state"]])
    numbers = columns["probability"], columns["reward"], columns.get("terminal"), columns.get("intended")
    outcomes = Outcomes(state, action_rank[columns["action"]], successor, *numbers)
    start = goal = None
    if "start" in columns:
        start = np.zeros(len(names))
        np.maximum.at(start, state, columns["start"])
    if "goal" in columns:
        goal = mask(successor[columns["goal"]], len(names))
        outcomes = outcomes._replace(ends=rows.flag("goal", "terminal"), wins=columns["goal"])
    last_reward = None if state_reward is None else state_reward[np.argsort(state_rank)]
    listing = Listing(
        outcomes, names, action_names, start, goal, last_reward=last_reward, discount=rows.header.discount
    )
    return replace(listing, variables=rows.variables(names), in_costs=rows.in_costs)
