"""Figures of a decision tree: its tests, its regions over the variables, and what each further leaf buys."""

from itertools import count

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qrl.core.arrays import Floats, Ints, totals
from qrl.core.words import number
from qrl.planning.long_run import evaluation_of
from qrl.reporting.decision import units_of
from qrl.reporting.figures.actions import ActionColours, action_label
from qrl.reporting.figures.canvas.choice import canvas_of, mosaic_of
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.style import legend, letters, panels, wrapped
from qrl.reporting.tables.states import action_lists, by_state
from qrl.reporting.tables.study import interval_columns
from qrl.study.results import TaskResults
from qrl.trees.export import choices_of, condition
from qrl.trees.growing import Grown
from qrl.trees.tree import DecisionTree, Leaf, Node

_MOST_LEAVES = 64
_MOST_POINTS = 3000
_FINE = 200  # cells along a variable


class Visited:
    """The states that a tree meets, each with its share of the time."""

    def __init__(self, task: TaskResults, grown: Grown) -> None:
        tree = self.tree = grown.result.tree
        if grown.visited is not None:
            self.variables, weights = (
                dict(zip(tree.variables, grown.visited.T, strict=True)),
                np.ones(len(grown.visited)),
            )
        else:
            policy = tree.probabilities(task.mdp)
            weights = evaluation_of(task.mdp).occupancy(policy) * task.mdp.graph.any_pair(policy > 0)
            weights *= True if task.mdp.logged is None else ~task.mdp.logged.unlogged
            self.variables = task.mdp.variables
        self.shares = weights / (weights.sum() or 1)
        self.leaf = tree.route(self.variables, tree.texts, len(weights))


