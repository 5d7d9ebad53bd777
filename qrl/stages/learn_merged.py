"""Learns on in the merged environment."""

from qrl.learning import merging
from qrl.learning.runner import Run
from qrl.learning.temporal_difference import TemporalDifference
from qrl.study.problem import Setup
from qrl.study.tuning import Choice, lightened


def learn_merged(setup: Setup, choice: Choice, runs: list[Run], prepared: list[merging.NewEnvironment]) -> list[Run]:
    learner = choice.best(setup.problem.scale)
    assert isinstance(learner, TemporalDifference)
    seeds = zip(runs, prepared, strict=True)
    return [lightened(merging.learn_merged(setup.runner, learner, primary, new), setup) for primary, new in seeds]
