"""Categorises and clusters the states, and builds the merged model."""

from qrl.agents.merge import Mergeable
from qrl.runs import merging
from qrl.runs.run import Run
from qrl.study.problem import Setup
from qrl.study.tuning import Tuning


def merge_states(setup: Setup, tuning: Tuning, runs: list[Run]) -> list[merging.NewEnvironment]:
    learner = tuning.best(setup.problem.scale)
    assert isinstance(learner, Mergeable)
    return [merging.merge_states(setup.runner, learner, primary) for primary in runs]
