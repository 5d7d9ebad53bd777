"""A task as a log of steps, one a row. The model is their counts: p(s' | s, a) = n(s, a, s') / n(s, a)."""

import numpy as np

from qrl.arrays import Bools, mask, offsets, run_starts
from qrl.errors import InputError
from qrl.formats.header import Vocabulary, find_header
from qrl.formats.listing import Listing, ReadOptions
from qrl.formats.rows import Rows, parsing
from qrl.formats.sheets import Sheet
from qrl.graph import Graph
from qrl.mdp import Outcomes

_STEPS = Vocabulary(("state", "action", "reward", "next_state"), ("terminal", "truncated", "episode", "step"))
_UNNAMED_END = "(end)"


def read_log(sheet: Sheet, options: ReadOptions) -> Listing:
    with parsing(sheet):
        rows = Rows(sheet, find_header(sheet, _STEPS, options.columns, options.ignore), unnamed="terminal")
    if "episode" in rows.table:
        rows.table = rows.table.sort_values([key for key in ("episode", "step") if key in rows.table], kind="stable")
    table, ends, cut = rows.table, rows.flag("terminal"), rows.flag("truncated")
    if (table["next_state"] < 0).any():
        table["next_state"] = table["next_state"].where(table["next_state"] >= 0, rows.states[_UNNAMED_END])
    rows.refuse_misspelt_starts(options.named)
    if "terminal" not in table:
        rows.refuse_misspelt_endings(cut, options.named)

    (names, state_rank), (action_names, action_rank) = rows.states.in_order(), rows.actions.in_order()
    state, successor = state_rank[table["state"]], state_rank[table["next_state"]]
    steps = Outcomes(state, action_rank[table["action"]], successor, np.ones(len(state)), table["reward"].to_numpy())
    first = np.append(True, ends[:-1] | cut[:-1] | (successor[:-1] != state[1:]))
    if "episode" in table:
        first = run_starts(table["episode"].to_numpy())

    remarks = [] if "terminal" in table else ["The log marks no endings, so each state that it never leaves is one."]
    unmarked = ~mask(state, len(names)) & mask(successor[~cut], len(names)) & ("terminal" not in table)
    ending = unmarked | (mask(successor[ends], len(names)) & ~mask(state, len(names))) | np.isin(names, options.goals)
    steps = steps._replace(ends=ends | ending[successor])
    kept = _followed_up(steps, len(names))
    if not (kept & first).any():
        raise InputError(
            f"{sheet.name}: every episode in it is cut off in states that it never leaves, so it gives no model"
        )
    if not kept.all():
        remarks.append(f"Left out: {(~kept).sum():,} steps that lead only to states from which nothing more is logged.")
    start = np.bincount(state[first], minlength=len(names)) * mask(state[kept], len(names)).astype(float)
    discount = rows.header.discount
    return Listing(steps.where(kept), names, action_names, start, discount=discount, remarks=remarks, counted=True)


def _followed_up(steps: Outcomes, states: int) -> Bools:
    """The steps that end, or go on to a state with such a step. Where a log just stops, nothing has ended."""
    ends = np.asarray(steps.ends)
    own = np.argsort(steps.state, kind="stable")
    first = offsets(np.bincount(steps.state, minlength=states))
    graph = Graph.unmarked(
        first, steps.action[own], np.arange(len(own) + 1, dtype=np.int32), steps.successor[own], ends[own]
    )
    kept = np.empty(len(own), bool)
    kept[own] = graph.closed(np.ones(len(own), bool))
    return kept
