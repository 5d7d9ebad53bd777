"""Figures of a log: where it is thin, and how the advice differs from what was done."""

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from qrl.analysis.advice import Advice
from qrl.core.arrays import totals
from qrl.core.mdp import MDP
from qrl.planning.end_components import first_best
from qrl.planning.long_run import evaluation_of
from qrl.policies.assessment import LOGGED, RECOMMENDED
from qrl.reporting.figures.actions import action_label
from qrl.reporting.figures.canvas.base import Canvas
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.style import legend, panels, wrapped
from qrl.reporting.tables.states import action_lists, by_state

_TIMES = {0: "never", 1: "1 to 9", 10: "10 to 99", 100: "100 to 999", 1000: "1,000 or more"}
_COLOURS = {LOGGED: "#999999", RECOMMENDED: "#0072B2"}
_MOST_ACTIONS = 8
_NOTABLE = 0.05  # of a state's probability, that the advice moves


def evidence(mdp: MDP, advice: Advice) -> ReportFigure:
    import seaborn as sns

    graph, tries, evaluation = mdp.graph, np.asarray(mdp.tries), evaluation_of(mdp)
    taken = {
        name: evaluation.occupancy(policy)[graph.state_of_pair] * policy
        for name, policy in ((LOGGED, advice.behaviour), (RECOMMENDED, advice.policy))
    }
    shares = pd.DataFrame({name: own / (own.sum() or 1) for name, own in taken.items()})
    by_times = shares.groupby(np.searchsorted([*_TIMES], tries, "right") - 1).sum()
    by_action = shares[tries > 0].groupby(graph.action[tries > 0]).sum()
    moved = (by_action[RECOMMENDED] - by_action[LOGGED]).abs() + 1e-9 * by_action[LOGGED]
    parts = {
        "Times that the choice was logged": by_times.rename(index=dict(enumerate(_TIMES.values()))),
        "Action": by_action[moved.rank(method="first", ascending=False) <= _MOST_ACTIONS].rename(
            index=lambda action: action_label(mdp.action_names[action])
        ),
    }
    tables = {
        title: own.reset_index(names="group").melt("group", None, "policy", "share") for title, own in parts.items()
    }
    figure, axes = panels(2, 0)
    figure.set_figheight(figure.get_figheight() * (1.3 + 0.55 * max(map(len, parts.values()))))
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        sns.barplot(table, x="share", y="group", hue="policy", palette=_COLOURS, saturation=1, legend=False, ax=ax)
        ax.set_yticks(range(len(parts[title])), [wrapped(name, 18) for name in parts[title].index])
        ax.set(title=title, xlabel="share of the decisions", ylabel="")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, [Patch(color=colour) for colour in _COLOURS.values()], [*_COLOURS])
    caption = (
        "First, how many logged rows stand behind each policy's choices, a choice being an action in a state. Few "
        "mean thin evidence. Second, how often each policy takes each action."
    )
    if len(by_action) > _MOST_ACTIONS:
        caption += f" Only the {_MOST_ACTIONS} actions whose share changes most are drawn."
    data = pd.concat(tables, names=["panel"]).reset_index(level=0)
    return ReportFigure("evidence", "What the advice rests on, and what it changes", caption, figure, data)


def evidence_map(mdp: MDP, advice: Advice, canvas: Canvas) -> ReportFigure:
    graph, gained = mdp.graph, advice.policy - advice.behaviour
    steps = totals(graph.state_of_pair, np.asarray(mdp.tries), mdp.states)
    more = first_best(graph, gained) & (gained > _NOTABLE)
    figure, (thin, changed) = canvas.panels(["Logged rows", "What the advice does more often"])
    scale = canvas.shade(thin, np.where(steps > 0, steps, np.nan), "Greens", LogNorm(1, max(steps.max(), 10)))
    figure.colorbar(scale, ax=thin, shrink=0.7)
    key = canvas.shade_actions(changed, np.flatnonzero(more))
    legend(figure, [*key.values()], [*key])
    caption = (
        "The log is thin in the pale states, and has nothing in the grey ones. The second map is white where the "
        f"advice stays close to what was done.{canvas.note}"
    )
    data = by_state(mdp, logged_rows=steps.astype(int), advised_more_often=action_lists(mdp, more))
    return ReportFigure("evidence_map", "Where the log is thin, and where the advice differs", caption, figure, data)
