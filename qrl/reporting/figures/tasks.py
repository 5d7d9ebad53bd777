"""Figures of a task itself: as it was read, as Modify sees it, and its policies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from qrl.core.arrays import Bools, Floats, Ints, renumber, totals
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.core.words import counted, listed, number, that_hold
from qrl.reporting.figures.actions import ActionColours, action_label
from qrl.reporting.figures.canvas.base import Canvas, Key
from qrl.reporting.figures.canvas.choice import can_be_drawn
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.style import Palette, legend, letters, panels, wrapped
from qrl.reporting.mistakes import Mistakes
from qrl.reporting.tables.states import action_lists, by_state, costs
from qrl.reporting.units import Units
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
        bar = ax.figure.colorbar(
            scale, ax=ax, label=f"mean {'cost' if mdp.in_costs else 'reward'} on arriving", shrink=0.7
        )
        bar.ax.set_ylim(low, high)
        bar.ax.yaxis.set_major_formatter(lambda at, _: Units.of(mdp).number(round(at, 12), 3))
    spread, other = graph.starts.sum() > max(1, mdp.states / 2), graph.terminal & ~graph.goal
    marked = {"start": graph.starts & (not spread), "goal": graph.goal, "other terminal state": other}
    _key_above(ax, canvas.marks(ax, marked))
    beyond = low < high and ((reward < low) | (reward > high))[canvas.placed].any()
    remarks = {
        f" Episodes start in any of {graph.starts.sum():,} states.": spread,
        " Terminal states pay beyond the colour scale.": beyond,
        " Nothing leads to a grey state.": np.isnan(reward[canvas.placed & ~graph.starts]).any(),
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
    figure, axes = canvas.panels([""])
    if not canvas.has_room_for_actions:
        figure, axes = canvas.panels(["what to do", Units.of(task.mdp).noun])
        _key_below(axes[0], canvas.shade_actions(axes[0], _optimal_pairs(task)))
    return _of_values(task, draw_values(axes[-1], task, canvas), figure)


def is_along_one_variable(mdp: MDP) -> bool:
    return len(mdp.timeless_variables) == 1 and not mdp.texts and not can_be_drawn(mdp)


def values_along(task: TaskResults) -> ReportFigure:
    mdp, graph, pairs = task.mdp, task.mdp.graph, _optimal_pairs(task)
    pairs, ((name, variable),) = pairs[graph.state_of_pair[pairs] < mdp.layer_size], mdp.timeless_variables.items()
    states, actions, palette = graph.state_of_pair[pairs], graph.action[pairs], ActionColours(mdp.action_names)
    used = np.unique(actions)
    used = used if palette.levels is None else used[palette.levels[used].argsort()]
    row = np.zeros(len(mdp.action_names), int)
    row[used] = ticks = np.arange(len(used))
    figure, (left, right) = panels(2, 0.7)
    left.scatter(variable[states], row[actions], 9, palette.colours[actions], edgecolors="0.3", linewidths=0.2)
    ticks = ticks[:: len(used) // 10 + 1]
    left.set_yticks(ticks, [wrapped(action_label(mdp.action_names[action]), 16) for action in used[ticks]])
    left.set(title="what to do", xlabel=wrapped(name, 40), ylim=(-0.5, len(used) - 0.5))
    right.plot(variable[states], Units.of(mdp).signed(task.optimum.values[states]), ".", color="0.2", markersize=3)
    right.set(title=Units.of(mdp).noun, xlabel=wrapped(name, 40), ylabel=_value_label(mdp))
    return _of_values(task, _on_values(task) + " The start of the episode is drawn." * bool(mdp.horizon), figure)


def _of_values(task: TaskResults, caption: str, figure: Figure) -> ReportFigure:
    mdp, optimum = task.mdp, task.optimum
    data = by_state(mdp, optimal_value=optimum.values, best_actions=action_lists(mdp, optimum.best), **costs(optimum))
    return ReportFigure("values", "The best policy", caption, figure, data)


def _value_label(mdp: MDP) -> str:
    noun = Units.of(mdp).noun
    return f"extra {noun} from this state" if mdp.criterion == "average" else f"optimal {noun}"


def _on_values(task: TaskResults) -> str:
    noun, bound = Units.of(task.mdp).noun, 10 ** np.ceil(np.log10(max(task.optimum.error_bound, 1e-300)))
    if task.mdp.criterion == "average":
        return f"An optimal action in each state, and the {noun} that starting there adds in all, beyond the average."
    precision = "in the estimated model" if task.mdp.estimated else f"to within {number(bound)}"
    return f"An optimal action in each state, and the state's optimal {noun}, {precision}."


def draw_values(ax: Axes, task: TaskResults, canvas: Canvas) -> str:
    optimum, graph = task.optimum, task.mdp.graph
    idle = _idle(task.mdp)
    acting = np.where(idle, np.nan, optimum.values)  # a terminal state's 0 would stretch the scale
    scale = canvas.shade(ax, Units.of(task.mdp).signed(acting), "summer_r" if task.mdp.in_costs else "summer")
    ax.figure.colorbar(scale, ax=ax, label=_value_label(task.mdp), shrink=0.7)
    key = canvas.marks(ax, {"goal": graph.goal})
    if canvas.has_room_for_actions:
        key |= canvas.actions(ax, _optimal_pairs(task))
    if not ax.get_title().strip():
        _key_above(ax, key)
    grey = " Grey states are terminal, or are never reached." if (idle & ~graph.goal & canvas.placed).any() else ""
    return _on_values(task) + grey + canvas.note


def _idle(mdp: MDP) -> Bools:
    """Returns the states in which no action is ever taken. Of a horizon's first step that would be nearly all."""
    return mdp.graph.terminal if mdp.horizon else ~mdp.graph.acting


def _optimal_pairs(task: TaskResults) -> Ints:
    graph = task.mdp.graph
    return np.flatnonzero((task.optimum.probabilities > 0) & ~_idle(task.mdp)[graph.state_of_pair])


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
        figure.colorbar(scale, ax=axes, label="loss", shrink=0.6, aspect=30).ax.set_ylim(0, worst)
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
