"""Putting a log's rows into the order in which they happened, and taking a state's successor from the next row."""

from dataclasses import replace

import numpy as np

from qrl.core.arrays import Bools, run_starts
from qrl.core.errors import InputError
from qrl.formats.episodes import UNKNOWN, Steps
from qrl.formats.log_rows import LogRows

_MOST_STREAMS = 256
_SAMPLE = 5000  # rows
_STREAM = (
    "If they come from parallel environments, name the column that tells those apart, as in columns: {stream: env}"
)


def ordered_steps(rows: LogRows, remarks: list[str]) -> Steps:
    keys = [key for key in ("stream", "episode", "step") if key in rows.table]
    if "episode" not in keys:
        keys = keys[:1] if "stream" in keys else []
    table = rows.table = rows.table.sort_values(keys, kind="stable") if keys else rows.table
    if "step" in keys and (rows.implies_next or "propensity" in table):
        rows.refuse(table.duplicated(keys), f"its episode has this step already. {_STREAM}")
    stream, episode, step, propensity, successor = (
        table[name].to_numpy() if name in table else None
        for name in ("stream", "episode", "step", "propensity", "next_state")
    )
    if stream is not None and episode is not None:
        episode = run_starts(stream, episode).cumsum()
    state, action, reward = (table[name].to_numpy() for name in ("state", "action", "reward"))
    successor = np.full(len(state), UNKNOWN) if successor is None else successor
    flags = rows.flag("terminal"), rows.flag("truncated")
    steps = Steps(table.index.to_numpy(), state, action, reward, successor, *flags, episode, step, stream, propensity)
    if rows.implies_next:
        return _with_next_rows(steps, rows, remarks)
    if stream is None and episode is None and (count := _streams(steps)):
        raise InputError(f"{rows.sheet.name}: each row goes on from the one {count} rows above it. {_STREAM}")
    return steps


def _streams(steps: Steps) -> int:
    """Returns how many environments take turns, if the rows show that, and else 0."""
    sample = steps.where(np.arange(len(steps.state)) < _SAMPLE)

    def going_on(lag: int) -> Bools:
        return (sample.successor[:-lag] == sample.state[lag:])[~(sample.ends | sample.cut)[:-lag]]

    if not sample.ends.any() or not len(direct := going_on(1)) or direct.mean() > 0.6:
        return 0
    return next((lag for lag in range(2, _MOST_STREAMS + 1) if len(own := going_on(lag)) > 3 and own.all()), 0)


def _with_next_rows(steps: Steps, rows: LogRows, remarks: list[str]) -> Steps:
    owners = [own for own in (steps.stream, steps.episode) if own is not None]
    is_last = np.append(run_starts(*owners)[1:] if owners else np.zeros(len(steps.state) - 1, bool), True)
    passed = np.ones(len(is_last)) if steps.step is None else np.append(np.diff(steps.step), 1)
    is_repeated = (passed == 0) & ~(is_last | steps.ends | steps.cut)
    rows.refuse(np.roll(is_repeated, 1), f"the row above has the same step. {_STREAM}")
    is_gap = (passed > 1) & ~is_last & (np.median(passed) == 1)
    # The last row of a file or a stream ends an episode only if episodes are numbered.
    is_over = is_last if steps.episode is not None else (passed < 0) & ~is_last
    is_last = is_last | is_over
    only_shows = steps.action < 0
    rows.refuse(
        only_shows & (np.append(True, (is_last | only_shows)[:-1]) | (~is_last & (steps.episode is not None))),
        "action is empty",
    )
    leads_there = np.append(only_shows[1:], False)
    ends, cut = (own | (leads_there & np.roll(own, -1)) for own in (steps.ends, steps.cut))
    if "terminal" not in rows.table:
        ends = (is_over | leads_there) & ~cut
        if ends.any():
            remarks.append("The log marks no terminations, so an episode's last row is taken for one.")
    cut = cut | ((is_last | is_gap | leads_there) & ~ends)
    successor = np.where(leads_there | ~(ends | cut), np.roll(steps.state, -1), UNKNOWN)
    remarks.append("The log has no next state, so each step is taken to lead to the state of the episode's next row.")
    steps = replace(steps, successor=successor, ends=ends, cut=cut).where(~only_shows)
    if not only_shows.any() and (row := _first_reset(steps)):
        raise InputError(
            f"{rows.sheet.name}, line {steps.line[row]}: each episode's end is followed by a row that pays 0 and "
            "leads to a start. If those are a vector environment's resets, empty their action. If not, add a column "
            "next_state"
        )
    return steps


def _first_reset(steps: Steps) -> int:
    """Such rows hold the last states of episodes, so the log's own first state comes after them, and not among them."""
    after = steps.after_end
    if after.sum() < 5 or steps.reward[after].any():
        return 0
    is_known = (np.unique(steps.state[after], return_counts=True)[1] == 1).sum() < 0.01 * after.sum()
    is_reset = is_known and steps.state[0] not in steps.state[after] and steps.state[0] in steps.successor[after]
    return int(after.argmax()) if is_reset else 0
