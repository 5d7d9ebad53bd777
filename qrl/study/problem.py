"""A task once it is solved and analysed, or its simulator is probed, and the conditions of the runs on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qrl.analysis.advice import Advice, advise
from qrl.analysis.scoring import ScoreScale, require_long_enough
from qrl.core.arrays import Bools, Floats
from qrl.core.mdp import MDP
from qrl.environments.gym import Gymnasium
from qrl.environments.live import LiveTask
from qrl.planning.optimum import AverageOptimum, Optimum
from qrl.runs.run import Limits, Run
from qrl.runs.table import TableRunner
from qrl.structure.modify import Structure
from qrl.structure.shield import Shield

FIRST_TUNING_SEED = 1_000_000  # far beyond the reported seeds
LIVE_LIBRARIES = ("gymnasium", "scikit-learn")


@dataclass(frozen=True)
class Solution:
    """An `Optimum` without its model, as it is stored."""

    values: Floats
    remainder: float
    horizon: float
    method: str
    iterations: int
    attaining: Bools | None
    gain: Floats | None  # under the average criterion
    scale: ScoreScale
    advice: Advice | None  # if the model is counted from a log

    @classmethod
    def of(cls, found: Optimum) -> "Solution":
        parts = found.values, found.remainder, found.horizon, found.method, found.iterations, found.attaining
        gain = found.gain if isinstance(found, AverageOptimum) else None
        return cls(*parts, gain, ScoreScale.of(found), advise(found.mdp) if found.mdp.logged else None)

    def optimum(self, mdp: MDP) -> Optimum:
        parts = mdp, self.values, self.remainder, self.horizon, self.method, self.iterations, self.attaining
        return Optimum(*parts) if self.gain is None else AverageOptimum(*parts, gain=self.gain)


@dataclass(frozen=True)
class TableProblem:
    model: MDP  # which tasks that differ in their discount share
    discount: float | None
    solution: Solution
    structure: Structure

    @property
    def scale(self) -> ScoreScale:
        return self.solution.scale

    @cached_property
    def optimum(self) -> Optimum:
        return self.solution.optimum(self.model.with_discount(self.discount))


@dataclass(frozen=True)
class LiveProblem:
    task: LiveTask
    random_return: float

    @property
    def scale(self) -> ScoreScale:
        return ScoreScale.up_to(np.nan if self.task.target is None else self.task.target, self.random_return)


Problem = TableProblem | LiveProblem


@dataclass(frozen=True)
class Setup:
    """The conditions of a learner's runs."""

    problem: Problem
    limits: Limits
    keep_all: bool  # whether every seed keeps what it learned, and not only the first
    shield: Shield | None = None
    simulator: Gymnasium | None = None  # of a live task

    @cached_property
    def runner(self) -> TableRunner:
        problem = self.problem
        assert isinstance(problem, TableProblem)
        runner = TableRunner(problem.optimum, problem.structure, self.limits, self.shield)
        require_long_enough(runner.episode_limit, problem.optimum, problem.scale)
        return runner

    def keeps(self, seed: int) -> bool:
        return seed == 0 or (self.keep_all and seed < FIRST_TUNING_SEED)

    def stripped(self, run: Run) -> Run:
        """Returns a finished run on a table without the arrays that nothing will read."""
        if self.keeps(run.seed):
            return self.runner.unshielded(run if run.seed == 0 else replace(run, first_policy=None))
        return replace(run, first_policy=None, policy=None, q=None, groups=None)
