"""From a config to the jobs that carry it out."""

from dataclasses import dataclass
from typing import Any

from qrl.environments.base import Environment
from qrl.fingerprint import PACKAGE, files_digest
from qrl.learning.base import Learner
from qrl.learning.merging import merge_of
from qrl.learning.runs import default_budget
from qrl.learning.temporal_difference import Merge
from qrl.study.config import Config
from qrl.study.jobs import DRAWING, NUMERICAL, Job, library_version
from qrl.study.records import Records
from qrl.study.tuning import FIRST_TUNING_SEED, fitted

_BATCHES = (30, 10, 5, 2, 1)  # seeds in a job
_BATCH_SECONDS = 90
_LEAN_STAGES = ("build_environment", "solve_environment", "modify_environment")
_RECORDED = ("qualitative-rl", "snakemake", "gymnasium", "scikit-learn", *NUMERICAL, *DRAWING)


@dataclass(frozen=True)
class Plan:
    jobs: dict[str, Job]  # by key
    publish: Job


def plan_study(config: Config) -> Plan:
    records = Records()
    planners = [_EnvironmentPlanner(config, name, records) for name in config.environments]
    contents = {
        "tasks": [planner.task for planner in planners],
        "learners": list(config.learners),
        "bundles": [planner.bundles for planner in planners],
        "outline": config.outline.model_dump(exclude={"environments", "learners"}),
        "versions": {name: library_version(name) for name in _RECORDED},
        "templates": files_digest(sorted((PACKAGE / "report" / "templates").iterdir())),
    }
    memory = max(planner.memory_mb("write_report") for planner in planners)
    report = Job("write_report", "the study", contents, records, DRAWING, ".zip", memory)
    folders = [["", report], *([planner.name, job] for planner in planners for job in planner.bundles)]
    publish = Job("publish_report", "the study", {"folders": folders}, records, suffix=".done")

    jobs: dict[str, Job] = {}
    pending = [publish]
    while pending:
        job = pending.pop()
        if jobs.setdefault(job.key, job) is job:
            pending += job.inputs
    return Plan(jobs, publish)


class _EnvironmentPlanner:
    def __init__(self, config: Config, name: str, records: Records) -> None:
        self.name, self.outline, self.records = name, config.outline, records
        self.environment: Environment = config.environments[name]
        self.size = self.environment.size()

        environment, job = self.environment, self._job
        readers = {"gymnasium": ("gymnasium",), "table": ("pandas",)}.get(environment.kind, ())
        model = job("build_environment", name, {"environment": environment.bare()}, readers)
        problem = {"model": model, "discount": environment.discount}
        structure = job("modify_environment", name, {"model": model})
        structure.threads = 1 if self.size.states < 5000 else 8
        self.simulator = {"simulator": environment.bare()} if environment.has_simulator else {}
        optimum = job("solve_environment", name, problem | self.simulator)
        self.solved = problem | {"optimum": optimum, "structure": structure}

        analysed = self.solved | {"subgoals": environment.subgoals}
        entries = [self._entry(learner, candidates) for learner, candidates in config.learners_on(name).items()]
        self.task = analysed | {"name": name, "settings": environment.plain(), "entries": entries}
        self.bundles = [
            job("export_environment", name, analysed | {"limit": self.outline.export_limit}, DRAWING, ".zip"),
            job(
                "draw_environment",
                name,
                {"task": self.task, "learners": list(config.learners)},
                DRAWING,
                ".zip",
            ),
        ]

    def memory_mb(self, stage: str) -> int:
        each_outcome = 150 if stage in _LEAN_STAGES else 350  # bytes, measured with some room
        return 700 + (each_outcome * self.size.outcomes + 1000 * self.size.states) // 2**20

    def _job(
        self,
        stage: str,
        label: str,
        settings: dict[str, Any],
        libraries: tuple[str, ...] = (),
        suffix: str = ".npz",
    ) -> Job:
        return Job(stage, label, settings, self.records, libraries, suffix, self.memory_mb(stage))

    def _entry(self, name: str, candidates: list[Learner]) -> dict[str, Any]:
        """A learner's trials on the tuning seeds, if it has a choice to make, and its reported runs."""
        own = candidates[0].steps
        steps = (own.get(self.name) if isinstance(own, dict) else own) or self.environment.steps
        learners = [fitted(candidate, self.environment.subgoals) for candidate in candidates]
        label = f"{name} on {self.name}"
        tuning = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + self.outline.tuning_seeds)
        trials = [
            self._runs(f"{label}, candidate {number}", [learner], [], tuning, steps)
            for number, learner in enumerate(learners if learners[1:] else [], 1)
        ]
        runs = self._runs(label, learners, trials, range(self.outline.seeds), steps)
        entry = {"name": name, "knows": learners[0].knowledge, "trials": trials, "runs": runs}
        if self.simulator:
            trying = self.solved | self.simulator
            entry["real"] = [self._job("run_simulator", label, trying | {"runs": batch}) for batch in runs]
        return entry | {"candidates": [learner.plain() for learner in learners]}

    def _runs(
        self, label: str, learners: list[Learner], trials: list[list[Job]], seeds: range, steps: int | None
    ) -> list[Job]:
        arena = self.solved | {
            "steps": steps,
            "episode_limit": self.environment.episode_limit,
            "trials": trials,
        }
        whole, primary = arena | {"learners": learners}, arena | {"learners": [*map(_before_merge, learners)]}
        size, jobs = self._batch_size(learners[0], steps), []
        for batch in (seeds[first : first + size] for first in range(0, len(seeds), size)):
            name = f"{label}, {len(batch)} seeds from {batch[0]}"
            last = self._job("learn_primary", name, primary | {"seeds": list(batch)})
            if merge_of(learners[0]) is not None:
                merged = self._job("merge_states", name, whole | {"runs": last}, ("scikit-learn",))
                last = self._job("learn_merged", name, whole | {"runs": last, "merged": merged})
            jobs.append(last)
        return jobs

    def _batch_size(self, learner: Learner, steps: int | None) -> int:
        """Fixed by the task and not by the number of seeds, so that more seeds reuse the full batches."""
        budget = steps or default_budget(self.size.outcomes // 2)
        seconds = 30e-9 * budget * learner.cost + 10e-6 * self.size.outcomes
        return next(size for size in _BATCHES if size * seconds <= _BATCH_SECONDS or size == 1)


def _before_merge(learner: Learner) -> Learner:
    merge = merge_of(learner)
    return learner if merge is None else learner.model_copy(update={"merge": Merge(episode=merge.episode)})
