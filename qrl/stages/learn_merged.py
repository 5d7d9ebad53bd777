"""Learns on in the merged environment."""

from qrl.agents.merge import Mergeable
from qrl.runs import merging
from qrl.runs.run import Run
from qrl.study.problem import Setup
from qrl.study.tuning import Tuning


def learn_merged(setup: Setup, tuning: Tuning, runs: list[Run], merged: list[merging.NewEnvironment]) -> list[Run]:
    learner = tuning.best(setup.problem.scale)
    assert isinstance(learner, Mergeable)
    seeds = zip(runs, merged, strict=True)
    return [setup.stripped(merging.learn_merged(setup.runner, learner, primary, new)) for primary, new in seeds]
