"""A live task once its simulator has been probed: all that its runs and its report have in common."""

from dataclasses import dataclass

import numpy as np

from qrl.analysis.scoring import ScoreScale
from qrl.environments.base import Environment
from qrl.environments.live import LiveTask

LIVE_LIBRARIES = ("gymnasium", "scikit-learn")


@dataclass(frozen=True)
class LiveProblem:
    task: LiveTask
    random_return: float

    @property
    def scale(self) -> ScoreScale:
        return ScoreScale.up_to(np.nan if self.task.target is None else self.task.target, self.random_return)


@dataclass(frozen=True)
class LiveSetup:
    """The conditions of a learner's runs."""

    simulator: Environment
    problem: LiveProblem
    steps: int | None
    keep_agents: bool  # of every seed, and not only of the first
    checkpoint_ratio: float
