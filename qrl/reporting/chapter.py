"""Which figures a task can have, and which of them are worth a place in its report."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from qrl.environments.pursuit import pursuit_of
from qrl.reporting import hunt, learning_figures, live_figures, merge_figures, pursuit_figures, task_figures
from qrl.reporting.canvas.choice import can_be_drawn, canvas_of, is_one_map, mosaic_of
from qrl.reporting.figure import ReportFigure, save_figures
from qrl.reporting.style import Palette
from qrl.study.results import LiveResults, Results, TaskResults

Drawers = dict[str, Callable[[], ReportFigure | None]]  # by name; None where there is nothing to show


def draw_all(task: Results, drawers: Drawers, folder: Path) -> None:
    idle = set() if isinstance(task, LiveResults) else _uninformative(task)
    save_figures((draw() for name, draw in drawers.items() if name not in idle), folder)


def chapter_figures(task: Results, palette: Palette) -> Drawers:
    if isinstance(task, LiveResults):
        return live_drawers(task, palette)
    return task_drawers(task) | run_drawers(task, palette)


def task_drawers(task: TaskResults) -> Drawers:
    canvas, rules = cache(partial(canvas_of, task.mdp)), pursuit_of(task.mdp)
    drawers: Drawers = {
        "task": lambda: task_figures.as_parsed(task, canvas(every_state=task.mdp.layout is None)),
        "modify": lambda: task_figures.findings(task, canvas(every_state=True)),
        "values": lambda: task_figures.values(task, canvas(every_state=True)),
    }
    if rules is not None and rules.predators == 2:
        drawers["values_around_prey"] = partial(pursuit_figures.values_around_prey, task, rules)
    return drawers


def run_drawers(task: TaskResults, palette: Palette) -> Drawers:
    canvas, rules = cache(partial(canvas_of, task.mdp)), pursuit_of(task.mdp)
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
        drawers["hunt"] = partial(hunt.hunts, task, rules)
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


def _uninformative(task: TaskResults) -> set[str]:
    """`qrl.plot` still draws them if it is asked to."""
    mdp, structure = task.mdp, task.structure
    drawn, one_map = can_be_drawn(mdp), is_one_map(mdp)
    # Any other map of the task would be of one colour.
    is_walk = mdp.layout is not None and mdp.layout.arrows is not None and pursuit_of(mdp) is None
    has_picture = mdp.layout is not None and mdp.layout.picture is not None
    worthwhile = {
        "task": is_walk or has_picture or (drawn and mosaic_of(mdp) is None),
        "modify": drawn and (structure.subgoal | structure.bad).any(),
        "values": drawn,
        "policies": one_map,
        "groups": one_map
        and any((np.bincount(own) > 1).sum() > 1 for own in merge_figures.learned_groups(task).values()),
        "merged_graph": one_map,
    }
    return {name for name, is_worthwhile in worthwhile.items() if not is_worthwhile}
