"""Choosing among a learner's candidates."""

import numpy as np

from qrl.learning.base import Learner
from qrl.learning.runs import Run
from qrl.settings import Subgoals
from qrl.study.scoring import Yardstick

FIRST_TUNING_SEED = 1_000_000  # far beyond the reported seeds


def fitted(learner: Learner, subgoals: Subgoals) -> Learner:
    """The learner with only the settings that decide its steps in an environment with these subgoals."""
    used = (learner.subgoals or subgoals) if learner.uses_subgoals else None
    return learner.model_copy(update={"subgoals": used, "steps": None, "only": None})


def best_candidate(trials: list[list[Run]], yardstick: Yardstick) -> int:
    """The one that solves most seeds, then does so soonest on geometric average, then ends best."""

    def shortfall(index: int) -> tuple[float, float, float]:
        steps = np.array([yardstick.when_solved(run.curve) for run in trials[index]])
        final = np.mean([run.curve["value"][-1] for run in trials[index]])
        return np.isinf(steps).sum(), np.log1p(steps[np.isfinite(steps)]).sum().round(9), -final

    return min(range(len(trials)), key=shortfall, default=0)
