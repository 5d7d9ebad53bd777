"""Draws an environment's figures, and writes the policies that were learned in it."""

from pathlib import Path

from qrl.report.chapter import draw_chapter
from qrl.report.style import Palette
from qrl.stages.script import Order, bundle, run
from qrl.study import tables
from qrl.study.results import Task


def draw_environment(order: Order, output: Path) -> None:
    task = Task(order["task"])
    with bundle(output) as folder:
        draw_chapter(task, Palette(order["learners"]), folder)
        if task.entries:
            tables.write_table(tables.learned_policies(task.mdp, task.entries), folder / "learned_policies.csv")


if __name__ == "__main__":
    run(draw_environment)
