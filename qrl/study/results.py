"""A study's results, as the report reads them: tasks, and each learner's runs on them."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from qrl.analysis.scoring import ScoreScale
from qrl.analysis.statistics import Estimate, mean_interval, median_interval
from qrl.arrays import Bools, Floats, Ints
from qrl.config.sweeps import Swept
from qrl.learning.runner import PhaseRecord, Run
from qrl.mdp import MDP
from qrl.planning.optimum import Optimum
from qrl.settings import Subgoals
from qrl.simulation.rng import Stream, generator
from qrl.structure.modify import Structure, with_subgoals
from qrl.structure.shield import Shield
from qrl.study.experiment import Experiment
from qrl.study.live import LiveProblem
from qrl.study.problem import Problem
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
        """Of the median. A run was solved somewhere after the checkpoint before."""
        return median_interval(self.steps)._replace(low=median_interval(self.last_unsolved).low)


@dataclass(frozen=True)
class Entry:
    """One learner on one task."""

    name: str
    knows: str
    scale: ScoreScale
    runs: list[Run]
    candidates: list[dict[str, Any]]
    trials: list[list[Run]] = field(default_factory=list)  # of each candidate, if there are several
    real_returns: list[float] = field(default_factory=list)
    has_goal: bool = True
    later_phases: list[str] = field(default_factory=list)
    shield: Shield | None = None
    carried_on: bool = False  # from another task

    @classmethod
    def of(cls, experiment: Experiment, problem: Problem | LiveProblem) -> "Entry":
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
            isinstance(problem, Problem) and bool(problem.model.graph.goal.any()),
            experiment.later_phases,
            experiment.shield,
            experiment.tuned_on is not None,
        )

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.candidates[best_candidate(self.trials, self.scale)]

    @cached_property
    def tuned(self) -> dict[str, list[Any]]:
        """Each setting that the candidates differ in, with every candidate's value."""
        flat = [flatten(candidate) for candidate in self.candidates]
        columns = {key: [settings.get(key) for settings in flat] for keys in flat for key in keys}
        return {key: values for key, values in columns.items() if values.count(values[0]) < len(values)}

    @property
    def steps(self) -> Ints:
        return self.runs[0].curve["step"]

    @cached_property
    def values(self) -> Floats:
        """Indexed [seed, checkpoint]."""
        return np.array([run.curve["value"] for run in self.runs])

    @cached_property
    def scores(self) -> Floats:
        return self.scale.score(self.values)

    def solving(self, budget: int) -> Solving:
        """As if the runs had ended there. Staying solved is easier on a shorter budget."""
        steps = self.steps[self.steps <= budget]
        first = self.scale.solved_from(self.values[:, : len(steps)])
        return Solving(np.append(steps, np.inf)[first], np.append(0.0, steps)[first])

    @cached_property
    def steps_to_solve(self) -> Floats:
        return self.solving(self.budget).steps

    @property
    def budget(self) -> int:
        return int(self.steps[-1])

    @property
    def solved(self) -> Bools:
        """Of each seed, at the end."""
        return np.isfinite(self.steps_to_solve)

    @cached_property
    def began_solved(self) -> bool:
        """On most seeds, before any step."""
        return bool(self.scale.solved(self.values[:, 0]).mean() > 0.5)

    def at(self, step: int, column: str) -> Floats:
        """Each seed's entry in a column of the curve, at the last checkpoint up to this step."""
        checkpoint = np.searchsorted(self.steps, step, "right") - 1
        return np.array([run.curve[column][checkpoint] for run in self.runs], float)

    @cached_property
    def solving_interval(self) -> Estimate:
        return self.solving(self.budget).interval

    @cached_property
    def value_intervals(self) -> Estimate:
        """Of the mean value at each checkpoint."""
        return mean_interval(self.values, self.standard_errors)

    @cached_property
    def score_intervals(self) -> Estimate:
        """Of the mean score at each checkpoint."""
        mean, low, high = mean_interval(self.scores)
        if self.is_live:  # the episodes' error goes through the score's own formula, which cuts off at 0 and 1
            error = mean_interval(np.zeros_like(self.values), self.standard_errors).high
            low = np.fmin(low, self.scale.score(self.values - error).mean(axis=0))
            high = np.fmax(high, self.scale.score(self.values + error).mean(axis=0))
        return Estimate(mean, low.clip(0, 1), high.clip(0, 1))

    @property
    def regrets(self) -> Floats:
        """Indexed [seed, checkpoint]."""
        return np.array([run.curve["regret"] for run in self.runs])

    @property
    def standard_errors(self) -> Floats:
        """Of `values`, where those are estimated from rollouts, and else NaN."""
        exact = np.full(len(self.steps), np.nan)
        return np.array([exact if run.standard_errors is None else run.standard_errors for run in self.runs])

    @property
    def is_live(self) -> bool:
        return self.runs[0].standard_errors is not None

    def reaching(self, phase: str) -> list[tuple[Run, PhaseRecord]]:
        """The runs whose budget lasted until this phase."""
        return [(run, record) for run in self.runs for record in run.later_phases if record.name == phase]

    def shrinking(self, phase: str) -> list[tuple[Run, PhaseRecord]]:
        """Those of them whose model in this phase had fewer states than the task."""
        return [(run, record) for run, record in self.reaching(phase) if record.fewer_states > 0]


