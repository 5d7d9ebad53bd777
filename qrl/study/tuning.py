"""Choosing among a learner's candidates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qrl.agents.learner import Learner
from qrl.analysis.scoring import ScoreScale
from qrl.runs.run import Run
from qrl.study.problem import Solution

Batches = list[list[Run]]


@dataclass(frozen=True)
class Tuning:
    """A learner's candidates, and the runs by which the best is chosen."""

    candidates: list[Learner]
    trials: list[Batches]  # of each candidate, if there are several
    tuned_on: Solution | None = None  # the task of the trials, if the learner has a warm start

    def best(self, scale: ScoreScale) -> Learner:
        trials = [*map(joined, self.trials)]
        return self.candidates[best_candidate(trials, self.tuned_on.scale if self.tuned_on else scale)]


class Shortfall(NamedTuple):
    unsolved: int  # seeds
    steps: float  # of the others, as a geometric mean
    loss: float  # the mean final value, negated

    @classmethod
    def of(cls, runs: list[Run], scale: ScoreScale) -> "Shortfall":
        steps = np.array([scale.when_solved(run.curve) for run in runs])
        logs = np.log1p(steps[np.isfinite(steps)])
        mean = float(np.expm1((logs.sum() / max(len(logs), 1)).round(9)))
        return cls(len(steps) - len(logs), mean, -float(np.mean([run.curve["value"][-1] for run in runs])))


def best_candidate(trials: list[list[Run]], scale: ScoreScale) -> int:
    """Picks the one that solves most seeds, then does so soonest on geometric average, then ends best."""
    return min(range(len(trials)), key=lambda index: Shortfall.of(trials[index], scale), default=0)


def joined(batches: Batches) -> list[Run]:
    return [run for batch in batches for run in batch]
