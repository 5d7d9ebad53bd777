"""Writes the study's tables, the figures across tasks, and the page."""

from pathlib import Path

from qrl.config.appearance import Appearance
from qrl.reporting.page import write_page
from qrl.reporting.style import Palette
from qrl.reporting.theme import themed
from qrl.stages.script import run
from qrl.study.results import LiveResults, Results, TaskResults


def write_report(
    tasks: list[TaskResults],
    live_tasks: list[LiveResults],
    order: list[str],  # of both kinds' names, and of the bundles
    bundles: list[list[Path]],
    appearance: Appearance,
    seeds: dict[str, float],
    versions: dict[str, str],
    templates: str,  # their digest, which only enters the job's key
    folder: Path,
) -> None:
    both: list[Results] = [*tasks, *live_tasks]
    with themed(appearance):
        write_page(
            sorted(both, key=lambda task: order.index(task.name)), bundles, Palette(appearance), seeds, versions, folder
        )


if __name__ == "__main__":
    run(write_report)
