"""Scores on several tasks, laid out for statistics across them."""

from dataclasses import dataclass

import numpy as np

from qrl.core.arrays import Floats
from qrl.study.learner_results import LearnerResults, shared_step
from qrl.study.results import TaskResults


@dataclass(frozen=True)
class ScoreMatrix:
    """It holds the tasks that have scores, and the learners that ran on all of them.

    Scores against a target are not mixed with those against an optimum.
    """

    learners: list[str]
    environments: list[str]
    results: list[list[LearnerResults]]  # indexed [environment, learner]

    @classmethod
    def of(cls, tasks: list[TaskResults]) -> "ScoreMatrix":
        scored = [task for task in tasks if task.learners and task.scale.has_scores]
        scored = [task for task in scored if not task.live] or scored
        named = [{learner.name: learner for learner in task.learners} for task in scored]
        learners = [name for name in (named[0] if named else []) if all(name in own for own in named)]
        return cls(learners, [task.name for task in scored], [[own[name] for name in learners] for own in named])

    def final(self) -> Floats:
        """Returns the scores at each learner's own budget, indexed [learner, run, environment]."""
        return _stacked([[learner.scores[:, -1] for learner in own] for own in self.results])

    def steps(self, share: float = 1.0) -> list[int]:
        """Returns, for each environment, a checkpoint of all learners near this share of its smallest budget."""
        return [shared_step(own, share) for own in self.results]

    def at_equal_steps(self, share: float = 1.0) -> dict[str, Floats]:
        """Returns each learner's scores, indexed [run, environment]."""
        scores = [
            [learner.scale.score(learner.at(step, "value")) for learner in own]
            for own, step in zip(self.results, self.steps(share), strict=True)
        ]
        return dict(zip(self.learners, _stacked(scores), strict=True))


def _stacked(scores: list[list[Floats]]) -> Floats:
    """Takes the seeds that all tasks have. Rounded, so that optimal policies tie."""
    seeds = min((len(each) for own in scores for each in own), default=0)
    return np.array([np.column_stack([each[:seeds] for each in own]) for own in zip(*scores, strict=True)]).round(9)
