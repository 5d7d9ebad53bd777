"""How one learner compares with another on a task, in words that claim no more than the seeds support.

Both are judged within the budget that they share. Every claim rests on sign tests over the seeds, which together are
wrong at most as often as `level` says. A run is known only to have been solved between two checkpoints, so a factor
takes the latest moment for the faster learner, and the earliest for the slower.
"""

import math
from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import LEVEL, nested_sign_tests, sign_test
from qrl.core.words import count, counted
from qrl.reporting.formatting import factor
from qrl.study.learner_results import LearnerResults, Solving, shared_step

_LEAST_FACTOR = 1.1  # that is worth naming


class Claim(NamedTuple):
    sign: int  # 1 speaks for the learner, -1 for its rival, and 0 for neither
    words: str
    support: str = ""

    def __str__(self) -> str:
        return f"{self.words} ({self.support})" if self.support else self.words


def can_settle(seeds: int, level: float) -> bool:
    """Returns whether even winning on every seed would be significant."""
    return bool(sign_test(seeds, seeds) <= level)


def comparison(learner: LearnerResults, rival: LearnerResults, level: float = LEVEL) -> list[Claim]:
    """Returns one claim, or two where the speed and the seeds solved point opposite ways."""
    budget = shared_step([learner, rival])
    claims = _claims(learner, rival, budget, level)
    if learner.budget == rival.budget:
        return claims
    within = f"within the {count(budget)} steps that both ran"
    if not (learner.solving(budget).solved | rival.solving(budget).solved).any():
        return [claims[0]._replace(words=f"{claims[0].words} {within}")]
    return [claim._replace(support="; ".join(filter(None, [claim.support, within]))) for claim in claims]


def _claims(learner: LearnerResults, rival: LearnerResults, budget: int, level: float) -> list[Claim]:
    own, other, seeds, name = learner.solving(budget), rival.solving(budget), len(learner.runs), rival.name
    if not (own.solved | other.solved).any():
        return [Claim(0, f"neither it nor {name} solved it")]
    if learner.began_solved:
        return [Claim(0, "no speed-up is claimed")]
    if rival.began_solved and other.interval.value > 0:
        return [Claim(0, f"not compared with {name}, which began with it solved")]

    sooner, later, more = own.steps < other.steps, own.steps > other.steps, int(own.solved.sum() - other.solved.sum())
    by_seed = f"sooner on {counted(sooner.sum(), 'seed')}, and later on {later.sum()}"
    tally = f"{own.solved.sum()} of {counted(seeds, 'seed')} solved against {other.solved.sum()}"
    of_speed, of_seeds = nested_sign_tests(sooner, later, own.solved != other.solved)
    reliability = Claim(int(np.sign(more)), f"solved {'more' if more > 0 else 'fewer'} seeds than {name}", tally)
    if of_speed > level:
        if of_seeds <= level:
            return [reliability]
        words = f"no clear difference from {name}"
        if not can_settle(seeds, level):
            words = f"{counted(seeds, 'seed')} cannot settle how it compares with {name}"
        return [Claim(0, f"{words}, with {tally}") if more else Claim(0, words, by_seed)]

    sign = 1 if sooner.sum() > later.sum() else -1
    if gain := _factor(*(own, other)[::sign]):
        speed = Claim(
            sign, f"{gain[0]} {'fewer steps than' if sign > 0 else 'as many steps as'} {name}", gain[1] or tally
        )
    elif of_seeds <= level and reliability.sign == sign and np.isinf([own.interval.value, other.interval.value]).any():
        return [reliability]  # which says the same, and more plainly
    elif other.interval.value == 0:
        speed = Claim(sign, f"worse than {name}, which needed no steps")
    else:
        speed = Claim(sign, f"{'faster' if sign > 0 else 'slower'} than {name}", by_seed)
    return [speed, reliability] if of_seeds <= level and reliability.sign != sign else [speed]


def _factor(fast: Solving, slow: Solving) -> tuple[str, str] | None:
    """Returns the ratio of the medians, and the widest that their two intervals allow, if that lies clearly above 1."""
    less, more = fast.interval, slow.interval
    if not less.value > 0 or not (low := more.low / less.high) >= _LEAST_FACTOR:
        return None
    least = factor(low, math.floor)
    if np.isinf(more.value):
        return f"at least {least}", ""
    high = more.high / max(float(less.low), 1)
    upper = "or more" if np.isinf(high) else f"to {factor(high, math.ceil)}"
    return factor(more.value / less.value), f"95% interval {least} {upper}"
