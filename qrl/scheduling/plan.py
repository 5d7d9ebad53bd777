"""From a config to the jobs that carry it out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from qrl.config.study import AFRESH, Config
from qrl.environments.base import Environment
from qrl.learning.base import Learner
from qrl.learning.runner import default_budget
from qrl.scheduling.jobs import FileDigests, Job
from qrl.scheduling.outputs import Request, submit_outputs, submit_report
from qrl.scheduling.provenance import Provenance
from qrl.study.experiment import Course, Experiment, Experimenter
from qrl.study.live import LIVE_LIBRARIES
from qrl.study.problem import Problem
from qrl.study.results import LiveResults, Results, TaskResults

_BATCHES = (30, 10, 5, 2, 1)  # seeds in a job
_SLOW_BATCH = 5  # where Python takes each step on a table
_BATCH_SECONDS = 90
_BASE_MB = 700  # Python and its libraries
_LEAN_STAGES = ("build_environment", "solve_environment", "modify_environment", "shield_environment")


@dataclass(frozen=True)
class Plan:
    jobs: dict[str, Job]  # by key
    publish: Job


def plan_study(config: Config, models: Mapping[str, str] | None = None) -> Plan:
    """`models` holds the digests of those that were built beforehand, by the environment's name."""
    digests = FileDigests()
    planned: dict[str, _Planner] = {}

    def planner_of(name: str) -> _Planner:
        if name not in planned:
            environment = config.environments[name]
            earlier = {} if environment.after is None else planner_of(environment.after).courses
            if environment.live_task is None:
                planned[name] = _EnvironmentPlanner(config, name, digests, earlier, (models or {}).get(name))
            else:
                planned[name] = _LivePlanner(config, name, digests, earlier)
        return planned[name]

    planners = [*map(planner_of, config.environments)]
    memory = _BASE_MB + sum(planner.memory_mb("write_report") - _BASE_MB for planner in planners)

    def submit(stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Job:
        return Job(stage, label, arguments, digests, libraries, memory)

    tasks, appearance = [planner.results for planner in planners], config.appearance
    own = [
        submit_outputs(each.submit, Request(each.results, appearance, config.study.export_limit)) for each in planners
    ]
    folders, bundles = zip(
        *submit_report(submit, tasks, own, appearance, Provenance.of(config.study, config.recipe)), strict=True
    )
    arguments = {"folders": folders, "bundles": bundles}
    publish = Job("publish_report", "the study", arguments, digests)

    jobs: dict[str, Job] = {}
    pending = [publish]
    while pending:
        job = pending.pop()
        if jobs.setdefault(job.key, job) is job:
            pending += job.inputs
    return Plan(jobs, publish)


def building(name: str, environment: Environment, digests: FileDigests, content: str | None = None) -> Job:
    arguments = {"environment": environment.bare()}
    return Job("build_environment", name, arguments, digests, environment.libraries(), content=content)


class _Planner:
    """Of one environment's jobs."""

    results: Results

    def __init__(self, config: Config, name: str, digests: FileDigests, earlier: dict[str, Course]) -> None:
        self.config, self.name, self.digests, self.environment = config, name, digests, config.environments[name]
        self.earlier = earlier  # each learner's course in the environment that this one comes after
        self.courses: dict[str, Course] = {}
        self.states, self.outcomes = ((self.environment.horizon or 1) * count for count in self.environment.size())

    def submit(self, stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any:
        return Job(stage, label, arguments, self.digests, libraries, self.memory_mb(stage))

    def memory_mb(self, stage: str) -> int:
        each_outcome = 150 if stage in _LEAN_STAGES else 350  # bytes, measured with some room
        return _BASE_MB + (each_outcome * self.outcomes + 1000 * self.states) // 2**20

    def experiments(self, problem: Any) -> list[Experiment]:
        experimenter = Experimenter(self.submit, self.name, self.environment, problem, self.config.study)
        experiments = []
        for name, candidates in self.config.learners_on(self.name).items():
            size = self._batch_size(candidates[0], experimenter.budget(candidates[0]))
            self.courses[name] = experimenter.run(name, candidates, size, self.earlier.get(name))
            experiments.append(self.courses[name].experiment)
            if name in self.earlier:
                experiments.append(experimenter.run(AFRESH.format(name), candidates, size).experiment)
        return experiments

    def _batch_size(self, learner: Learner, steps: int | None) -> int:
        """Fixed by the task and not by the number of seeds, so that more seeds reuse the full batches."""
        if self.environment.live_task is not None or not learner.is_built_in:
            return 1  # so that a fault in the user's code costs no finished seed
        if learner.knowledge == "observations":
            return _SLOW_BATCH
        seconds = 30e-9 * (steps or default_budget(self.outcomes // 2)) * learner.cost + 10e-6 * self.outcomes
        return next(size for size in _BATCHES if size * seconds <= _BATCH_SECONDS or size == 1)


class _LivePlanner(_Planner):
    def __init__(self, config: Config, name: str, digests: FileDigests, earlier: dict[str, Course]) -> None:
        super().__init__(config, name, digests, earlier)
        simulator = self.environment.model_copy(update={"steps": None})
        problem = self.submit("probe_simulator", name, LIVE_LIBRARIES, simulator=simulator)
        self.results = LiveResults(
            name, self.environment.plain(), problem, self.experiments(problem), config.swept.get(name)
        )


class _EnvironmentPlanner(_Planner):
    def __init__(
        self, config: Config, name: str, digests: FileDigests, earlier: dict[str, Course], content: str | None
    ) -> None:
        super().__init__(config, name, digests, earlier)
        environment, submit = self.environment, self.submit
        model: Any = building(name, environment, digests, content)
        model.memory_mb = self.memory_mb(model.stage)
        solving = {"discount": environment.discount, "solver": environment.solver}
        structure = submit("modify_environment", name, model=model)
        structure.threads = 1 if self.states < 5000 else 8
        problem = Problem(
            model, environment.discount, submit("solve_environment", name, model=model, **solving), structure
        )

        real_returns = []
        if environment.has_simulator:
            real_returns = submit("run_simulator", name, simulator=environment.bare(), problem=problem, runs=None)
        experiments, swept = self.experiments(problem), config.swept.get(name)
        self.results = TaskResults(
            name, environment.plain(), problem, environment.subgoals, experiments, swept, real_returns
        )
