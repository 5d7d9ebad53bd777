"""Figures of a task itself: as parsed, as Modify sees it, and its policies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from qrl.arrays import Bools, Floats, totals
from qrl.graph import REDRAW
from qrl.mdp import MDP
from qrl.reporting.canvas import Canvas
from qrl.reporting.figure import ReportFigure
from qrl.reporting.style import Palette
from qrl.reporting.tables import action_lists, by_state
from qrl.study.results import TaskResults


def as_parsed(task: TaskResults, canvas: Canvas) -> ReportFigure:
    figure, (ax,) = canvas.panels([""])
    mdp, caption = task.mdp, draw_task(ax, task, canvas)
    data = by_state(mdp, start=mdp.start, goal=mdp.graph.goal.astype(int), reward_on_arriving=_on_arriving(mdp))
    return ReportFigure("task", "The task", caption, figure, data)


def draw_task(ax: Axes, task: TaskResults, canvas: Canvas) -> str:
    """Returns its caption."""
    mdp, graph, reward = task.mdp, task.mdp.graph, _on_arriving(task.mdp)
    if mdp.layout is not None and mdp.layout.picture is not None:
        ax.imshow(mdp.layout.picture, extent=(*ax.get_xlim(), *ax.get_ylim()))
        return "The environment's own picture of its start."
    ordinary = reward[~graph.terminal & ~graph.goal & ~np.isnan(reward)]
    low, high = (ordinary.min(), ordinary.max()) if len(ordinary) else (0, 0)
    scale = canvas.shade(ax, reward, "YlOrBr_r", Normalize(low - (high - low or 1) / 3, high))
    bar = ax.figure.colorbar(scale, ax=ax, label="mean reward on arriving", shrink=0.7)
    bar.set_ticks(np.unique(np.linspace(low, high, 5)).tolist())
    spread = graph.starts.sum() > max(1, mdp.states / 2)
    _marks(ax, canvas, {"start": graph.starts & (not spread), "goal": graph.goal})
    starts = f"any of {graph.starts.sum():,} states" if spread else "the marked states"
    return f"As qrl read it. Episodes start in {starts}. Endings may pay beyond the colour scale.{canvas.note}"


def _on_arriving(mdp: MDP) -> Floats:
    """Nothing arrives at step 0 of a horizon, the one that is drawn, so all steps are taken together."""
    arriving, layers = mdp.graph.successor != REDRAW, mdp.horizon or 1
    places = mdp.states // layers
    place = mdp.graph.successor[arriving] % places
    chance = np.tile(totals(place, mdp.probability[arriving], places), layers)
    paid = np.tile(totals(place, (mdp.probability * mdp.reward)[arriving], places), layers)
    return np.divide(paid, chance, out=np.full(mdp.states, np.nan), where=chance > 0).round(9)


def findings(task: TaskResults, canvas: Canvas) -> ReportFigure:
    figure, (ax,) = canvas.panels([""])
    structure, caption = task.structure, draw_findings(ax, task, canvas)
    flags = {"subgoal": structure.subgoal.astype(int), "bad": structure.bad.astype(int)}
    data = by_state(task.mdp, betweenness=structure.betweenness, **flags, region=structure.region)
    return ReportFigure("modify", "Subgoals and bad states", caption, figure, data)


def draw_findings(ax: Axes, task: TaskResults, canvas: Canvas) -> str:
    structure, origins = task.structure, {"modify": "one for each passage", "random": "drawn at random"}
    canvas.group(ax, structure.region + 1, pale=True)
    _marks(ax, canvas, {"subgoal": structure.subgoal, "bad state": structure.bad, "goal": task.mdp.graph.goal})
    return (
        f"Subgoals: {structure.subgoal.sum():,}, {origins.get(str(task.subgoals), 'as listed')}. Colours show the "
        f"regions between the passages. Bad states: {structure.bad.sum():,}; in a task with a goal, these are the "
        "other endings, states that can reach no goal, and the mouths of dead ends. Modify uses the graph alone."
        f"{canvas.note}"
    )


def values(task: TaskResults, canvas: Canvas) -> ReportFigure:
    figure, (ax,) = canvas.panels([""])
    optimum, caption = task.optimum, draw_values(ax, task, canvas)
    data = by_state(task.mdp, optimal_value=optimum.values, best_actions=action_lists(task.mdp, optimum.best))
    return ReportFigure("values", "Optimal values and policy", caption, figure, data)


def draw_values(ax: Axes, task: TaskResults, canvas: Canvas) -> str:
    optimum = task.optimum
    acting = np.where(task.mdp.graph.terminal, np.nan, optimum.values)  # an ending's 0 would stretch the scale
    ax.figure.colorbar(canvas.shade(ax, acting, "summer"), ax=ax, label="optimal value", shrink=0.7)
    canvas.arrows(ax, optimum.best)
    bound = 10 ** np.ceil(np.log10(max(optimum.error_bound, 1e-300)))
    precision = "in the estimated model" if task.mdp.estimated else f"to within {bound:.0e}"
    return f"Each state's optimal value, {precision}, and an optimal action. Endings are grey.{canvas.note}"


def policies(task: TaskResults, canvas: Canvas, palette: Palette) -> ReportFigure | None:
    if not task.entries:
        return None
    mdp, graph, optimum = task.mdp, task.mdp.graph, task.optimum
    chosen = [graph.evenly(optimum.best), *(np.asarray(entry.runs[0].policy) for entry in task.entries)]
    loss = np.minimum(optimum.gaps, 1e300)
    losses = [totals(graph.state_of_pair, loss * policy, mdp.states) for policy in chosen]
    losses = [np.where(graph.reachable, state_loss, np.nan) for state_loss in losses]
    worst = np.quantile(loss[(loss > 0) & (loss < 1e300)], 0.9) if ((loss > 0) & (loss < 1e300)).any() else 1.0

    figure, axes = canvas.panels(["optimal", *(palette.label(entry.name) for entry in task.entries)])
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
