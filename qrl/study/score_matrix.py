"""Scores on several tasks, laid out for statistics across them."""

from dataclasses import dataclass

import numpy as np

from qrl.arrays import Floats
from qrl.study.results import Entry, Results, TaskResults, shared_step


@dataclass(frozen=True)
class ScoreMatrix:
    """Of the tasks that have scores, and the learners that ran on all of them.

    Scores against a target are not mixed with those against an optimum.
    """

    learners: list[str]
    environments: list[str]
    entries: list[list[Entry]]  # indexed [environment, learner]

    @classmethod
    def of(cls, tasks: list[Results]) -> "ScoreMatrix":
        scored = [task for task in tasks if task.entries and task.scale.has_scores]
        scored = [task for task in scored if isinstance(task, TaskResults)] or scored
        named = [{entry.name: entry for entry in task.entries} for task in scored]
        learners = [name for name in (named[0] if named else []) if all(name in own for own in named)]
        return cls(learners, [task.name for task in scored], [[own[name] for name in learners] for own in named])

    def final(self) -> Floats:
        """At each learner's own budget, indexed [learner, run, environment]."""
        return _stacked([[entry.scores[:, -1] for entry in own] for own in self.entries])

    def steps(self, share: float = 1.0) -> list[int]:
        """For each environment, a checkpoint of all learners near this share of its smallest budget."""
        return [shared_step(own, share) for own in self.entries]

    def at_equal_steps(self, share: float = 1.0) -> dict[str, Floats]:
        """For each learner, indexed [run, environment]."""
        scores = [
            [entry.scale.score(entry.at(step, "value")) for entry in own]
            for own, step in zip(self.entries, self.steps(share), strict=True)
        ]
        return dict(zip(self.learners, _stacked(scores), strict=True))


def _stacked(scores: list[list[Floats]]) -> Floats:
    """Rounded, so that optimal policies tie."""
    return np.array([np.column_stack(own) for own in zip(*scores, strict=True)]).round(9)
