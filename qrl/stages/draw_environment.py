"""Draws the figures of an environment's runs, and writes the policies that were learned in it."""

from pathlib import Path

from qrl.config.appearance import Appearance
from qrl.reporting import tables
from qrl.reporting.chapter import draw_all, run_drawers
from qrl.reporting.style import Palette
from qrl.reporting.theme import themed
from qrl.study.results import TaskResults


def draw_environment(task: TaskResults, appearance: Appearance, folder: Path) -> None:
    with themed(appearance):
        draw_all(task, run_drawers(task, Palette(appearance)), folder)
    if task.entries:
        tables.write_table(tables.learned_policies(task.mdp, task.entries), folder / "learned_policies.csv")
