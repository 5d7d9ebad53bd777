"""Learns in the task itself: to the end, or until the learner's next phase."""

from qrl.learning.runner import Run
from qrl.study.problem import Setup
from qrl.study.transfer import SourceTask, trained_in
from qrl.study.tuning import Choice, lightened


def learn_primary(setup: Setup, choice: Choice, seeds: list[int], after: list[SourceTask]) -> list[Run]:
    learner = choice.best(setup.problem.scale)
    runs = (setup.runner.start(learner, seed, trained_in(after, seed)) for seed in seeds)
    return [started if learner.later_phases else lightened(started, setup) for started in runs]
