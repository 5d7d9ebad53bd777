"""One learner's runs on one task, and the statistics that the report reads from them."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from qrl.analysis.scoring import ScoreScale
from qrl.analysis.statistics import Estimate, mean_interval, median, median_interval
from qrl.config.sweeps import differences
from qrl.core.arrays import Bools, Floats, Ints
from qrl.runs.run import MergeRecord, Run
from qrl.structure.shield import Shield
from qrl.study.experiment import Experiment
from qrl.study.problem import Problem, TableProblem
from qrl.study.tuning import best_candidate, joined


class Solving(NamedTuple):
    """When each seed solved the task for good, judged within some budget."""

    steps: Floats  # infinite if it did not
    last_unsolved: Floats  # the checkpoint before, or 0

    @property
    def solved(self) -> Bools:
        return np.isfinite(self.steps)

    @property
    def interval(self) -> Estimate:
        """The median's interval. A run was solved somewhere after the checkpoint before."""
        return median_interval(self.steps)._replace(low=median_interval(self.last_unsolved).low)


@dataclass(frozen=True)
class LearnerResults:
    name: str
    knows: str
    scale: ScoreScale
    runs: list[Run]
    candidates: list[dict[str, Any]]
    trials: list[list[Run]] = field(default_factory=list)  # of each candidate, if there are several
    real_returns: list[float] = field(default_factory=list)
    has_goal: bool = True
    shield: Shield | None = None
    warm_started: bool = False  # from another task
    _solving: dict[int, Solving] = field(default_factory=dict, init=False)  # by budget

    @classmethod
    def of(cls, experiment: Experiment, problem: Problem) -> "LearnerResults":
        candidates, trials = experiment.candidates, [*map(joined, experiment.trials)]
        if experiment.tuned_on is not None:
            candidates, trials = [candidates[best_candidate(trials, experiment.tuned_on.scale)]], []
        return cls(
            experiment.name,
            experiment.knows,
            problem.scale,
            joined(experiment.runs),
            candidates,
            trials,
            [value for batch in experiment.real_returns for value in batch],
            isinstance(problem, TableProblem) and bool(problem.model.graph.goal.any()),
            experiment.shield,
            experiment.tuned_on is not None,
        )

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.candidates[best_candidate(self.trials, self.scale)]

    @cached_property
    def tuned(self) -> dict[str, list[Any]]:
        """Each setting that the candidates differ in, with every candidate's value."""
        return differences(self.candidates)

    @property
    def steps(self) -> Ints:
        return self.runs[0].curve["step"]

    @cached_property
    def curves(self) -> np.ndarray:
        """The records of all runs, indexed [seed, checkpoint]."""
        return np.array([run.curve for run in self.runs])

    @property
    def values(self) -> Floats:
        return self.curves["value"]

    @cached_property
    def scores(self) -> Floats:
        return self.scale.score(self.values)

    def solving(self, budget: int) -> Solving:
        """Judges the runs as if they had ended there. Staying solved is easier on a shorter budget."""
        if budget not in self._solving:
            steps = self.steps[self.steps <= budget]
            first = self.scale.solved_from(self.values[:, : len(steps)])
            self._solving[budget] = Solving(np.append(steps, np.inf)[first], np.append(0.0, steps)[first])
        return self._solving[budget]

    @property
    def steps_to_solve(self) -> Floats:
        return self.solving(self.budget).steps

    @property
    def budget(self) -> int:
        return int(self.steps[-1])

    @property
    def solved(self) -> Bools:
        """Whether each seed has it solved at the end."""
        return np.isfinite(self.steps_to_solve)

    @cached_property
    def began_solved(self) -> bool:
        """Whether most seeds had it solved before any step."""
        return bool(self.scale.solved(self.values[:, 0]).mean() > 0.5)

    def at(self, step: int, column: str) -> Floats:
        """Returns each seed's entry in a column of the curve, at the last checkpoint up to this step."""
        return self.curves[column][:, np.searchsorted(self.steps, step, "right") - 1].astype(float)

    def median_regret(self, step: int) -> float:
        """It is NaN if any seed had merged by this step."""
        regrets = self.at(step, "regret")
        return np.nan if np.isnan(regrets).any() else float(median(regrets))

    @cached_property
    def solving_interval(self) -> Estimate:
        return self.solving(self.budget).interval

    @cached_property
    def value_intervals(self) -> Estimate:
        """The mean value at each checkpoint, with its interval."""
        return mean_interval(self.values, self.curves["standard_error"])

    @cached_property
    def score_intervals(self) -> Estimate:
        """The mean score at each checkpoint, with its interval."""
        mean, low, high = mean_interval(self.scores)
        if self.is_live:  # the episodes' error goes through the score's own formula, which cuts off at 0 and 1
            error = mean_interval(np.zeros_like(self.values), self.curves["standard_error"]).high
            low = np.fmin(low, self.scale.score(self.values - error).mean(axis=0))
            high = np.fmax(high, self.scale.score(self.values + error).mean(axis=0))
        return Estimate(mean, low.clip(0, 1), high.clip(0, 1))

    @property
    def is_live(self) -> bool:
        return not np.isnan(self.curves["standard_error"][0, 0])

    @property
    def merges(self) -> bool:
        return bool(self.candidates[0].get("merge"))

    @property
    def merge_kind(self) -> str:
        """It is "exact", "refined", "listed" for the thesis's own, or empty."""
        if not (merge := self.settings.get("merge")):
            return ""
        if merge["clustering"] == "exact":
            return "exact"
        return "refined" if merge["refine"] else "listed"

    @property
    def clusters(self) -> float:
        """The median number at the end, of the runs that merged."""
        return float(median(np.array([run.clusters for run, _ in self.merged], float))) if self.merged else np.nan

    @property
    def merged(self) -> list[tuple[Run, MergeRecord]]:
        """The runs whose budget lasted until their merge."""
        return [(run, run.merge) for run in self.runs if run.merge is not None]

    @property
    def shrunk(self) -> list[tuple[Run, MergeRecord]]:
        """Those of them whose merged model had fewer states than the task."""
        return [(run, merge) for run, merge in self.merged if merge.fewer_states > 0]


def shared_step(learners: list[LearnerResults], share: float = 1.0) -> int:
    """Returns the last checkpoint that all have, up to this share of the smallest budget."""
    steps = reduce(np.intersect1d, (learner.steps for learner in learners))
    return int(steps[steps <= share * min(learner.budget for learner in learners)][-1])
