"""Carrying on in one task from where a run ended in another.

A user's learner cannot be stored, so no learner is. The earlier run is repeated from its seed, without scoring.
"""

from dataclasses import dataclass

from qrl.learning import merging
from qrl.learning.runner import Trained
from qrl.study.problem import Setup
from qrl.study.tuning import Choice


@dataclass(frozen=True)
class SourceTask:
    setup: Setup
    choice: Choice


def trained_in(sources: list[SourceTask], seed: int) -> Trained | None:
    """One after the other."""
    trained = None
    for source in sources:
        runner, learner = source.setup.runner, source.choice.best(source.setup.problem.scale)
        trained = (
            merging.train(runner, learner, seed, trained)
            if learner.later_phases
            else runner.train(learner, seed, trained)
        )
    return trained
