"""Draws a task's decision tree, and writes it out."""

from pathlib import Path

from qrl.config.appearance import Appearance
from qrl.reporting.figures.catalogue import tree_plotters
from qrl.reporting.figures.figure import save_figures
from qrl.reporting.figures.theme import themed
from qrl.study.results import TaskResults
from qrl.trees.export import WRITERS, write_tree


def draw_tree(task: TaskResults, appearance: Appearance, folder: Path) -> None:
    if task.rule is None:
        return
    for suffix in WRITERS:
        write_tree(task.rule.tree, folder / f"tree{suffix}")
    with themed(appearance):
        save_figures((draw() for draw in tree_plotters(task).values()), folder)
