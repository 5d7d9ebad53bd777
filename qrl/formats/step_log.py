"""A task as a log of steps, one a row. The model is their counts: p(s' | s, a) = n(s, a, s') / n(s, a).

Where the log merely stops, nothing has ended, and the steps that led there still count. Such a state is assumed to go
on like the average step of the log, but to gain nothing: a cut-off must not look like a cheap way out.
"""

from dataclasses import replace

import numpy as np

from qrl.core.arrays import Bools, mask, offsets
from qrl.core.errors import InputError
from qrl.core.graph import Graph
from qrl.core.mdp import Outcomes
from qrl.formats import episodes
from qrl.formats.episodes import UNKNOWN, Steps
from qrl.formats.header import Vocabulary, find_header
from qrl.formats.listing import Listing, ReadOptions
from qrl.formats.log_rows import LogRows
from qrl.formats.ordering import ordered_steps
from qrl.formats.rows import parsing
from qrl.formats.sheets import Sheet

_STEPS = Vocabulary(
    ("state", "action", "reward"), ("next_state", "terminal", "truncated", "episode", "step", "stream", "propensity")
)
_FEWEST_WEIGHTED = 20  # episodes, for an estimate from propensities
_UNNAMED_END, _NOT_LOGGED = "(end)", "(not logged)"


def read_log(sheet: Sheet, options: ReadOptions) -> Listing:
    with parsing(sheet):
        header = find_header(sheet, _STEPS, options.columns, options.ignore)
        rows = LogRows(sheet, header, options.bins)
    remarks = list[str]()
    steps, marks_terminations = ordered_steps(rows, remarks), "terminal" in rows.table or rows.implies_next
    if not rows.implies_next:
        rows.refuse_misspelt_starts(options.named)
    if not marks_terminations:
        rows.refuse_misspelt_terminals(rows.flag("truncated"), options.named)
        remarks.append("The log marks no terminations, so each state that it never leaves is terminal.")

    steps = _as_meant(steps, rows, remarks)
    successor = episodes.imputed_successors(steps)
    for name, marked in ((_UNNAMED_END, steps.ends), (_NOT_LOGGED, ~steps.ends)):
        if (unnamed := (successor == UNKNOWN) & marked).any():
            successor[unnamed] = rows.states[name]
    (names, state_rank), (action_names, action_rank) = rows.states.in_order(), rows.actions.in_order()
    state, successor = state_rank[steps.state], state_rank[successor]

    never_left = ~mask(state, len(names))
    terminal = never_left & mask(successor[steps.ends if marks_terminations else ~steps.cut], len(names))
    terminal |= np.isin(names, options.goals)
    ends = steps.ends | terminal[successor]
    outcomes = Outcomes(state, action_rank[steps.action], successor, np.ones(len(state)), steps.reward, ends)
    unlogged = never_left & mask(successor[~ends], len(names))
    if unlogged.any():
        outcomes, assumption = _with_assumed_steps(outcomes, unlogged, len(action_names))
        action_names = [*action_names, _NOT_LOGGED] if unlogged[outcomes.state].any() else action_names
        remarks.append(f"{unlogged[successor].sum():,} rows lead to states from which nothing is logged. {assumption}")
    start = np.bincount(state[steps.first], minlength=len(names)).astype(float)
    listing = Listing(outcomes, names, action_names, start, discount=header.discount, remarks=remarks)
    listing = replace(listing, variables=rows.variables(names), in_costs=rows.in_costs)
    listing = replace(listing, unlogged=unlogged, episodes=int(steps.first.sum()), edges=rows.edges)
    if steps.propensity is None:
        return listing
    if listing.episodes < _FEWEST_WEIGHTED:
        remarks.append(f"The propensities are not used, as an estimate from them needs {_FEWEST_WEIGHTED} episodes.")
        return listing
    return replace(listing, propensities=(steps.first.cumsum(), steps.propensity))


def _as_meant(steps: Steps, rows: LogRows, remarks: list[str]) -> Steps:
    table = rows.table
    try:
        steps = steps if rows.implies_next else episodes.without_resets(steps, remarks)
        steps = episodes.with_time_limits(steps, "truncated" in table, remarks)
    except InputError as error:
        raise InputError(f"{rows.sheet.name}, {error}") from None
    if steps.episode is None and (breaks := (steps.first & ~steps.after_end)[1:].sum()) and "terminal" in table:
        remarks.append(
            f"Counted as starts: {breaks:,} rows that do not go on from the row above, though nothing ended."
        )
    return episodes.without_reset_states(steps, remarks)


def _with_assumed_steps(steps: Outcomes, unlogged: Bools, action: int) -> tuple[Outcomes, str]:
    """Adds an action to each such state, unless it is to pay nothing. Also returns a sentence on what it does."""
    usual = followed if (followed := _followed_up(steps, len(unlogged))).any() else ~followed
    reward, hazard = min(steps.reward[usual].mean(), 0.0), np.asarray(steps.ends)[usual].mean()
    if reward == 0:
        return steps, "Their rewards count, and nothing more is assumed to be earned there."
    states = np.flatnonzero(unlogged).repeat(2)
    ends, ones = np.arange(len(states)) % 2 == 1, np.ones(len(states), int)
    assumed = Outcomes(states, action * ones, states, np.where(ends, hazard, 1 - hazard), reward * ones, ends)
    joined = Outcomes._make(
        None if own is None else np.append(own, np.asarray(more)) for own, more in zip(steps, assumed, strict=True)
    )
    return joined, f"Their rewards count, and each later period is assumed to pay the log's mean of {reward:.3g}."


def _followed_up(steps: Outcomes, states: int) -> Bools:
    """Returns the steps that end, or go on to a state with such a step."""
    ends = np.asarray(steps.ends)
    own = np.argsort(steps.state, kind="stable")
    first = offsets(np.bincount(steps.state, minlength=states))
    graph = Graph.unmarked(
        first, steps.action[own], np.arange(len(own) + 1, dtype=np.int32), steps.successor[own], ends[own]
    )
    kept = np.empty(len(own), bool)
    kept[own] = graph.closed(np.ones(len(own), bool))
    return kept
