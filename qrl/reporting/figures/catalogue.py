"""Which figures a task can have, and which of them are worth a place in its report."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from qrl.environments.live import LiveTask
from qrl.environments.pursuit import pursuit_of
from qrl.reporting.figures import hunt, learning, live_tasks, logs, merging, policies, pursuit, tasks, trees
from qrl.reporting.figures.canvas.choice import can_be_drawn, canvas_of, is_one_map, mosaic_of
from qrl.reporting.figures.figure import ReportFigure, save_figures
from qrl.reporting.figures.style import Palette
from qrl.study.results import TaskResults

Plotters = dict[str, Callable[[], ReportFigure | None]]  # by name; None where there is nothing to show


def draw_all(task: TaskResults, plotters: Plotters, folder: Path) -> None:
    idle = set() if task.live else _uninformative(task)
    save_figures((draw() for name, draw in plotters.items() if name not in idle), folder)


def chapter_figures(task: TaskResults, palette: Palette) -> Plotters:
    return ({} if task.live else task_plotters(task)) | run_plotters(task, palette) | tree_plotters(task)


def tree_plotters(task: TaskResults) -> Plotters:
    if task.tree is None or task.rule is None:
        return {}
    visited = cache(partial(trees.Visited, task, task.tree))
    return {
        "tree": lambda: trees.diagram(visited()),
        "tree_regions": lambda: trees.regions(task, visited()),
        "tree_leaves": partial(trees.value_by_leaves, task, task.tree),
    }


def task_plotters(task: TaskResults) -> Plotters:
    canvas, rules = cache(partial(canvas_of, task.mdp)), pursuit_of(task.mdp)
    plotters: Plotters = {
        "task": lambda: tasks.as_parsed(task, canvas(every_state=task.mdp.layout is None)),
        "modify": lambda: tasks.findings(task, canvas(every_state=True)),
        "values": lambda: (
            tasks.values_along(task)
            if tasks.is_along_one_variable(task.mdp)
            else tasks.values(task, canvas(every_state=True))
        ),
    }
    if (advice := task.table.solution.advice) is not None:
        plotters["evidence"] = partial(logs.evidence, task.mdp, advice)
        plotters["evidence_map"] = lambda: logs.evidence_map(task.mdp, advice, canvas(every_state=True))
    if rules is not None and rules.predators == 2:
        plotters["values_around_prey"] = partial(pursuit.values_around_prey, task, rules)
    return plotters


def run_plotters(task: TaskResults, palette: Palette) -> Plotters:
    if task.live:
        return _live_plotters(task, task.live, palette)
    canvas, rules = cache(partial(canvas_of, task.mdp)), pursuit_of(task.mdp)
    plotters: Plotters = {
        "groups": lambda: merging.groups(task, canvas(), palette),
        "merged_graph": lambda: merging.merged_graphs(task, canvas(), palette),
        "value_lost": partial(merging.value_lost, task, palette),
    }
    if task.compared:
        plotters["risk"] = partial(policies.risk, task, palette)
        plotters["losses"] = lambda: policies.losses(task, canvas(), palette)
    if not task.learners:
        return plotters
    plotters["policies"] = lambda: tasks.policies(task, canvas(), palette)
    plotters["score"] = partial(learning.scores, task, palette)
    plotters["regret"] = partial(learning.regret, task, palette)
    plotters["returns"] = partial(learning.returns, task, palette)
    if rules is not None:
        plotters["capture_times"] = partial(pursuit.capture_times, task, palette)
        plotters["policy_capture_times"] = partial(pursuit.policy_capture_times, task, palette)
        plotters["hunt"] = partial(hunt.hunts, task, rules)
    plotters["sensitivity"] = partial(learning.sensitivity, task, palette)
    plotters["bad_entries"] = partial(learning.bad_entries, task, palette)
    return plotters


def _live_plotters(task: TaskResults, live: LiveTask, palette: Palette) -> Plotters:
    learned = cache(partial(live_tasks.first_learned, task, live, palette))
    plotters: Plotters = {
        "returns": partial(live_tasks.returns, task, live, palette),
        "groups": lambda: live_tasks.groups(*found, live.action_names) if (found := learned()) else None,
        "value_and_policy": lambda: (
            live_tasks.value_and_policy(*found, live.action_names) if (found := learned()) else None
        ),
        "sensitivity": partial(learning.sensitivity, task, palette),
    }
    risk: Plotters = {"risk": partial(policies.risk, task, palette)} if task.policies else {}
    return risk | (plotters if task.learners else {})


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
        "values": drawn or (tasks.is_along_one_variable(mdp) and _is_orderly(task)),
        "losses": drawn,
        "evidence_map": one_map,
        "policies": one_map,
        "groups": one_map and any((np.bincount(own) > 1).sum() > 1 for own in merging.learned_groups(task).values()),
        "merged_graph": one_map,
    }
    return {name for name, is_worthwhile in worthwhile.items() if not is_worthwhile}


def _is_orderly(task: TaskResults) -> bool:
    """Returns whether the one variable means anything: whether neighbours along it have close values."""
    mdp, (variable,) = task.mdp, task.mdp.timeless_variables.values()
    values = task.optimum.values[variable[: mdp.layer_size].argsort()]
    return bool(np.abs(np.diff(values := values[np.isfinite(values)])).sum() <= len(values) * values.std() / 2)
