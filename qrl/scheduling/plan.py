"""From a config to the jobs that carry it out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from qrl.agents.learner import Learner
from qrl.config.study import FROM_SCRATCH, Config
from qrl.environments.base import Environment
from qrl.policies.assessment import AssessedPolicy
from qrl.policies.fixed import Fixed
from qrl.scheduling.estimate import table_seconds
from qrl.scheduling.jobs import FileDigests, Job
from qrl.scheduling.outputs import Request, submit_outputs, submit_report, with_references, with_tree
from qrl.scheduling.provenance import Provenance
from qrl.scheduling.schedule import Schedule
from qrl.study.experiment import Experiment, Experimenter, TaskSequence
from qrl.study.problem import LIVE_LIBRARIES, TableProblem
from qrl.study.results import TaskResults

_BATCHES = (30, 10, 5, 2, 1)  # seeds in a job
_SLOW_BATCH = 5  # where Python takes each step on a table
_BATCH_SECONDS = 90
_BASE_MB = 700  # Python and its libraries
_LEAN_STAGES = ("build_environment", "solve_environment", "modify_environment", "shield_environment")


@dataclass(frozen=True)
class Plan:
    jobs: dict[str, Job]  # by key
    publish: Job

    def schedule(self) -> Schedule:
        return Schedule({key: job.scheduled() for key, job in self.jobs.items()})


def plan_study(config: Config, models: Mapping[str, str] | None = None) -> Plan:
    """`models` holds the digests of those that were built beforehand, by the environment's name."""
    digests = FileDigests()
    planned: dict[str, _Planner] = {}

    def planner_of(name: str) -> _Planner:
        if name not in planned:
            after = config.environments[name].after
            earlier = {} if after is None else planner_of(after).sequences
            planned[name] = _Planner(config, name, digests, earlier, (models or {}).get(name))
        return planned[name]

    planners = [*map(planner_of, config.environments)]
    memory = _BASE_MB + sum(planner.memory_mb("write_report") - _BASE_MB for planner in planners)

    def submit(stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Job:
        return Job(stage, label, arguments, digests, libraries, memory)

    tasks, appearance = [planner.results for planner in planners], config.appearance
    limit = config.study.export_limit
    own = [submit_outputs(each.submit, Request(each.results, appearance, limit)) for each in planners]
    folders, bundles = submit_report(submit, tasks, own, appearance, Provenance.of(config.study, config.recipe))
    publish = Job("publish_report", "the study", {"folders": folders, "bundles": bundles}, digests)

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
    """Plans one environment's jobs. `earlier` holds each learner's tasks up to the one that this comes after."""

    def __init__(
        self, config: Config, name: str, digests: FileDigests, earlier: dict[str, TaskSequence], content: str | None
    ) -> None:
        self.config, self.name, self.digests, self.earlier = config, name, digests, earlier
        environment = self.environment = config.environments[name]
        self.sequences: dict[str, TaskSequence] = {}
        self.states, self.outcomes = ((environment.horizon or 1) * count for count in environment.size())
        problem, real_returns = self._problem(content), []
        if environment.has_simulator:
            real_returns = self.submit("run_simulator", name, simulator=environment.bare(), problem=problem, runs=None)
        about = name, environment.describe(), environment.plain()
        experiments, swept = self._experiments(problem), config.swept.get(name)
        policies = [self._assessed(policy, own, problem) for policy, own in config.policies_on(name).items()]
        results = TaskResults(problem, environment.subgoals, *about, experiments, policies, [], swept, real_returns)
        self.results = with_tree(self.submit, with_references(self.submit, results), environment)

    def submit(self, stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any:
        return Job(stage, label, arguments, self.digests, libraries, self.memory_mb(stage), self.outcomes)

    def memory_mb(self, stage: str) -> int:
        each_outcome = 150 if stage in _LEAN_STAGES else 350  # bytes, measured with some room
        return _BASE_MB + (each_outcome * self.outcomes + 1000 * self.states) // 2**20

    def _problem(self, content: str | None) -> Any:
        environment, name = self.environment, self.name
        if environment.live_task is not None:
            simulator = environment.as_simulator()
            return self.submit("probe_simulator", name, LIVE_LIBRARIES, simulator=simulator)
        model: Any = building(name, environment, self.digests, content)
        model.memory_mb = self.memory_mb(model.stage)
        structure = self.submit("modify_environment", name, model=model)
        structure.threads = 1 if self.states < 5000 else 8
        solving = {"discount": environment.discount, "solver": environment.solver}
        solution = self.submit("solve_environment", name, model=model, **solving)
        return TableProblem(model, environment.discount, solution, structure)

    def _assessed(self, name: str, candidates: list[Fixed], problem: Any) -> AssessedPolicy:
        environment, label = self.environment, f"{name} on {self.name}"
        if isinstance(problem, TableProblem):
            task = {"environment": environment.bare(), "model": problem.model, "discount": problem.discount}
        else:
            task = {"environment": environment.as_simulator(), "model": None, "discount": None}
        bare = [candidate.model_copy(update={"only": None, "label": None}) for candidate in candidates]
        assessment = self.submit("assess_policy", label, ("pandas", *LIVE_LIBRARIES), candidates=bare, **task)
        return AssessedPolicy(name, candidates[0].describe(), assessment)

    def _experiments(self, problem: Any) -> list[Experiment]:
        experimenter = Experimenter(self.submit, self.name, self.environment, problem, self.config.study)
        experiments = []
        for name, candidates in self.config.learners_on(self.name).items():
            size = self._batch_size(candidates[0], experimenter.budget(candidates[0]))
            self.sequences[name] = experimenter.run(name, candidates, size, self.earlier.get(name))
            experiments.append(self.sequences[name].experiment)
            if name in self.earlier:
                experiments.append(experimenter.run(FROM_SCRATCH.format(name), candidates, size).experiment)
        return experiments

    def _batch_size(self, learner: Learner, steps: int | None) -> int:
        """It is fixed by the task and not by the number of seeds, so that more seeds reuse the full batches."""
        if self.environment.live_task is not None or not learner.is_built_in:
            return 1  # so that a fault in the user's code costs no finished seed
        if learner.knowledge == "observations":
            return _SLOW_BATCH
        seconds = table_seconds(learner, steps, self.outcomes)
        return next(size for size in _BATCHES if size * seconds <= _BATCH_SECONDS or size == 1)