def diagram(visited: Visited) -> ReportFigure | None:
    tree, rows, palette = visited.tree, count(), ActionColours(visited.tree.actions)
    if len(tree.leaves) > _MOST_LEAVES:
        return None
    shares, room = totals(visited.leaf, visited.shares, len(tree.leaves)), letters() * 4 // (5 * tree.depth + 7)
    figure, (ax,) = panels(aspect=0)
    ax.set(xlim=(-0.5, tree.depth + 0.9), ylim=(len(tree.leaves) - 0.5, -0.5))
    ax.set_axis_off()
    table = []

    def draw(node: Node, depth: int, path: list[str]) -> float:
        """Returns its row."""
        box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": "0.4", "linewidth": 0.7}
        if isinstance(node, Leaf):
            row, first = next(rows), node.choices[0]
            others = f", else {node.choices[1]}{', …' * bool(node.choices[2:])}" if node.choices[1:] else ""
            colour = (*palette.colours[tree.actions.index(first), :3], 0.45)
            label = wrapped(
                f"{action_label(first)}{others} ({shares[row]:.0%})", 7 * room // 5 + room * (tree.depth - depth), 6
            )
            ax.text(depth - 0.3, row, label, va="center", bbox=box | {"facecolor": colour, "edgecolor": "none"})
            table.append({"leaf": row + 1, "tests": "; ".join(path), "action": choices_of(node), "share": shares[row]})
            return row
        test = condition(node)
        ends = [draw(side, depth + 1, [*path, words]) for side, words in ((node.yes, test), (node.no, f"not {test}"))]
        for end, side, word in zip(ends, (node.yes, node.no), ("yes", "no"), strict=True):
            across = [depth, depth, depth + (0.66 if isinstance(side, Leaf) else 1)]
            ax.plot(across, [sum(ends) / 2, end, end], color="0.55", linewidth=0.8, zorder=0)
            ax.annotate(
                word,
                (depth, end),
                (4, 1.5 if word == "yes" else -1.5),
                textcoords="offset points",
                fontsize="x-small",
                color="0.35",
                va="bottom" if word == "yes" else "top",
            )
        label = wrapped(test.replace(" <= ", " ≤\N{NO-BREAK SPACE}"), 5 * room // 4)
        ax.text(
            depth,
            sum(ends) / 2,
            label,
            ha="center",
            va="center",
            bbox=box,
            fontsize="small" if tree.depth > 3 else None,
        )
        return sum(ends) / 2

    draw(tree.root, 0, [])
    lines = max(text.get_text().count("\n") + 1 for text in ax.texts)
    figure.set_figheight(0.2 + max(0.32, 0.1 + 0.15 * lines) * len(tree.leaves))
    caption = "Read it from the left. Each leaf gives its action, and the share of the decisions that end there."
    if any(leaf.choices[1:] for leaf in tree.leaves):
        caption += " “Else” gives the next choice, where an action is illegal."
    return ReportFigure("tree", "The rule", caption, figure, pd.DataFrame(table))


def regions(task: TaskResults, visited: Visited) -> ReportFigure | None:
    tree, title = visited.tree, "Where the rule does what"
    if not tree.depth:
        return None
    if not task.live and mosaic_of(mdp := task.mdp) is not None and not (mdp.horizon or mdp.logged):
        canvas, taken = canvas_of(mdp), tree.probabilities(mdp) > 0
        figure, (ax,) = canvas.panels([""])
        key = canvas.shade_actions(ax, np.flatnonzero(taken & mdp.graph.acting[mdp.graph.state_of_pair]))
        canvas.borders(ax, visited.leaf)
        key |= canvas.marks(ax, {"goal": mdp.graph.goal})
        legend(figure, [*key.values()], [*key])
        data = by_state(mdp, leaf=visited.leaf + 1, action=action_lists(mdp, taken))
        return ReportFigure(
            "tree_regions",
            title,
            f"Its action in each state that can occur. Lines part the leaves.{canvas.note}",
            figure,
            data,
        )

    figure, (ax,) = panels(aspect=0.5 if tree.tested[1:] else 0.12)
    rows = np.argsort(-visited.shares, kind="stable")[: min(_MOST_POINTS, (visited.shares > 0).sum())]
    first = np.array([tree.actions.index(leaf.choices[0]) for leaf in tree.leaves])
    points, palette = {name: visited.variables[name][rows] for name in tree.tested}, ActionColours(tree.actions)
    x, y = [*points.values(), np.zeros(len(rows))][:2]
    ax.scatter(x, y, 7, palette.colours[first[visited.leaf[rows]]], linewidths=0, rasterized=True)
    _name_axes(ax, tree)
    caption = "Dots are states that it meets, in the colour of their leaf's first choice."
    if tree.tested[2:]:
        caption += " The rule also tests variables that are not shown."
    else:
        _shade(ax, tree, palette.colours[first])
    key = palette.key(first)
    legend(figure, [*key.values()], [*key])
    data = pd.DataFrame(points).assign(leaf=visited.leaf[rows] + 1)
    return ReportFigure("tree_regions", title, caption, figure, data)


def _name_axes(ax: Axes, tree: DecisionTree) -> None:
    ax.yaxis.set_visible(bool(tree.tested[1:]))
    for axis, name in zip((ax.xaxis, ax.yaxis), tree.tested, strict=False):
        axis.set_label_text(wrapped(name, 40))
        if name in tree.texts:
            axis.set_ticks(range(len(tree.texts[name])), [wrapped(text, 12) for text in tree.texts[name]])


def _shade(ax: Axes, tree: DecisionTree, colours: Floats) -> None:
    """Fills the plane with the leaves' colours."""
    extent = (*ax.get_xlim(), *ax.get_ylim())
    grids = zip(
        tree.tested, np.meshgrid(np.linspace(*extent[:2], _FINE), np.linspace(*extent[2:], _FINE)), strict=False
    )
    cells = {name: grid.ravel().round() if name in tree.texts else grid.ravel() for name, grid in grids}
    leaf: Ints = tree.route(cells, tree.texts, _FINE**2).reshape(_FINE, _FINE)
    ax.imshow(colours[leaf], alpha=0.25, extent=extent, origin="lower", aspect="auto", interpolation="none", zorder=0)


def value_by_leaves(task: TaskResults, grown: Grown) -> ReportFigure | None:
    import seaborn as sns

    units, best = units_of(task), task.scale.optimal
    data = pd.DataFrame(
        {"leaves": len(each.tree.leaves), "unit": units.label}
        | interval_columns("mean", units.estimate(each.value, each.low, each.high))
        for each in grown.trees
    )
    if len(drawn := data[np.isfinite(data["mean"])]) < 2:
        return None
    figure, (ax,) = panels(aspect=0.3)
    sns.lineplot(drawn, x="leaves", y="mean", marker="o", color="#0072B2", drawstyle="steps-post", ax=ax)
    ax.vlines(drawn["leaves"], drawn["mean_low"], drawn["mean_high"], color="#0072B2", linewidth=0.8)
    ax.set_ylabel(units.label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    caption = "The best tree that was found with each number of leaves."
    if np.isfinite(best):
        ax.axhline(units.signed(best), color="0.4", linewidth=0.8, linestyle="--", zorder=0)
        caption += (
            f" The dashed line is the {'target' if task.live else 'best policy'}, at {number(units.signed(best))}."
        )
    caption += " Bars are 95% intervals, from fresh episodes." * bool(task.live)
    caption += " The smallest trees lose for ever, and are not drawn." * (len(drawn) < len(data))
    return ReportFigure("tree_leaves", "What each further leaf buys", caption, figure, data)
