"""Warm starts: learning on in one task from where a run ended in another.

A user's learner cannot be stored, so no learner is. The earlier run is repeated from its seed, without scoring.
"""

from dataclasses import dataclass

from qrl.runs import merging
from qrl.runs.table import TableRunner, Trained
from qrl.study.problem import Setup
from qrl.study.tuning import Tuning


@dataclass(frozen=True)
class SourceTask:
    setup: Setup
    tuning: Tuning


def trained_in(sources: list[SourceTask], seed: int) -> Trained | None:
    """Trains in the tasks one after the other."""
    trained = None
    for source in sources:
        runner, learner = source.setup.runner, source.tuning.best(source.setup.problem.scale)
        train = TableRunner.train if learner.merge_episode is None else merging.train
        trained = train(runner, learner, seed, trained)
    return trained
