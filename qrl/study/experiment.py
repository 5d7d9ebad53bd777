"""The one path from settings to runs: tune a learner, and then run it.

It is written against `Submit`, which stands for calling a stage. The Python calls do so at once, and get
its result. The workflow notes a job, and gets a handle that takes the result's place in later arguments.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from qrl.agents.learner import Learner
from qrl.config.study import Seeds
from qrl.core.settings import Subgoals
from qrl.environments.base import Environment
from qrl.environments.gym import Gymnasium
from qrl.environments.live import require_live_budget
from qrl.runs.run import Limits
from qrl.structure.shield import Shield
from qrl.study.problem import FIRST_TUNING_SEED, LIVE_LIBRARIES, Setup, Solution, TableProblem
from qrl.study.transfer import SourceTask
from qrl.study.tuning import Batches, Tuning


class Submit(Protocol):
    def __call__(self, stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any: ...


@dataclass(frozen=True)
class Experiment:
    """One learner's runs on one task."""

    name: str
    knows: str
    candidates: list[dict[str, Any]]
    trials: list[Batches]
    runs: Batches
    real_returns: list[list[float]]  # for each batch, where the model stands for a simulator
    shield: Shield | None = None
    tuned_on: Solution | None = None  # the first task, if the learner had a warm start


class TaskSequence(NamedTuple):
    """An experiment, and the tasks that its learner has been through by its end."""

    experiment: Experiment
    tasks: list[SourceTask]


@dataclass(frozen=True)
class Experimenter:
    submit: Submit
    name: str  # of the environment
    environment: Environment
    problem: Any  # a `Problem`, or its handle
    seeds: Seeds
    keep_all: bool = False

    def run(
        self, name: str, candidates: list[Learner], batch_size: int, after: TaskSequence | None = None
    ) -> TaskSequence:
        """A learner that warm starts `after` other tasks keeps the settings that it had there."""
        environment, label, seeds = self.environment, f"{name} on {self.name}", self.seeds
        setup, sources = self._setup(candidates[0]), after.tasks if after else []
        candidates = [each if environment.live_task is None else each.without_table() for each in candidates]
        learners = [_fitted(candidate, environment.subgoals) for candidate in candidates]

        def batches(label: str, tuning: Tuning, first: int, count: int) -> Batches:
            ranges = (range(count)[begin : begin + batch_size] for begin in range(0, count, batch_size))
            return [self._batch(label, setup, tuning, [first + seed for seed in batch], sources) for batch in ranges]

        if sources:
            first = sources[0].setup.problem
            assert isinstance(first, TableProblem)
            tuning = Tuning(learners, sources[0].tuning.trials, first.solution)
        else:
            trials = [
                batches(f"{label}, candidate {number}", Tuning([learner], []), FIRST_TUNING_SEED, seeds.tuning_seeds)
                for number, learner in enumerate(learners if learners[1:] else [], 1)
            ]
            tuning = Tuning(learners, trials)
        runs = batches(label, tuning, 0, environment.seeds or seeds.seeds)
        real_returns = [
            self.submit("run_simulator", label, simulator=environment.bare(), problem=self.problem, runs=batch)
            for batch in (runs if environment.has_simulator else [])
        ]
        about = name, learners[0].stated_knowledge, [learner.plain() for learner in learners]
        experiment = Experiment(*about, tuning.trials, runs, real_returns, setup.shield, tuning.tuned_on)
        return TaskSequence(experiment, [*sources, SourceTask(setup, tuning)])

    def budget(self, learner: Learner) -> int | None:
        own = learner.steps
        return (own.get(self.name) if isinstance(own, dict) else own) or self.environment.steps

    def _setup(self, learner: Learner) -> Setup:
        environment, steps, problem = self.environment, self.budget(learner), self.problem
        limits = Limits(
            steps, environment.episode_limit, environment.episode_length_matters, self.seeds.checkpoint_ratio
        )
        if isinstance(environment, Gymnasium) and environment.is_live:
            require_live_budget(steps)
            return Setup(problem, limits, self.keep_all, simulator=environment.as_simulator())
        shield = None
        if learner.shield:
            shield = self.submit("shield_environment", self.name, model=problem.model, discount=problem.discount)
        return Setup(problem, limits, self.keep_all or environment.has_simulator, shield)

    def _batch(self, label: str, setup: Setup, tuning: Tuning, seeds: list[int], after: list[SourceTask]) -> Any:
        label = f"{label}, {len(seeds)} seeds from {seeds[0]}" if seeds[1:] else f"{label}, seed {seeds[0]}"
        learner, clustering = tuning.candidates[0], ("scikit-learn",)
        libraries = learner.libraries if setup.simulator is None else LIVE_LIBRARIES
        if learner.merge_episode is None:
            return self.submit("learn_primary", label, libraries, setup=setup, tuning=tuning, seeds=seeds, after=after)
        opening = replace(tuning, candidates=[each.before_merge() for each in tuning.candidates])
        libraries += clustering if after else ()
        runs = self.submit("learn_primary", label, libraries, setup=setup, tuning=opening, seeds=seeds, after=after)
        merged = self.submit("merge_states", label, clustering, setup=setup, tuning=tuning, runs=runs)
        return self.submit("learn_merged", label, setup=setup, tuning=tuning, runs=runs, merged=merged)


def _fitted(learner: Learner, subgoals: Subgoals) -> Learner:
    """Returns the learner with only the settings that decide its steps in an environment with these subgoals."""
    used = (learner.subgoals or subgoals) if learner.uses_subgoals else None
    return learner.model_copy(update={"subgoals": used, "steps": None, "only": None, "label": None})
