"""What `qrl.learn` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from qrl.agents.learner import Learner
from qrl.agents.online import OnlineAgent
from qrl.config.study import Seeds
from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.reporting.tables.states import action_values
from qrl.reporting.tables.study import curves, summary
from qrl.runs.run import Run
from qrl.study.experiment import TaskSequence
from qrl.study.learner_results import LearnerResults
from qrl.study.problem import Problem
from qrl.study.task import Live, Task


@dataclass(frozen=True, repr=False)
class Runs:
    task: Task | Live
    problem: Problem
    given: dict[str, Any]  # the learner's keywords
    candidates: list[Learner]
    counts: Seeds
    sequence: TaskSequence

    @property
    def name(self) -> str:
        return self.sequence.experiment.name

    @cached_property
    def results(self) -> LearnerResults:
        return LearnerResults.of(self.sequence.experiment, self.problem)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summary([(self.task.settings.kind, self.results)])

    @cached_property
    def curves(self) -> pd.DataFrame:
        return curves([(self.task.settings.kind, self.results)])

    @property
    def settings(self) -> dict[str, Any]:
        """Those that ran: the defaults filled in, and the best of any candidates."""
        return self.results.settings

    def q(self, seed: int = 0) -> Floats:
        """Returns a run's final action values, one for each legal action of each state."""
        if (q := self._run(seed).q) is None:
            raise InputError("this run has no table of action values")
        return q

    def policy(self, seed: int = 0) -> pd.DataFrame:
        """Returns a run's final action values under the task's names, with each action's probability."""
        return action_values(Task.of(self.task), self._run(seed).q, self._run(seed).policy)

    def agent(self, seed: int = 0) -> OnlineAgent:
        """Returns a live run's final agent, which can act, learn on and be saved."""
        if (saved := self._run(seed).agent) is None:
            raise InputError("only a built-in learner on a live task leaves an agent")
        return OnlineAgent.of_run(saved)

    def _run(self, seed: int) -> Run:
        if seed not in range(len(self.results.runs)):
            raise InputError(f"seed: should be from 0 to {len(self.results.runs) - 1}, not {seed!r}")
        return self.results.runs[seed]

    def __repr__(self) -> str:
        return self.summary.iloc[0].to_string()

    def _repr_html_(self) -> str:
        return self.summary.to_html(index=False)
