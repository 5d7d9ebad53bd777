"""Draws the figures of an environment's runs, and writes the policies or agents that learned in it."""

from pathlib import Path

from qrl.config.appearance import Appearance
from qrl.reporting.figures.catalogue import draw_all, run_plotters
from qrl.reporting.figures.figure import unused_name
from qrl.reporting.figures.style import Palette
from qrl.reporting.figures.theme import themed
from qrl.reporting.tables.files import write_table
from qrl.reporting.tables.policies import losses
from qrl.reporting.tables.states import learned_policies
from qrl.study.results import TaskResults


def draw_environment(task: TaskResults, appearance: Appearance, folder: Path) -> None:
    with themed(appearance):
        draw_all(task, run_plotters(task, Palette(appearance)), folder)
    if task.learners and not task.live:
        write_table(learned_policies(task.mdp, task.learners), folder / "learned_policies.csv")
    if task.losses:
        write_table(losses(task), folder / "losses_by_choice.csv")
    taken: set[str] = set()
    for learner in task.learners:
        name = unused_name(f"agent_{learner.name[:80]}", taken)
        if (saved := learner.runs[0].agent) is not None:
            (folder / f"{name}.npz").write_bytes(saved.tobytes())
