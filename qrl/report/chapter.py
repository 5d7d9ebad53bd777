"""Which figures a task gets, in the order of the report."""

from collections.abc import Iterator
from pathlib import Path

from qrl.environments.pursuit import pursuit_of
from qrl.report import learning_figures, merge_figures, pursuit_figures, task_figures
from qrl.report.canvas import Canvas
from qrl.report.figure import ReportFigure, save_figures
from qrl.report.style import Palette
from qrl.study.results import TaskResults


def draw_chapter(task: TaskResults, palette: Palette, folder: Path) -> None:
    save_figures(_figures(task, palette), folder)


def _figures(task: TaskResults, palette: Palette) -> Iterator[ReportFigure | None]:
    canvas, rules = Canvas(task.mdp), pursuit_of(task.mdp)
    yield task_figures.as_parsed(task, canvas)
    yield task_figures.findings(task, canvas)
    yield merge_figures.groups(task, canvas)
    yield merge_figures.merged_graphs(task, canvas, palette)
    yield merge_figures.value_lost(task, palette)
    yield task_figures.values(task, canvas)
    if rules is not None and rules.predators == 2:
        yield pursuit_figures.values_around_prey(task, rules)
    if not task.entries:
        return
    yield task_figures.policies(task, canvas)
    yield learning_figures.scores(task, palette)
    yield learning_figures.regret(task, palette)
    yield learning_figures.returns(task, palette)
    if rules is not None:
        yield pursuit_figures.capture_times(task, palette)
        yield pursuit_figures.policy_capture_times(task, palette)
        yield pursuit_figures.hunts(task, rules)
    yield learning_figures.sensitivity(task, palette)
    yield learning_figures.bad_entries(task, palette)
