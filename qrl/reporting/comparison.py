"""How one learner compares with another on a task, in words that claim no more than the seeds support.

A run is known only to have been solved between two checkpoints, or not within its budget. So every
claim for a learner takes the latest moment for it, and the earliest for its rival.
"""

import math
from collections.abc import Callable

import numpy as np

from qrl.analysis.statistics import median, ratio_interval, sign_test
from qrl.study.results import Entry

FEWEST_SEEDS = 5  # for a bootstrap interval to mean anything


def comparison(entry: Entry, baseline: Entry) -> str:
    """Empty where neither learner solved any seed."""
    if not (entry.solved.any() or baseline.solved.any()):
        return ""
    if len(entry.runs) < FEWEST_SEEDS:
        return f"too few seeds to compare it with {baseline.name}"
    clauses = filter(None, [_speed(entry, baseline), _reliability(entry, baseline)])
    return "; ".join(clauses) or f"no clear difference from {baseline.name}"


def count(number: float | np.ndarray) -> str:
    return "never" if np.isinf(number) else f"{number:,.0f}"


def factor(ratio: float | np.ndarray, rounding: Callable[[float], int] = round) -> str:
    """To two digits. A bound is rounded outward."""
    if np.isinf(ratio):
        return "∞"
    unit = 10.0 ** (math.floor(math.log10(ratio)) - 1)
    digits = rounding(round(float(ratio) / unit, 9))
    return f"{digits * unit:,.0f}×" if ratio >= 10 else f"{digits * unit:.1f}×"


def _speed(entry: Entry, baseline: Entry) -> str:
    name = baseline.name
    if median(baseline.steps_to_solve) == 0:
        if _is_sooner(baseline, entry):
            return f"worse than {name}, which needed none"
    elif gain := _gain(entry, baseline):
        unsolved = f", which solved {baseline.solved.sum()} seeds within {count(baseline.budget)}"
        return f"{gain[0]} fewer than {name}{gain[1] or unsolved}"
    elif loss := _gain(baseline, entry):
        return f"worse than {name}, with {loss[0]} as many steps{loss[1]}"
    if np.isinf([median(entry.steps_to_solve), median(baseline.steps_to_solve)]).any() and _reliability(
        entry, baseline
    ):
        return ""  # the seeds solved say the same, and more plainly
    sooner, later = _sooner(entry, baseline).sum(), _sooner(baseline, entry).sum()
    if _is_sooner(entry, baseline):
        return f"sooner than {name} on {sooner} seeds, and later on {later}"
    return f"worse than {name}, later on {later} seeds and sooner on {sooner}" if _is_sooner(baseline, entry) else ""


def _gain(fast: Entry, slow: Entry) -> tuple[str, str] | None:
    """The factor between the medians and its interval, if that lies clearly above 1."""
    if not 0 < median(fast.steps_to_solve) < np.inf:
        return None
    low = ratio_interval(slow.last_unsolved, fast.steps_to_solve).low
    if low < 1.1:
        return None
    if np.isinf(median(slow.steps_to_solve)):
        return f"at least {factor(low, math.floor)}", ""
    high = ratio_interval(slow.steps_to_solve, np.maximum(fast.last_unsolved, 1)).high
    ratio = median(slow.steps_to_solve) / median(fast.steps_to_solve)
    return factor(ratio), f" ({factor(low, math.floor)} to {factor(high, math.ceil)})"


def _reliability(entry: Entry, baseline: Entry) -> str:
    """A seed counts for a learner only if it was solved within its rival's budget."""
    for better, worse, words in ((entry, baseline, "more seeds than"), (baseline, entry, "fewer seeds than")):
        in_time = better.steps_to_solve <= worse.budget
        if sign_test(in_time & ~worse.solved, worse.solved & ~in_time):
            counts = (in_time.sum(), worse.solved.sum())[:: 1 if better is entry else -1]
            return (
                f"within {count(worse.budget)} steps it solved {words} {baseline.name}, {counts[0]} against {counts[1]}"
            )
    return ""


def _sooner(first: Entry, second: Entry) -> np.ndarray:
    return (first.steps_to_solve <= second.last_unsolved) & (second.steps_to_solve > 0)


def _is_sooner(first: Entry, second: Entry) -> bool:
    return sign_test(_sooner(first, second), _sooner(second, first))
