"""A task once it is solved and analysed: all that its runs and its report have in common."""

from dataclasses import dataclass
from functools import cached_property

from qrl.analysis.advice import Advice, advise
from qrl.analysis.scoring import ScoreScale, require_long_enough
from qrl.arrays import Bools, Floats
from qrl.learning.runner import Limits, Runner
from qrl.mdp import MDP
from qrl.planning.optimum import Optimum
from qrl.structure.modify import Structure
from qrl.structure.shield import Shield


@dataclass(frozen=True)
class Solution:
    """An `Optimum` without its model, as it is stored."""

    values: Floats
    remainder: float
    horizon: float
    method: str
    iterations: int
    attaining: Bools | None
    scale: ScoreScale
    advice: Advice | None  # if the model is counted from a log

    @classmethod
    def of(cls, found: Optimum) -> "Solution":
        parts = found.values, found.remainder, found.horizon, found.method, found.iterations, found.attaining
        return cls(*parts, ScoreScale.of(found), advise(found.mdp) if found.mdp.logged else None)

    def optimum(self, mdp: MDP) -> Optimum:
        return Optimum(mdp, self.values, self.remainder, self.horizon, self.method, self.iterations, self.attaining)


@dataclass(frozen=True)
class Problem:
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
class Setup:
    """The conditions of a learner's runs."""

    problem: Problem
    limits: Limits
    keep_arrays: bool  # of every seed, and not only of the first
    shield: Shield | None = None

    @cached_property
    def runner(self) -> Runner:
        problem = self.problem
        runner = Runner(problem.optimum, problem.structure, self.limits, self.shield)
        require_long_enough(runner.episode_limit, problem.optimum, problem.solution.scale)
        return runner
