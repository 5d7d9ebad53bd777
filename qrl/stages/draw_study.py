"""Draws the figures across tasks, and writes the study's tables."""

from pathlib import Path

import numpy as np

from qrl.config.appearance import Appearance
from qrl.reporting.figures.figure import save_figures
from qrl.reporting.figures.study import study_figures
from qrl.reporting.figures.style import Palette
from qrl.reporting.figures.theme import themed
from qrl.reporting.tables.files import write_table
from qrl.reporting.tables.study import by_task, curves
from qrl.study.results import TaskResults
from qrl.study.score_matrix import ScoreMatrix


def draw_study(tasks: list[TaskResults], appearance: Appearance, folder: Path) -> None:
    scores = ScoreMatrix.of(tasks)
    np.savez(folder / "scores.npz", scores=scores.final(), learners=scores.learners, environments=scores.environments)
    write_table(curves(by_task(tasks)), folder / "curves.csv")
    with themed(appearance):
        save_figures(study_figures(tasks, scores, Palette(appearance)), folder)
