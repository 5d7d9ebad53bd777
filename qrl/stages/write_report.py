"""Writes the study's tables, the figures across tasks, and the page."""

from pathlib import Path

from qrl.report.page import write_page
from qrl.report.style import Palette
from qrl.stages.script import run
from qrl.study.results import TaskResults


def write_report(
    tasks: list[TaskResults],
    bundles: list[list[Path]],
    learners: list[str],
    seeds: dict[str, int],
    versions: dict[str, str],
    templates: str,  # their digest, which only enters the job's key
    folder: Path,
) -> None:
    write_page(tasks, bundles, Palette(learners), seeds, versions, folder)


if __name__ == "__main__":
    run(write_report)