@dataclass(frozen=True)
class TaskResults:
    name: str
    settings: dict[str, Any]
    problem: Problem
    subgoals: Subgoals
    experiments: list[Experiment]
    swept: Swept | None = None
    real_returns: list[float] = field(default_factory=list)  # the optimal policy's, if the model stands for a simulator

    @property
    def optimum(self) -> Optimum:
        return self.problem.optimum

    @property
    def mdp(self) -> MDP:
        return self.optimum.mdp

    @property
    def scale(self) -> ScoreScale:
        return self.problem.solution.scale

    @cached_property
    def structure(self) -> Structure:
        """With the subgoals of the first seed, if they are random."""
        return with_subgoals(self.problem.structure, self.mdp, self.subgoals, generator(0, Stream.SUBGOALS))

    @cached_property
    def entries(self) -> list[Entry]:
        return [Entry.of(experiment, self.problem) for experiment in self.experiments]

    @property
    def shield(self) -> Shield | None:
        """If any learner had one."""
        return next((experiment.shield for experiment in self.experiments if experiment.shield), None)


@dataclass(frozen=True)
class LiveResults:
    name: str
    settings: dict[str, Any]
    problem: LiveProblem
    experiments: list[Experiment]
    swept: Swept | None = None

    @property
    def scale(self) -> ScoreScale:
        return self.problem.scale

    @cached_property
    def entries(self) -> list[Entry]:
        return [Entry.of(experiment, self.problem) for experiment in self.experiments]


Results = TaskResults | LiveResults


@dataclass(frozen=True)
class StudyResults:
    """The two kinds are held apart, so that each is loaded by its type."""

    tabular: list[TaskResults]
    live: list[LiveResults]
    order: list[str]  # of all their names

    @classmethod
    def of(cls, tasks: list[Results]) -> "StudyResults":
        live = [task for task in tasks if isinstance(task, LiveResults)]
        return cls([task for task in tasks if isinstance(task, TaskResults)], live, [task.name for task in tasks])

    @property
    def tasks(self) -> list[Results]:
        both: list[Results] = [*self.tabular, *self.live]
        return sorted(both, key=lambda task: self.order.index(task.name))

    @property
    def entries(self) -> list[tuple[str, Entry]]:
        """Each with its environment's name."""
        return [(task.name, entry) for task in self.tasks for entry in task.entries]


def shared_step(entries: list[Entry], share: float = 1.0) -> int:
    """The last checkpoint that all have, up to this share of the smallest budget."""
    steps = reduce(np.intersect1d, (entry.steps for entry in entries))
    return int(steps[steps <= share * min(entry.budget for entry in entries)][-1])


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
