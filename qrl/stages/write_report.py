"""Writes the study's tables, the figures across tasks, and the page."""

from pathlib import Path

from qrl.report.page import write_page
from qrl.report.style import Palette
from qrl.stages.script import Order, bundle, run
from qrl.study.results import Task


def write_report(order: Order, output: Path) -> None:
    tasks = [Task(settings) for settings in order["tasks"]]
    bundles = [[Path(path) for path in paths] for paths in order["bundles"]]
    with bundle(output) as folder:
        write_page(tasks, bundles, Palette(order["learners"]), order["outline"], order["versions"], folder)


if __name__ == "__main__":
    run(write_report)
