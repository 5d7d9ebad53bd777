"""Draws the figures of a task that no learner's runs change."""

from pathlib import Path

from qrl.config.appearance import Appearance
from qrl.reporting.figures.catalogue import draw_all, task_plotters
from qrl.reporting.figures.theme import themed
from qrl.study.results import TaskResults


def draw_task(task: TaskResults, appearance: Appearance, folder: Path) -> None:
    with themed(appearance):
        draw_all(task, task_plotters(task), folder)
