"""Writes the study's tables, the figures across tasks, and the page."""

from pathlib import Path

from qrl.report.page import write_page
from qrl.report.style import Palette
from qrl.stages.script import run
from qrl.study.results import LiveResults, Results, TaskResults


def write_report(
    tasks: list[TaskResults],
    live_tasks: list[LiveResults],
    order: list[str],  # of both kinds' names, and of the bundles
    bundles: list[list[Path]],
    learners: list[str],
    seeds: dict[str, int],
    versions: dict[str, str],
    templates: str,  # their digest, which only enters the job's key
    folder: Path,
) -> None:
    both: list[Results] = [*tasks, *live_tasks]
    write_page(
        sorted(both, key=lambda task: order.index(task.name)), bundles, Palette(learners), seeds, versions, folder
    )


if __name__ == "__main__":
    run(write_report)
