"""Draws the figures across tasks, and writes the study's tables."""

from pathlib import Path

import numpy as np

from qrl.config.appearance import Appearance
from qrl.reporting import tables
from qrl.reporting.figure import save_figures
from qrl.reporting.study_figures import study_figures
from qrl.reporting.style import Palette
from qrl.reporting.theme import themed
from qrl.study.results import StudyResults
from qrl.study.score_matrix import ScoreMatrix


def draw_study(study: StudyResults, appearance: Appearance, folder: Path) -> None:
    scores = ScoreMatrix.of(study.tasks)
    np.savez(folder / "scores.npz", scores=scores.final(), learners=scores.learners, environments=scores.environments)
    tables.write_table(tables.curves(study.entries), folder / "curves.csv")
    with themed(appearance):
        save_figures(study_figures(study.tasks, scores, Palette(appearance)), folder)
