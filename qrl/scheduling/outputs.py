"""What a study publishes. The workflow's rules and jobs, and `qrl.report`, all follow from here."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from qrl.config.appearance import Appearance
from qrl.core.fingerprint import PACKAGE, files_digest
from qrl.core.settings import TreeSettings
from qrl.environments.base import Environment
from qrl.scheduling.provenance import DRAWING, Provenance
from qrl.study.experiment import Submit
from qrl.study.problem import LIVE_LIBRARIES, TableProblem
from qrl.study.results import TaskResults


class Request(NamedTuple):
    """All that a task's outputs may depend on. Each takes only what it needs, so that other edits do not redo it."""

    task: TaskResults
    appearance: Appearance
    export_limit: int

    @property
    def without_runs(self) -> TaskResults:
        return TaskResults(self.task.problem, self.task.subgoals)


class Output(NamedTuple):
    """Files in a task's folder of the report. The stage takes the arguments and a `folder` to write them into."""

    stage: str
    doing: str  # for Snakemake's log
    arguments: Callable[[Request], dict[str, Any]]
    is_due: Callable[[TaskResults], bool] = lambda task: isinstance(task.problem, TableProblem)
    libraries: tuple[str, ...] = DRAWING


OUTPUTS = (
    Output("export_environment", "Exporting", lambda it: {"task": it.without_runs, "limit": it.export_limit}),
    Output("draw_task", "Drawing the task", lambda it: {"task": it.without_runs, "appearance": it.appearance.of_tasks}),
    Output(
        "draw_environment",
        "Drawing the runs on",
        lambda it: {"task": replace(it.task, tree=None), "appearance": it.appearance},
        is_due=lambda task: True,
        libraries=DRAWING + LIVE_LIBRARIES,
    ),
    Output(
        "draw_tree",
        "Drawing the tree of",
        lambda it: {"task": replace(it.without_runs, tree=it.task.tree), "appearance": it.appearance.of_tasks},
        is_due=lambda task: task.tree is not None,
    ),
)
BUNDLED = (*(output.stage for output in OUTPUTS), "draw_study", "write_report")  # the stages that write a folder


def with_references(submit: Submit, task: TaskResults) -> TaskResults:
    """A chapter is about a decision if it has fixed policies, or no learners."""
    if not isinstance(problem := task.problem, TableProblem) or (task.experiments and not task.policies):
        return task
    solved = {"model": problem.model, "discount": problem.discount, "solution": problem.solution}
    return replace(task, references=submit("assess_references", task.name, **solved))


def with_tree(submit: Submit, task: TaskResults, environment: Environment) -> TaskResults:
    """On a live task it comes from the first seed of the learner that ended best."""
    given, is_live = environment.tree, environment.live_task is not None
    is_possible = bool(task.experiments) if is_live else environment.has_variables
    if task.tree is not None or given is False or not (given or is_possible):
        return task
    asked = {"settings": given if isinstance(given, TreeSettings) else TreeSettings(), "is_asked": bool(given)}
    simulator = environment.as_simulator() if is_live else None
    runs = {experiment.name: experiment.runs[0] for experiment in task.experiments if is_live}
    tree = submit("grow_tree", task.name, LIVE_LIBRARIES, **asked, problem=task.problem, simulator=simulator, runs=runs)
    return replace(task, tree=tree)


def submit_outputs(submit: Submit, request: Request) -> list[Any]:
    """Returns one task's bundles."""
    return [
        submit(output.stage, request.task.name, output.libraries, **output.arguments(request))
        for output in OUTPUTS
        if output.is_due(request.task)
    ]


def submit_report(
    submit: Submit, tasks: list[TaskResults], bundles: list[list[Any]], appearance: Appearance, provenance: Provenance
) -> tuple[list[str], list[Any]]:
    """Returns the folder of every bundle of the report, and the bundles. `bundles` holds those of each task."""
    shared = {"tasks": tasks, "appearance": appearance}
    across = submit("draw_study", "the study", DRAWING, **shared)
    templates = files_digest(sorted((PACKAGE / "reporting/page/templates").iterdir()))
    parts = {"across": across, "bundles": bundles, "provenance": provenance, "templates": templates}
    page = submit("write_report", "the study", DRAWING, **shared, **parts)
    folders = [task.name for task, own in zip(tasks, bundles, strict=True) for _ in own]
    return ["", "", *folders], [page, across, *chain(*bundles)]
