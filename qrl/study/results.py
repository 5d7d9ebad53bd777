"""A study's results, read back from the store: tasks, and each learner's runs on them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.learning.luck import Stream, generator
from qrl.learning.runs import Run
from qrl.mdp import MDP
from qrl.planning.optimum import Optimum
from qrl.structure.modify import Structure, with_subgoals
from qrl.study.scoring import Yardstick
from qrl.study.statistics import Estimate, median_interval
from qrl.study.store import load
from qrl.study.tuning import best_candidate


@dataclass(frozen=True)
class Solution:
    values: Floats
    remainder: float
    horizon: float
    attaining: Bools | None
    yardstick: Yardstick
    real_return: float | None  # of the optimal policy in the simulator that the model was estimated from


@dataclass(frozen=True)
class Entry:
    """One learner on one task."""

    name: str
    knows: str
    yardstick: Yardstick
    runs: list[Run]
    candidates: list[dict[str, Any]]
    trials: list[list[Run]] = field(default_factory=list)  # of each candidate, if there are several
    real_returns: list[float] = field(default_factory=list)
    has_goal: bool = True

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.candidates[best_candidate(self.trials, self.yardstick)]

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
        return self.yardstick.score(self.values)

    @cached_property
    def steps_to_solve(self) -> Floats:
        return np.array([self.yardstick.when_solved(run.curve) for run in self.runs])

    @property
    def budget(self) -> int:
        return int(self.steps[-1])

    @property
    def solved(self) -> Bools:
        """Of each seed, at the end."""
        return np.isfinite(self.steps_to_solve)

    @cached_property
    def last_unsolved(self) -> Floats:
        """The checkpoint before each seed's `steps_to_solve`, or 0."""
        return np.append(0.0, self.steps)[np.searchsorted(self.steps, self.steps_to_solve)]

    @cached_property
    def solving_interval(self) -> Estimate:
        """Of the median steps to solve. A run was solved somewhere after the checkpoint before."""
        return median_interval(self.steps_to_solve)._replace(low=median_interval(self.last_unsolved).low)

    @property
    def merged_runs(self) -> list[Run]:
        return [run for run in self.runs if run.merged_at is not None]


class Task:
    """Reads what a job's settings point to, each part when it is first needed."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings

    @property
    def name(self) -> str:
        return self.settings["name"]

    @cached_property
    def mdp(self) -> MDP:
        return load(self.settings["model"], MDP).with_discount(self.settings["discount"])

    @cached_property
    def solution(self) -> Solution:
        return load(self.settings["optimum"], Solution)

    @property
    def yardstick(self) -> Yardstick:
        return self.solution.yardstick

    @cached_property
    def optimum(self) -> Optimum:
        found = self.solution
        return Optimum(self.mdp, found.values, found.remainder, found.horizon, found.attaining)

    @cached_property
    def structure(self) -> Structure:
        """With the subgoals of the first seed, if they are random."""
        found = load(self.settings["structure"], Structure)
        return with_subgoals(found, self.mdp, self.settings.get("subgoals", "modify"), generator(0, Stream.SUBGOALS))

    @cached_property
    def entries(self) -> list[Entry]:
        return [
            Entry(
                entry["name"],
                entry["knows"],
                self.yardstick,
                load_runs(entry["runs"]),
                entry["candidates"],
                [load_runs(batches) for batches in entry["trials"]],
                [value for path in entry.get("real", []) for value in load(path, list[float])],
                bool(self.mdp.graph.goal.any()),
            )
            for entry in self.settings["entries"]
        ]


@dataclass(frozen=True)
class ScoreMatrix:
    """Final scores on the tasks that have scores, of the learners that ran on all of them."""

    learners: list[str]
    environments: list[str]
    scores: Floats  # indexed [learner, run, environment]

    @classmethod
    def of(cls, tasks: list[Task]) -> "ScoreMatrix":
        scored = [task for task in tasks if task.entries and task.yardstick.has_scores]
        finals = [{entry.name: entry.scores[:, -1] for entry in task.entries} for task in scored]
        learners = [name for name in (finals[0] if finals else []) if all(name in final for final in finals)]
        scores = np.array([np.column_stack([final[name] for final in finals]) for name in learners])
        return cls(learners, [task.name for task in scored], scores.round(9))  # so that optimal policies tie

    def by_learner(self) -> dict[str, Floats]:
        return dict(zip(self.learners, self.scores, strict=True))


def load_runs(batches: list[str]) -> list[Run]:
    return [run for path in batches for run in load(path, list[Run])]


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
