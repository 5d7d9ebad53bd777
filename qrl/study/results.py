"""One task's results, as the report reads them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from qrl.analysis.scoring import ScoreScale
from qrl.config.sweeps import Swept
from qrl.core.arrays import Floats
from qrl.core.mdp import MDP
from qrl.core.settings import Subgoals
from qrl.environments.live import LiveTask
from qrl.planning.long_run import evaluation_of
from qrl.planning.optimum import Optimum
from qrl.policies.assessment import AssessedPolicy
from qrl.simulation.rng import Stream, generator
from qrl.structure.modify import Structure, with_subgoals
from qrl.structure.shield import Shield
from qrl.study.experiment import Experiment
from qrl.study.learner_results import LearnerResults
from qrl.study.problem import LiveProblem, Problem, TableProblem
from qrl.trees.growing import Grown, Valued


@dataclass(frozen=True)
class TaskResults:
    problem: Problem
    subgoals: Subgoals
    name: str = ""
    description: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    experiments: list[Experiment] = field(default_factory=list)
    policies: list[AssessedPolicy] = field(default_factory=list)  # those that do not learn
    references: list[AssessedPolicy] = field(default_factory=list)  # that they are set beside
    swept: Swept | None = None
    real_returns: list[float] = field(default_factory=list)  # the optimal policy's, if the model stands for a simulator
    tree: Grown | None = None

    @property
    def scale(self) -> ScoreScale:
        return self.problem.scale

    @cached_property
    def learners(self) -> list[LearnerResults]:
        return [LearnerResults.of(experiment, self.problem) for experiment in self.experiments]

    @property
    def rule(self) -> Valued | None:
        """The tree that the search ended with."""
        return self.tree.result if self.tree and self.tree.trees else None

    @property
    def compared(self) -> list[AssessedPolicy]:
        return [*self.references, *self.policies]

    @cached_property
    def losses(self) -> dict[str, Floats]:
        """What each fixed policy loses by each pair. A log's optimum is no yardstick for that."""
        if self.live or self.mdp.logged or not self.policies:
            return {}
        evaluation, policies = evaluation_of(self.mdp), {each.name: each.assessment.policy for each in self.policies}
        losses = {name: evaluation.losses(np.asarray(own), self.optimum) for name, own in policies.items()}
        return {name: own for name, own in losses.items() if own.sum() > self.scale.resolution}

    @property
    def live(self) -> LiveTask | None:
        """A live task has none of what follows."""
        return self.problem.task if isinstance(self.problem, LiveProblem) else None

    @property
    def table(self) -> TableProblem:
        assert isinstance(self.problem, TableProblem)
        return self.problem

    @property
    def optimum(self) -> Optimum:
        return self.table.optimum

    @property
    def mdp(self) -> MDP:
        return self.optimum.mdp

    @cached_property
    def structure(self) -> Structure:
        """Modify's findings, with the subgoals of the first seed if they are random."""
        return with_subgoals(self.table.structure, self.mdp, self.subgoals, generator(0, Stream.SUBGOALS))

    @property
    def shield(self) -> Shield | None:
        return next((experiment.shield for experiment in self.experiments if experiment.shield), None)
