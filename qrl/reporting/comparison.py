"""How one learner compares with another on a task, in words that claim no more than the seeds support.

A run is known only to have been solved between two checkpoints, or not within its budget. So every
claim for a learner takes the latest moment for it, and the earliest for its rival.
"""

import math
from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import median, ratio_interval, sign_test
from qrl.reporting.formatting import count, factor
from qrl.study.results import Entry

FEWEST_SEEDS = 5  # for a bootstrap interval to mean anything


class Claim(NamedTuple):
    sign: int  # 1 speaks for the learner, -1 for its rival, and 0 for neither
    words: str
    support: str = ""

    def __str__(self) -> str:
        return f"{self.words} ({self.support})" if self.support else self.words


def comparison(entry: Entry, rival: Entry) -> list[Claim]:
    """Empty where neither learner solved any seed."""
    if not (entry.solved.any() or rival.solved.any()):
        return []
    if len(entry.runs) < FEWEST_SEEDS:
        return [Claim(0, f"too few seeds to compare it with {rival.name}")]
    if entry.began_solved:
        return [Claim(0, "no speed-up is claimed")]
    if rival.began_solved and median(rival.steps_to_solve) > 0:
        return [Claim(0, f"not compared with {rival.name}, which began with it solved")]
    claims = [claim for claim in (_speed(entry, rival), _reliability(entry, rival)) if claim]
    claims = claims if len({claim.sign for claim in claims}) > 1 else claims[:1]
    return claims or [Claim(0, f"no clear difference from {rival.name}")]


def _speed(entry: Entry, rival: Entry) -> Claim | None:
    if median(rival.steps_to_solve) == 0:
        if _is_sooner(rival, entry):
            return Claim(-1, f"worse than {rival.name}, which needed no steps")
    elif gain := _gain(entry, rival):
        unsolved = f"the latter solved {rival.solved.sum()} seeds within {count(rival.budget)} steps"
        return Claim(1, f"{gain[0]} fewer steps than {rival.name}", gain[1] or unsolved)
    elif loss := _gain(rival, entry):
        return Claim(-1, f"{loss[0]} as many steps as {rival.name}", loss[1])
    if np.isinf([median(entry.steps_to_solve), median(rival.steps_to_solve)]).any() and _reliability(entry, rival):
        return None  # the seeds solved say the same, and more plainly
    seeds = f"sooner on {_sooner(entry, rival).sum()} seeds, and later on {_sooner(rival, entry).sum()}"
    if _is_sooner(entry, rival):
        return Claim(1, f"faster than {rival.name}", seeds)
    return Claim(-1, f"slower than {rival.name}", seeds) if _is_sooner(rival, entry) else None


def _gain(fast: Entry, slow: Entry) -> tuple[str, str] | None:
    """The factor between the medians and its interval, if that lies clearly above 1."""
    if not 0 < median(fast.steps_to_solve) < np.inf:
        return None
    low = ratio_interval(slow.last_unsolved, fast.steps_to_solve).low
    if low < 1.1:
        return None
    least = factor(min(float(low), slow.budget), math.floor)  # a resample may have needed no steps
    if np.isinf(median(slow.steps_to_solve)):
        return f"at least {least}", ""
    high = ratio_interval(slow.steps_to_solve, np.maximum(fast.last_unsolved, 1)).high
    ratio = median(slow.steps_to_solve) / median(fast.steps_to_solve)
    return factor(ratio), f"95% interval {least} " + ("or more" if np.isinf(high) else f"to {factor(high, math.ceil)}")


def _reliability(entry: Entry, rival: Entry) -> Claim | None:
    """A seed counts for a learner only if it was solved within the other's budget."""
    for sign, better, worse, words in ((1, entry, rival, "more"), (-1, rival, entry, "fewer")):
        in_time = better.steps_to_solve <= worse.budget
        if sign_test(in_time & ~worse.solved, worse.solved & ~in_time):
            own, other = (in_time.sum(), worse.solved.sum())[::sign]
            support = f"{own} against {other}, within {count(worse.budget)} steps"
            return Claim(sign, f"solved {words} seeds than {rival.name}", support)
    return None


def _sooner(first: Entry, second: Entry) -> np.ndarray:
    return (first.steps_to_solve <= second.last_unsolved) & (second.steps_to_solve > 0)


def _is_sooner(first: Entry, second: Entry) -> bool:
    return sign_test(_sooner(first, second), _sooner(second, first))
