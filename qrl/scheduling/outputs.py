"""What a study publishes. The workflow's rules and jobs, and `qrl.report`, all follow from here."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from qrl.config.appearance import Appearance
from qrl.core.fingerprint import PACKAGE, files_digest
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
    needs_table: bool = True
    libraries: tuple[str, ...] = DRAWING


OUTPUTS = (
    Output("export_environment", "Exporting", lambda it: {"task": it.without_runs, "limit": it.export_limit}),
    Output("draw_task", "Drawing the task", lambda it: {"task": it.without_runs, "appearance": it.appearance.of_tasks}),
    Output(
        "draw_environment",
        "Drawing the runs on",
        lambda it: {"task": it.task, "appearance": it.appearance},
        needs_table=False,
        libraries=DRAWING + LIVE_LIBRARIES,
    ),
)
BUNDLED = (*(output.stage for output in OUTPUTS), "draw_study", "write_report")  # the stages that write a folder


def with_references(submit: Submit, task: TaskResults) -> TaskResults:
    """A chapter is about a decision if it has fixed policies, or no learners."""
    if not isinstance(problem := task.problem, TableProblem) or (task.experiments and not task.policies):
        return task
    solved = {"model": problem.model, "discount": problem.discount, "solution": problem.solution}
    return replace(task, references=submit("assess_references", task.name, **solved))


def submit_outputs(submit: Submit, request: Request) -> list[Any]:
    """Returns one task's bundles."""
    return [
        submit(output.stage, request.task.name, output.libraries, **output.arguments(request))
        for output in OUTPUTS
        if isinstance(request.task.problem, TableProblem) or not output.needs_table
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
