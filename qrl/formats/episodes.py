"""Where a log's episodes really end. Three common ways of recording blur that, and each leaves evidence."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints, mask, renumber, run_starts
from qrl.core.errors import InputError

UNKNOWN = -1  # the successor of a step that has none in the log
_UNLIKELY, _ABSURD = 0.05, 1e-4  # chances that a pattern is a coincidence
_NEARLY_ALL = 0.9  # and not all, as a log may be several joined end to end


@dataclass(frozen=True)
class Steps:
    """A log's steps, in the order in which they happened."""

    line: Ints  # in the file
    state: Ints
    action: Ints
    reward: Floats
    successor: Ints
    ends: Bools
    cut: Bools  # whether the episode was truncated there
    episode: Ints | None
    step: Floats | None
    stream: Ints | None  # which of several parallel environments
    propensity: Floats | None

    def where(self, kept: Bools) -> Self:
        columns = {name: vars(self)[name] for name in self.__dataclass_fields__}
        return replace(self, **{name: column[kept] for name, column in columns.items() if column is not None})

    @cached_property
    def pair(self) -> Ints:
        return renumber(self.state.astype(np.int64) * (self.action.max() + 1) + self.action)

    @cached_property
    def move(self) -> Ints:
        """A number that is equal for steps with the same state, action and successor."""
        return renumber(self.pair.astype(np.int64) * (self.successor.max() + 2) + self.successor + 1)

    @cached_property
    def goes_on(self) -> Bools:
        """Whether a step begins where the one above led."""
        goes_on = np.append(False, self.successor[:-1] == self.state[1:])
        return goes_on if self.stream is None else goes_on & ~run_starts(self.stream)

    @cached_property
    def after_end(self) -> Bools:
        return _below(self.ends | self.cut)

    @cached_property
    def first(self) -> Bools:
        """Whether a step begins an episode."""
        if self.episode is None:
            return self.after_end | ~self.goes_on
        begins = run_starts(self.episode)
        if self.step is None:
            return begins | (self.after_end & ~self.goes_on)  # a number may be used again
        return self.step == self.step[begins][np.cumsum(begins) - 1]


def without_resets(steps: Steps, remarks: list[str]) -> Steps:
    """A vector environment may spend the step after an end on its reset, which pays 0 and leads to a start."""
    after = steps.after_end & steps.goes_on & (steps.reward == 0) & ~steps.ends & ~steps.cut
    if not _nearly_all(after[steps.after_end]) or _nearly_all(np.isin(steps.move[after], steps.move[~after])):
        return steps  # real first steps also occur later in episodes
    start, after_termination = steps.state[0], after & _below(steps.ends)
    leave_start = start in steps.state[after_termination if after_termination.any() else after]
    enter_start = start in steps.successor[after]
    if leave_start == enter_start:
        raise InputError(
            f"line {steps.line[after.argmax()]}: each episode's end is followed by a step from its last state that "
            "pays 0. If those are a vector environment's resets, delete them. If not, leave next_state empty where "
            "episodes end"
        )
    if leave_start:
        return steps
    remarks.append(f"Read as a vector environment's resets: the {after.sum():,} rows after an end.")
    return steps.where(~after)


def with_time_limits(steps: Steps, marks_truncation: bool, remarks: list[str]) -> Steps:
    """Older loops also set `done` at a time limit. Then steps end there that otherwise go on."""
    place = np.arange(len(steps.state))
    length = place - np.maximum.accumulate(np.where(steps.first, place, 0)) + 1
    last = steps.ends & (steps.cut if marks_truncation else length == length.max())
    ended, went_on = steps.ends & ~last, ~steps.ends

    tries, terminations = (np.bincount(steps.pair, marked)[steps.pair] for marked in (~last, ended))
    chance = np.where(tries > 0, (terminations + 0.5) / (tries + 1), 1.0)  # of terminating, by the pair's other steps
    is_mixed = np.isin(steps.move, steps.move[went_on])
    if (is_mixed & last).any() and not (is_mixed & ended).any():
        if not marks_truncation and np.prod(chance[is_mixed & last]) > _UNLIKELY:
            raise InputError(
                f"line {steps.line[(is_mixed & last).argmax()]}: this step ends the longest episode, but goes on "
                "elsewhere. Is that a time limit? Add a column truncated, with a 1 at each time limit and else 0"
            )
    elif np.prod(np.sort(chance[last])[1:]) > _ABSURD:
        return steps

    # A last step really terminates if it does so elsewhere too. Some logs give every end the same next state.
    names_successors = (is_mixed & last).any()
    terminal = np.setdiff1d(steps.successor[ended], np.append(steps.state, UNKNOWN))
    is_real = np.isin(steps.move, steps.move[ended]) & ~is_mixed
    is_real |= np.isin(steps.successor, terminal) & names_successors
    if not (cut := last & ~is_real).any():
        return steps
    where = "where truncated is set too" if marks_truncation else f"after exactly {length.max():,} rows"
    remarks.append(
        f"Read as a time limit, and not as terminations: the {cut.sum():,} marks {where}, as such rows otherwise "
        "go on. If the task itself ends then, set horizon."
    )
    successor = np.where(cut & ~names_successors, UNKNOWN, steps.successor)
    return replace(steps, successor=successor, ends=steps.ends & ~cut, cut=steps.cut | cut)


def without_reset_states(steps: Steps, remarks: list[str]) -> Steps:
    """A vector environment may reset within the last step, which then seems to lead to the next episode's start."""
    cut = steps.cut & ~steps.ends
    if not _nearly_all(steps.goes_on[_below(cut)]):
        return steps
    starts = steps.state[steps.first & ~_below(cut)]
    doubtful = cut & (np.isin(steps.pair, steps.pair[~cut & ~steps.ends]) | np.isin(steps.successor, starts))
    if doubtful.any():
        remarks.append(f"Not used, as it may be a reset's: the next_state of {doubtful.sum():,} truncated rows.")
    return replace(steps, successor=np.where(doubtful, UNKNOWN, steps.successor))


def imputed_successors(steps: Steps) -> Ints:
    """A truncated step with no successor takes that of another step of its pair, at random, if there is one."""
    successor, missing = steps.successor.copy(), np.flatnonzero((steps.successor == UNKNOWN) & ~steps.ends)
    if len(missing):
        donors = np.flatnonzero(~mask(missing, len(successor)) & ~steps.ends)
        donors = donors[np.argsort(steps.pair[donors], kind="stable")]
        low, high = (np.searchsorted(steps.pair[donors], steps.pair[missing], side) for side in ("left", "right"))
        given = low < high
        successor[missing[given]] = successor[donors[np.random.default_rng(0).integers(low[given], high[given])]]
    return successor


def _nearly_all(marked: Bools) -> bool:
    return bool(len(marked) and marked.mean() >= _NEARLY_ALL)


def _below(marked: Bools) -> Bools:
    """Returns the steps that follow a marked one."""
    return np.append(False, marked[:-1])
