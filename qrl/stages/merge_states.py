"""Categorises and clusters the states, and builds the merged model."""

from qrl.learning import merging
from qrl.learning.runner import Run
from qrl.learning.temporal_difference import TemporalDifference
from qrl.study.problem import Setup
from qrl.study.tuning import Choice


def merge_states(setup: Setup, choice: Choice, runs: list[Run]) -> list[merging.NewEnvironment]:
    learner = choice.best(setup.problem.scale)
    assert isinstance(learner, TemporalDifference)
    return [merging.merge_states(setup.runner, learner, primary) for primary in runs]
