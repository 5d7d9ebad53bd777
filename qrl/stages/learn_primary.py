"""Learns in the task itself: to the end, or until the learner's merge."""

from qrl.runs.live import LiveRunner
from qrl.runs.run import Run
from qrl.study.problem import LiveProblem, Setup
from qrl.study.transfer import SourceTask, trained_in
from qrl.study.tuning import Tuning


def learn_primary(setup: Setup, tuning: Tuning, seeds: list[int], after: list[SourceTask]) -> list[Run]:
    learner = tuning.best(setup.problem.scale)
    if isinstance(setup.problem, LiveProblem) and setup.simulator is not None:
        runner = LiveRunner(setup.simulator, setup.problem.task, setup.limits)
        return [runner.start(learner, seed, setup.keeps(seed)) for seed in seeds]
    runs = (setup.runner.start(learner, seed, trained_in(after, seed)) for seed in seeds)
    return [setup.stripped(run) if learner.merge_episode is None else run for run in runs]
