"""What a study publishes. The workflow's rules and jobs, and `qrl.report`, all follow from here."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from qrl.config.appearance import Appearance
from qrl.fingerprint import PACKAGE, files_digest
from qrl.scheduling.provenance import DRAWING, Provenance
from qrl.study.experiment import Submit
from qrl.study.live import LIVE_LIBRARIES
from qrl.study.results import LiveResults, Results, StudyResults, TaskResults


class Request(NamedTuple):
    """All that a task's outputs may depend on. Each takes only what it needs, so that other edits do not redo it."""

    task: Any  # the results, of the output's kind
    appearance: Appearance
    export_limit: int

    @property
    def without_runs(self) -> TaskResults:
        return TaskResults("", {}, self.task.problem, self.task.subgoals, [])


class Output(NamedTuple):
    """Files in a task's folder of the report. The stage takes the arguments and a `folder` to write them into."""

    stage: str
    doing: str  # for Snakemake's log
    kind: type[Results]
    arguments: Callable[[Request], dict[str, Any]]
    libraries: tuple[str, ...] = ()


def _whole(request: Request) -> dict[str, Any]:
    return {"task": request.task, "appearance": request.appearance}


OUTPUTS = (
    Output(
        "export_environment", "Exporting", TaskResults, lambda it: {"task": it.without_runs, "limit": it.export_limit}
    ),
    Output(
        "draw_task",
        "Drawing the task",
        TaskResults,
        lambda it: {"task": it.without_runs, "appearance": replace(it.appearance, learners=[], labels={})},
    ),
    Output("draw_environment", "Drawing the runs on", TaskResults, _whole),
    Output("draw_live", "Drawing the runs on", LiveResults, _whole, LIVE_LIBRARIES),
)
BUNDLED = (*(output.stage for output in OUTPUTS), "draw_study", "write_report")  # the stages that write a folder


def submit_outputs(submit: Submit, request: Request) -> list[Any]:
    """One task's bundles."""
    return [
        submit(output.stage, request.task.name, DRAWING + output.libraries, **output.arguments(request))
        for output in OUTPUTS
        if isinstance(request.task, output.kind)
    ]


def submit_report(
    submit: Submit, tasks: list[Results], bundles: list[list[Any]], appearance: Appearance, provenance: Provenance
) -> list[tuple[str, Any]]:
    """Every bundle of the report, with its folder. `bundles` holds those of each task."""
    shared = {"study": StudyResults.of(tasks), "appearance": appearance}
    across = submit("draw_study", "the study", DRAWING, **shared)
    templates = files_digest(sorted((PACKAGE / "reporting" / "templates").iterdir()))
    parts = {"across": across, "bundles": bundles, "provenance": provenance, "templates": templates}
    page = submit("write_report", "the study", DRAWING, **shared, **parts)
    return [
        ("", page),
        ("", across),
        *((task.name, each) for task, own in zip(tasks, bundles, strict=True) for each in own),
    ]
