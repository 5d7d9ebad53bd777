"""Draws an environment's figures, and writes the policies that were learned in it."""

from pathlib import Path

from qrl.report import tables
from qrl.report.chapter import draw_chapter
from qrl.report.style import Palette
from qrl.stages.script import run
from qrl.study.results import TaskResults


def draw_environment(task: TaskResults, learners: list[str], folder: Path) -> None:
    draw_chapter(task, Palette(learners), folder)
    if task.entries:
        tables.write_table(tables.learned_policies(task.mdp, task.entries), folder / "learned_policies.csv")


if __name__ == "__main__":
    run(draw_environment)
