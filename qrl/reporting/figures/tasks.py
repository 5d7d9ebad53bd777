"""Figures of a task itself: as it was read, as Modify sees it, and its policies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from qrl.core.arrays import Bools, Floats, Ints, renumber, totals
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.core.words import counted, listed, number, that_hold
from qrl.planning.end_components import first_best
from qrl.reporting.figures.canvas.base import Canvas, Key
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.style import Palette, legend, letters, wrapped
from qrl.reporting.mistakes import Mistakes
from qrl.reporting.tables.states import action_lists, by_state
from qrl.study.results import TaskResults

_MOST_KEYS = 30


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
    if low < high:
        bar = ax.figure.colorbar(scale, ax=ax, label="mean reward on arriving", shrink=0.7)
        bar.ax.set_ylim(low, high)
    spread, other = graph.starts.sum() > max(1, mdp.states / 2), graph.terminal & ~graph.goal
    marked = {"start": graph.starts & (not spread), "goal": graph.goal, "other terminal state": other}
    _key_above(ax, canvas.marks(ax, marked))
    beyond = low < high and ((reward < low) | (reward > high))[canvas.placed].any()
    remarks = {
        f" Episodes start in any of {graph.starts.sum():,} states.": spread,
        " Terminal states pay beyond the colour scale.": beyond,
        " No step leads to a grey state.": np.isnan(reward[canvas.placed & ~graph.starts]).any(),
    }
    return f"The task as qrl read it.{''.join(that_hold(remarks))}{canvas.transitions(ax)}{canvas.note}"


def _on_arriving(mdp: MDP) -> Floats:
    """Returns the mean reward of each place. On a grid or with a horizon, several states may share one."""
    place: Ints = np.arange(mdp.states) % mdp.layer_size
    if mdp.layout is not None:
        place = renumber(mdp.layout.cells @ [1, mdp.layout.width])
    arriving = mdp.graph.successor != REDRAW
    entered = place[mdp.graph.successor[arriving]]
    chance = totals(entered, mdp.probability[arriving], mdp.states)[place]
    paid = totals(entered, (mdp.probability * mdp.reward)[arriving], mdp.states)[place]
    return np.divide(paid, chance, out=np.full(mdp.states, np.nan), where=chance > 0).round(9)


def findings(task: TaskResults, canvas: Canvas) -> ReportFigure:
    figure, (ax,) = canvas.panels([""])
    structure, caption = task.structure, draw_findings(ax, task, canvas)
    flags = {"subgoal": structure.subgoal.astype(int), "bad": structure.bad.astype(int)}
    data = by_state(task.mdp, betweenness=structure.betweenness, **flags, region=structure.region)
    return ReportFigure("modify", "Subgoals and bad states", caption, figure, data)


def draw_findings(ax: Axes, task: TaskResults, canvas: Canvas) -> str:
    structure, origins = task.structure, {"modify": "that Modify found", "random": "drawn at random"}
    canvas.group(ax, structure.region)
    subgoals, bad = structure.subgoal, structure.bad
    _key_above(ax, canvas.marks(ax, {"subgoal": subgoals, "bad state": bad, "goal": task.mdp.graph.goal}))
    origin = origins.get(str(task.subgoals), "as listed")
    found = that_hold(
        {f"{counted(subgoals.sum(), 'subgoal')} {origin}": subgoals.any(), counted(bad.sum(), "bad state"): bad.any()}
    )
    regions = " Colours show the regions between Modify's passages." if structure.region.max() > 0 else ""
    return f"{listed(found or ['No subgoal and no bad state'])}.{regions}{canvas.note}"


def values(task: TaskResults, canvas: Canvas) -> ReportFigure:
    optimum, (figure, axes) = task.optimum, canvas.panels([""])
    if not canvas.has_room_for_actions:
        figure, axes = canvas.panels(["value", "action"])
        pairs = _optimal_pairs(task)
        _key_below(axes[1], canvas.shade_actions(axes[1], pairs, pairs))
    caption = draw_values(axes[0], task, canvas)
    data = by_state(task.mdp, optimal_value=optimum.values, best_actions=action_lists(task.mdp, optimum.best))
    return ReportFigure("values", "Optimal values and policy", caption, figure, data)


def draw_values(ax: Axes, task: TaskResults, canvas: Canvas) -> str:
    optimum, graph = task.optimum, task.mdp.graph
    idle = _idle(task.mdp)
    acting = np.where(idle, np.nan, optimum.values)  # a terminal state's 0 would stretch the scale
    ax.figure.colorbar(canvas.shade(ax, acting, "summer"), ax=ax, label="optimal value", shrink=0.7)
    key = canvas.marks(ax, {"goal": graph.goal})
    if canvas.has_room_for_actions:
        key |= canvas.actions(ax, _optimal_pairs(task))
    if not ax.get_title().strip():
        _key_above(ax, key)
    bound = 10 ** np.ceil(np.log10(max(optimum.error_bound, 1e-300)))
    precision = "in the estimated model" if task.mdp.estimated else f"to within {number(bound)}"
    grey = " Grey states are terminal, or are never reached." if (idle & ~graph.goal & canvas.placed).any() else ""
    return f"Each state's optimal value, {precision}, and an optimal action.{grey}{canvas.note}"


def _idle(mdp: MDP) -> Bools:
    """Returns the states in which no action is ever taken. Of a horizon's first step that would be nearly all."""
    return mdp.graph.terminal if mdp.horizon else ~mdp.graph.acting


