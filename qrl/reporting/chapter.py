"""Which figures a task gets, in the order of the report."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from qrl.environments.pursuit import pursuit_of
from qrl.reporting import learning_figures, live_figures, merge_figures, pursuit_figures, task_figures
from qrl.reporting.canvas import Canvas
from qrl.reporting.figure import ReportFigure, save_figures
from qrl.reporting.style import Palette
from qrl.study.results import LiveResults, Results, TaskResults

Drawers = dict[str, Callable[[], ReportFigure | None]]  # by name; None where there is nothing to show


def draw_all(drawers: Drawers, folder: Path) -> None:
    save_figures((draw() for draw in drawers.values()), folder)


def chapter_figures(task: Results, palette: Palette) -> Drawers:
    return (
        live_drawers(task, palette)
        if isinstance(task, LiveResults)
        else task_drawers(task) | run_drawers(task, palette)
    )


def task_drawers(task: TaskResults) -> Drawers:
    canvas, rules = cache(partial(Canvas, task.mdp)), pursuit_of(task.mdp)
    drawers: Drawers = {
        "task": lambda: task_figures.as_parsed(task, canvas()),
        "modify": lambda: task_figures.findings(task, canvas()),
        "values": lambda: task_figures.values(task, canvas()),
    }
    if rules is not None and rules.predators == 2:
        drawers["values_around_prey"] = partial(pursuit_figures.values_around_prey, task, rules)
    return drawers


def run_drawers(task: TaskResults, palette: Palette) -> Drawers:
    canvas, rules = cache(partial(Canvas, task.mdp)), pursuit_of(task.mdp)
    drawers: Drawers = {
        "groups": lambda: merge_figures.groups(task, canvas(), palette),
        "merged_graph": lambda: merge_figures.merged_graphs(task, canvas(), palette),
        "value_lost": partial(merge_figures.value_lost, task, palette),
    }
    if not task.entries:
        return drawers
    drawers["policies"] = lambda: task_figures.policies(task, canvas(), palette)
    drawers["score"] = partial(learning_figures.scores, task, palette)
    drawers["regret"] = partial(learning_figures.regret, task, palette)
    drawers["returns"] = partial(learning_figures.returns, task, palette)
    if rules is not None:
        drawers["capture_times"] = partial(pursuit_figures.capture_times, task, palette)
        drawers["policy_capture_times"] = partial(pursuit_figures.policy_capture_times, task, palette)
        drawers["hunt"] = partial(pursuit_figures.hunts, task, rules)
    drawers["sensitivity"] = partial(learning_figures.sensitivity, task, palette)
    drawers["bad_entries"] = partial(learning_figures.bad_entries, task, palette)
    return drawers


def live_drawers(task: LiveResults, palette: Palette) -> Drawers:
    learned = cache(partial(live_figures.Learned.of, task, palette))
    drawers: Drawers = {
        "returns": partial(live_figures.returns, task, palette),
        "groups": lambda: live_figures.groups(*found) if (found := learned()) else None,
        "value_and_policy": lambda: live_figures.value_and_policy(*found) if (found := learned()) else None,
        "sensitivity": partial(learning_figures.sensitivity, task, palette),
    }
    return drawers if task.entries else {}
