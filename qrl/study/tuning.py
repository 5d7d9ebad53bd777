"""Choosing among a learner's candidates."""

from dataclasses import dataclass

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


def best_candidate(trials: list[list[Run]], scale: ScoreScale) -> int:
    """Picks the one that solves most seeds, then does so soonest on geometric average, then ends best."""

    def shortfall(index: int) -> tuple[float, float, float]:
        steps = np.array([scale.when_solved(run.curve) for run in trials[index]])
        final = np.mean([run.curve["value"][-1] for run in trials[index]])
        return np.isinf(steps).sum(), np.log1p(steps[np.isfinite(steps)]).sum().round(9), -final

    return min(range(len(trials)), key=shortfall, default=0)


def joined(batches: Batches) -> list[Run]:
    return [run for batch in batches for run in batch]
