"""Choosing among a learner's candidates."""

from dataclasses import dataclass, replace

import numpy as np

from qrl.analysis.scoring import ScoreScale
from qrl.learning.base import Learner
from qrl.learning.runner import Run
from qrl.study.problem import Setup, Solution

FIRST_TUNING_SEED = 1_000_000  # far beyond the reported seeds

Batches = list[list[Run]]


@dataclass(frozen=True)
class Choice:
    candidates: list[Learner]
    trials: list[Batches]  # of each candidate, if there are several
    tuned_on: Solution | None = None  # the task of the trials, if the learner carries on from there

    def best(self, scale: ScoreScale) -> Learner:
        return self.candidates[
            best_candidate([*map(joined, self.trials)], self.tuned_on.scale if self.tuned_on else scale)
        ]


def best_candidate(trials: list[list[Run]], scale: ScoreScale) -> int:
    """The one that solves most seeds, then does so soonest on geometric average, then ends best."""

    def shortfall(index: int) -> tuple[float, float, float]:
        steps = np.array([scale.when_solved(run.curve) for run in trials[index]])
        final = np.mean([run.curve["value"][-1] for run in trials[index]])
        return np.isinf(steps).sum(), np.log1p(steps[np.isfinite(steps)]).sum().round(9), -final

    return min(range(len(trials)), key=shortfall, default=0)


def joined(batches: Batches) -> list[Run]:
    return [run for batch in batches for run in batch]


def lightened(run: Run, setup: Setup) -> Run:
    """A finished run without the arrays that nothing will read."""
    if run.seed == 0 or (setup.keep_arrays and run.seed < FIRST_TUNING_SEED):
        return setup.runner.unshielded(run if run.seed == 0 else replace(run, first_policy=None))
    return replace(run, first_policy=None, policy=None, q=None, groups=None)
