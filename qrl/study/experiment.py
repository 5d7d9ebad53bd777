"""The one path from settings to runs: tune a learner, and then run it through its phases.

It is written against `Submit`, which stands for calling a stage. The Python calls do so at once, and get
its result. The workflow notes a job, and gets a handle that takes the result's place in later arguments.
"""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from qrl.config.study import Seeds
from qrl.environments.base import Environment
from qrl.environments.live import require_live_budget
from qrl.learning.base import Learner
from qrl.learning.runner import Limits
from qrl.settings import Subgoals
from qrl.structure.shield import Shield
from qrl.study.live import LIVE_LIBRARIES, LiveSetup
from qrl.study.problem import Setup, Solution
from qrl.study.transfer import SourceTask
from qrl.study.tuning import FIRST_TUNING_SEED, Batches, Choice


class Submit(Protocol):
    def __call__(self, stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any: ...


@dataclass(frozen=True)
class Experiment:
    """One learner's runs on one task."""

    name: str
    knows: str
    later_phases: list[str]
    candidates: list[dict[str, Any]]
    trials: list[Batches]
    runs: Batches
    real_returns: list[list[float]]  # for each batch, where the model stands for a simulator
    shield: Shield | None = None
    tuned_on: Solution | None = None  # the first task, if the learner carried on from there


@dataclass(frozen=True)
class Course:
    """An experiment, and the tasks that its learner has been through by its end."""

    experiment: Experiment
    tasks: list[SourceTask]


@dataclass(frozen=True)
class Experimenter:
    submit: Submit
    name: str  # of the environment
    environment: Environment
    problem: Any  # a `Problem`, or for a live task a `LiveProblem`, or their handles
    seeds: Seeds
    keep_arrays: bool = False

    def run(self, name: str, candidates: list[Learner], batch_size: int, after: Course | None = None) -> Course:
        """A learner that carries on `after` other tasks keeps the settings that it had there."""
        environment, label, seeds = self.environment, f"{name} on {self.name}", self.seeds
        setup, sources = self._setup(candidates[0]), after.tasks if after else []
        candidates = [each if environment.live_task is None else each.without_table() for each in candidates]
        learners = [_fitted(candidate, environment.subgoals) for candidate in candidates]

        def batches(label: str, choice: Choice, first: int, count: int) -> Batches:
            ranges = (range(count)[begin : begin + batch_size] for begin in range(0, count, batch_size))
            return [self._batch(label, setup, choice, [first + seed for seed in batch], sources) for batch in ranges]

        if sources:
            choice = Choice(learners, sources[0].choice.trials, sources[0].setup.problem.solution)
        else:
            trials = [
                batches(f"{label}, candidate {number}", Choice([learner], []), FIRST_TUNING_SEED, seeds.tuning_seeds)
                for number, learner in enumerate(learners if learners[1:] else [], 1)
            ]
            choice = Choice(learners, trials)
        runs = batches(label, choice, 0, seeds.seeds)
        real_returns = [
            self.submit("run_simulator", label, simulator=environment.bare(), problem=self.problem, runs=batch)
            for batch in (runs if environment.has_simulator else [])
        ]
        phases, plain = [phase.name for phase in learners[0].later_phases], [learner.plain() for learner in learners]
        experiment = Experiment(name, learners[0].stated_knowledge, phases, plain, choice.trials, runs, real_returns)
        if isinstance(setup, LiveSetup):
            return Course(experiment, [])
        experiment = replace(experiment, shield=setup.shield, tuned_on=choice.tuned_on)
        return Course(experiment, [*sources, SourceTask(setup, choice)])

    def budget(self, learner: Learner) -> int | None:
        own = learner.steps
        return (own.get(self.name) if isinstance(own, dict) else own) or self.environment.steps

    def _setup(self, learner: Learner) -> Setup | LiveSetup:
        environment, steps, problem = self.environment, self.budget(learner), self.problem
        ratio = self.seeds.checkpoint_ratio
        if environment.live_task is not None:
            require_live_budget(steps)
            return LiveSetup(environment.model_copy(update={"steps": None}), problem, steps, self.keep_arrays, ratio)
        limits = Limits(steps, environment.episode_limit, environment.episode_length_matters, ratio)
        shield = None
        if learner.shield:
            shield = self.submit("shield_environment", self.name, model=problem.model, discount=problem.discount)
        return Setup(problem, limits, self.keep_arrays or environment.has_simulator, shield)

    def _batch(
        self, label: str, setup: Setup | LiveSetup, choice: Choice, seeds: list[int], after: list[SourceTask]
    ) -> Any:
        label = f"{label}, {len(seeds)} seeds from {seeds[0]}" if seeds[1:] else f"{label}, seed {seeds[0]}"
        if isinstance(setup, LiveSetup):
            return self.submit("learn_live", label, LIVE_LIBRARIES, setup=setup, choice=choice, seeds=seeds)
        learner = choice.candidates[0]
        libraries = learner.libraries + tuple(
            name for phase in learner.later_phases if after for name in phase.libraries
        )
        opening = replace(choice, candidates=[each.first_phase() for each in choice.candidates])
        runs = self.submit("learn_primary", label, libraries, setup=setup, choice=opening, seeds=seeds, after=after)
        for phase in learner.later_phases:
            prepared = self.submit(phase.prepare, label, phase.libraries, setup=setup, choice=choice, runs=runs)
            runs = self.submit(phase.learn, label, setup=setup, choice=choice, runs=runs, prepared=prepared)
        return runs


def _fitted(learner: Learner, subgoals: Subgoals) -> Learner:
    """The learner with only the settings that decide its steps in an environment with these subgoals."""
    used = (learner.subgoals or subgoals) if learner.uses_subgoals else None
    return learner.model_copy(update={"subgoals": used, "steps": None, "only": None, "label": None})