def _optimal_pairs(task: TaskResults) -> Ints:
    graph = task.mdp.graph
    return np.flatnonzero(first_best(graph, task.optimum.best.astype(float)) & ~_idle(task.mdp)[graph.state_of_pair])


def policies(task: TaskResults, canvas: Canvas, palette: Palette) -> ReportFigure | None:
    mistakes = {learner.name: Mistakes.of(learner, task.optimum) for learner in task.learners}
    wrong = {name: own for name, own in mistakes.items() if len(own.pairs)}
    if not wrong:
        return None
    figure, axes = canvas.panels([palette.label(name, f": {len(own.pairs):,} wrong") for name, own in wrong.items()])
    losses, every = (np.concatenate(part) for part in zip(*wrong.values(), strict=True))
    worst = np.quantile(np.append(losses[(losses > 0) & (losses < np.inf)], 1e-9), 0.95)
    key: Key = {}
    for ax, own in zip(axes, wrong.values(), strict=True):
        if canvas.has_room_for_actions:
            scale = canvas.shade(ax, np.minimum(own.loss, worst), "Oranges", Normalize(0, 1.5 * worst))
            key |= canvas.actions(ax, own.pairs)
        else:
            key |= canvas.shade_actions(ax, own.pairs, every)
        key |= canvas.marks(ax, {"goal": task.mdp.graph.goal})
    _key_below(axes[0], key)
    caption = "What each learner's final policy does in every state where it is not optimal, for the first seed."
    if canvas.has_room_for_actions:
        figure.colorbar(scale, ax=axes, label="value lost", shrink=0.6, aspect=30).ax.set_ylim(0, worst)
        caption += " The colour is what that choice loses if the optimal policy follows it, up to the scale's end."
    if right := [name for name in mistakes if name not in wrong]:
        caption += f" Optimal everywhere: {listed(right)}."
    data = by_state(task.mdp, **{f"loss: {name}": own.loss for name, own in mistakes.items()})
    return ReportFigure("policies", "Where the learned policies are wrong", caption + canvas.note, figure, data)


def _key_above(ax: Axes, key: Key) -> None:
    if key:
        names, columns = [wrapped(name, 20) for name in key], min(4, max(2, letters() // 20))
        ax.legend(key.values(), names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, frameon=False)


def _key_below(ax: Axes, key: Key) -> None:
    if len(key) <= _MOST_KEYS:
        legend(ax.get_figure(root=True), [*key.values()], [*key])  # type: ignore[arg-type]
