"""A task's table from its rules, by visiting every state that its starts can lead to.

Rules may list tens of millions of outcomes, so no Python code runs for each: builtins move a state's outcomes into
arrays, and the arrays are checked at the end.
"""

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from qrl.core.arrays import totals
from qrl.core.errors import InputError
from qrl.core.mdp import SUM_TOLERANCE, Outcomes, refuse_oversize
from qrl.core.progress import progress_bar

# For a state, each action's outcomes as (probability, next state, reward), and optionally whether it ends the episode.
Rules = Callable[[Any], Mapping[Any, Iterable[tuple[Any, ...]]]]

_UNSOUND = "a probability is negative, or a number is not finite"
_BAR = "Listing the states: {percentage:3.0f}%|{bar:10}| {n_fmt} of {total_fmt} found so far"


class Enumerated(NamedTuple):
    states: list[Any]  # with the starts first
    actions: list[Any]
    rows: Outcomes


class _Numbers(dict[Hashable, int]):
    """Numbers its keys on first sight."""

    def __init__(self) -> None:
        self.listed: list[Any] = []

    def __missing__(self, key: Hashable) -> int:
        self[key] = number = len(self.listed)
        self.listed.append(key)
        return number


def enumerate_rules(
    rules: Rules, starts: Iterable[Hashable], watch: Callable[[list[Any]], None] = lambda _: None, title: str = "rules"
) -> Enumerated:
    """`watch` sees the states grow, and `title` is blamed for a wrong outcome."""
    states, actions = _Numbers(), _Numbers()
    for start in starts:
        states[start]
    pairs, successor, probability, reward, ends = array("i"), array("i"), array("d"), array("d"), bytearray()

    def blame(state: Hashable, action: Hashable, problem: str) -> InputError:
        return InputError(f"{title}, state {state!r}, action {action!r}: {problem}")

    with progress_bar(_BAR, 1, delay=2) as bar:
        for number, state in enumerate(states.listed):  # which grows as successors turn up
            for action, outcomes in rules(state).items():
                listed = list(outcomes)
                try:
                    chances, afters, paid, flags = _columns(listed)
                    probability.extend(chances)
                    reward.extend(paid)
                except (TypeError, ValueError):
                    raise blame(state, action, _what_is_wrong(listed)) from None
                successor.extend(map(states.__getitem__, afters))
                ends += flags
                pairs.extend((number, actions[action], len(flags)))
            watch(states.listed)
            refuse_oversize(len(states), len(successor))
            bar.total = len(states)
            bar.update()

    owner, choice, sizes = np.array(pairs).reshape(-1, 3).T
    numbers = np.asarray(successor), np.asarray(probability), np.asarray(reward), np.frombuffer(ends, bool)
    rows, pair = Outcomes(owner.repeat(sizes), choice.repeat(sizes), *numbers), np.arange(len(sizes)).repeat(sizes)
    unsound = totals(pair, ~(rows.probability > 0) | ~np.isfinite(rows.reward), len(sizes)) > 0
    total = totals(pair, rows.probability, len(sizes))
    if (wrong := unsound | (np.abs(total - 1) > SUM_TOLERANCE)).any():
        first = wrong.argmax()
        problem = _UNSOUND if unsound[first] else f"the probabilities sum to {total[first]:.6g}, not 1"
        raise blame(states.listed[owner[first]], actions.listed[choice[first]], problem)
    return Enumerated(states.listed, actions.listed, rows)


def _columns(outcomes: list[Any]) -> tuple[Any, Any, Any, bytes]:
    """Returns the possible outcomes' probabilities, next states, rewards and terminations."""
    if len({*map(len, outcomes)}) > 1:
        outcomes = [(*outcome, False) if len(outcome) == 3 else outcome for outcome in outcomes]
    chances, afters, paid, *rest = zip(*outcomes, strict=True)
    if not all(chances):
        return (
            _columns([*compress(outcomes, (chance != 0 for chance in chances))]) if any(chances) else ((), (), (), b"")
        )
    if rest[1:] or not {*chain(*rest)} <= {False, True}:
        raise ValueError
    return chances, afters, paid, bytes(map(bool, *rest)) if rest else bytes(len(chances))


def _what_is_wrong(outcomes: list[Any]) -> str:
    if not outcomes or not all(isinstance(outcome, tuple | list) and len(outcome) in (3, 4) for outcome in outcomes):
        return "expected a list of (probability, next_state, reward)"
    if not all(flag in (False, True) for outcome in outcomes for flag in outcome[3:]):
        return "an outcome's fourth item should be True or False"
    return "a probability or a reward is no number; expected (probability, next_state, reward)"
