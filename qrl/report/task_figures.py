"""Figures of a task itself: as parsed, as Modify sees it, and its policies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from qrl.arrays import Bools, totals
from qrl.graph import REDRAW
from qrl.report.canvas import Canvas
from qrl.report.figure import ReportFigure
from qrl.report.tables import action_lists, by_state
from qrl.study.results import TaskResults


def as_parsed(task: TaskResults, canvas: Canvas) -> ReportFigure:
    mdp, graph = task.mdp, task.mdp.graph
    arriving = graph.successor != REDRAW
    # Nothing arrives at step 0 of a horizon, the one that is drawn, so all steps are taken together.
    layers = mdp.horizon or 1
    places = mdp.states // layers
    place = graph.successor[arriving] % places
    chance = np.tile(totals(place, mdp.probability[arriving], places), layers)
    paid = np.tile(totals(place, (mdp.probability * mdp.reward)[arriving], places), layers)
    reward = np.divide(paid, chance, out=np.full(mdp.states, np.nan), where=chance > 0).round(9)
    ordinary = reward[~graph.terminal & ~graph.goal & (chance > 0)]
    low, high = (ordinary.min(), ordinary.max()) if len(ordinary) else (0, 0)

    figure, (ax,) = canvas.panels([""])
    data = by_state(mdp, start=mdp.start, goal=graph.goal.astype(int), reward_on_arriving=reward)
    if mdp.layout is not None and mdp.layout.picture is not None:
        ax.imshow(mdp.layout.picture, extent=(*ax.get_xlim(), *ax.get_ylim()))
        return ReportFigure("task", "The task", "The environment's own picture of its start.", figure, data)
    scale = canvas.shade(ax, reward, "YlOrBr_r", Normalize(low - (high - low or 1) / 3, high))
    bar = figure.colorbar(scale, ax=ax, label="mean reward on arriving", shrink=0.7)
    bar.set_ticks(np.unique(np.linspace(low, high, 5)).tolist())
    spread = graph.starts.sum() > max(1, mdp.states / 2)
    _marks(ax, canvas, {"start": graph.starts & (not spread), "goal": graph.goal})
    starts = f"any of {graph.starts.sum():,} states" if spread else "the marked states"
    caption = f"As qrl read it. Episodes start in {starts}. Endings may pay beyond the colour scale.{canvas.note}"
    return ReportFigure("task", "The task", caption, figure, data)


def findings(task: TaskResults, canvas: Canvas) -> ReportFigure:
    structure = task.structure
    figure, (ax,) = canvas.panels([""])
    canvas.group(ax, structure.region + 1, pale=True)
    _marks(ax, canvas, {"subgoal": structure.subgoal, "bad state": structure.bad, "goal": task.mdp.graph.goal})
    choice = task.subgoals
    origin = (
        "one for each passage between the coloured regions"
        if choice == "modify"
        else "drawn at random"
        if choice == "random"
        else "as listed"
    )
    caption = (
        f"Subgoals: {structure.subgoal.sum():,}, {origin}. Bad states: {structure.bad.sum():,}; in a task with a goal, "
        "these are the other endings, states that can reach no goal, and the mouths of dead ends. Modify uses the "
        f"graph alone.{canvas.note}"
    )
    flags = {"subgoal": structure.subgoal.astype(int), "bad": structure.bad.astype(int)}
    data = by_state(task.mdp, betweenness=structure.betweenness, region=structure.region, **flags)
    return ReportFigure("modify", "Subgoals and bad states", caption, figure, data)


def values(task: TaskResults, canvas: Canvas) -> ReportFigure:
    optimum = task.optimum
    figure, (ax,) = canvas.panels([""])
    figure.colorbar(canvas.shade(ax, optimum.values, "summer"), ax=ax, label="optimal value", shrink=0.7)
    canvas.arrows(ax, optimum.best)
    bound = 10 ** np.ceil(np.log10(max(optimum.error_bound, 1e-300)))
    precision = "in the estimated model" if task.mdp.estimated else f"to within {bound:.0e}"
    caption = f"Each state's optimal value, {precision}, and an optimal action where there is room.{canvas.note}"
    data = by_state(task.mdp, optimal_value=optimum.values, best_actions=action_lists(task.mdp, optimum.best))
    return ReportFigure("values", "Optimal values and policy", caption, figure, data)


def policies(task: TaskResults, canvas: Canvas) -> ReportFigure | None:
    if not task.entries:
        return None
    mdp, graph, optimum = task.mdp, task.mdp.graph, task.optimum
    chosen = [graph.evenly(optimum.best), *(np.asarray(entry.runs[0].policy) for entry in task.entries)]
    loss = np.minimum(optimum.gaps, 1e300)
    losses = [totals(graph.state_of_pair, loss * policy, mdp.states) for policy in chosen]
    losses = [np.where(graph.reachable, state_loss, np.nan) for state_loss in losses]
    worst = np.quantile(loss[(loss > 0) & (loss < 1e300)], 0.9) if ((loss > 0) & (loss < 1e300)).any() else 1.0

    figure, axes = canvas.panels(["optimal", *(entry.name for entry in task.entries)])
    for ax, policy, state_loss in zip(axes, chosen, losses, strict=True):
        scale = canvas.shade(ax, state_loss, "Reds", Normalize(0, worst))
        canvas.arrows(ax, policy)
    figure.colorbar(scale, ax=axes, label="value lost by this choice", shrink=0.5, extend="max", aspect=30)
    caption = (
        "The optimal policy beside each learner's final one, for the first seed. Red is what a state's choice loses "
        "if the optimal policy follows it. Grey states are never reached."
    ) + canvas.note
    columns = {f"loss: {entry.name}": state_loss for entry, state_loss in zip(task.entries, losses[1:], strict=True)}
    return ReportFigure("policies", "Optimal and learned policies", caption, figure, by_state(mdp, **columns))


def _marks(ax: Axes, canvas: Canvas, marked: dict[str, Bools]) -> None:
    present = {what: states for what, states in marked.items() if states.any()}
    handles = [canvas.mark(ax, states, what) for what, states in present.items()]
    if handles:
        ax.legend(handles, list(present), loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
