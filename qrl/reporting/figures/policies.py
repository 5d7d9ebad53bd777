"""Figures of the policies that do not learn: how their returns spread, and where they lose."""

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from qrl.core.arrays import Floats, totals
from qrl.planning.end_components import first_best
from qrl.reporting.decision import spread_over, units_of
from qrl.reporting.figures.canvas.base import Canvas, Key
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.style import Palette, legend, panels, wrapped
from qrl.reporting.tables.policies import risk_of
from qrl.reporting.tables.states import by_state
from qrl.study.results import TaskResults

_MOST_POLICIES = 8
_BINS = 60


def risk(task: TaskResults, palette: Palette) -> ReportFigure | None:
    import seaborn as sns

    units, policies = units_of(task), task.compared[:_MOST_POLICIES]
    samples = [units.signed(np.asarray(policy.assessment.returns)) for policy in policies]
    if not len(finite := np.concatenate([own[np.isfinite(own)] for own in samples])):
        return None
    figure, axes = panels(len(policies), 0.07, columns=1, sharex=True)
    figure.set_figheight(figure.get_figheight() + 0.4)
    edges, parts = _edges(finite), []
    for ax, policy, sample in zip(axes, policies, samples, strict=True):
        share, found = np.histogram(sample, edges)[0] / len(sample), risk_of(policy, units)
        parts.append(pd.DataFrame({"policy": policy.name, "from": edges[:-1], "to": edges[1:], "share": share}))
        look = {"color": palette.colour(policy.name), "alpha": 0.55, "linewidth": 0}
        sns.histplot(x=(edges[:-1] + edges[1:]) / 2, weights=100 * share, bins=[*edges], ax=ax, **look)
        band = ax.axvspan(*np.clip([found.percentile_5, found.percentile_95], *edges[[0, -1]]), color="0.93", zorder=0)
        middle = ax.axvline(found.percentile_50, color="black", linewidth=1)
        worst = ax.axvline(found.mean_of_worst_5_percent, color="black", linewidth=1, linestyle=":")
        ax.set_title(wrapped(palette.label(policy.name), 60), loc="left")
        ax.set(ylabel="%", xlabel="")
    axes[-1].set_xlabel(units.label if units.per else f"{units.noun} of an episode")
    legend(figure, [band, middle, worst], ["5th to 95th percentile", "median", "mean of the worst 5%"])
    fewest, most = min(map(len, samples)), max(map(len, samples))
    size = f"{most:,}" if fewest == most else f"at least {fewest:,}"
    caption = f"How the {units.noun} varies {spread_over(task)}, in a sample of {size} for each policy."
    if len(finite) < sum(map(len, samples)):
        caption += " Those that never end, and so have no finite sum, are not drawn."
    if task.compared[_MOST_POLICIES:]:
        caption += f" Only the first {_MOST_POLICIES} policies are drawn."
    return ReportFigure("risk", "How good or bad it can get", caption, figure, pd.concat(parts))


def _edges(outcomes: Floats) -> Floats:
    """Where outcomes lie on a lattice, each bin holds equally many of its points."""
    distinct = np.unique(outcomes.round(9))
    if len(distinct) == 1 or np.ptp(distinct) <= 1e-9 * abs(distinct[0]):
        return distinct[0] + max(abs(distinct[0]), 1) * np.linspace(-0.1, 0.1, _BINS)
    unit = max(np.diff(distinct).min(), np.ptp(distinct) / 1e6)
    width = unit * np.ceil(np.ptp(distinct) / _BINS / unit) if len(distinct) > 10 else np.ptp(distinct) / _BINS
    return distinct[0] - min(unit, width) / 2 + width * np.arange(np.ptp(distinct) // width + 3)


def losses(task: TaskResults, canvas: Canvas, palette: Palette) -> ReportFigure | None:
    mdp, graph = task.mdp, task.mdp.graph
    finite = {name: own for name, own in [*task.losses.items()][:_MOST_POLICIES] if np.isfinite(own.sum())}
    if not finite:
        return None
    by_policy = {name: totals(graph.state_of_pair, own, mdp.states) for name, own in finite.items()}
    folded = {name: own.reshape(-1, mdp.layer_size).sum(axis=0) for name, own in by_policy.items()}
    figure, axes = canvas.panels([*map(palette.label, finite)])
    norm, key = Normalize(0, max(own.max() for own in folded.values())), Key()
    for ax, (name, own) in zip(axes, folded.items(), strict=True):
        scale = canvas.shade(ax, np.resize(own, mdp.states), "Oranges", norm)
        if canvas.has_room_for_actions and not mdp.horizon:
            key |= canvas.actions(ax, np.flatnonzero(first_best(graph, finite[name]) & (finite[name] > 0)))
        key |= canvas.marks(ax, {"goal": graph.goal})
    figure.colorbar(scale, ax=axes, label=f"loss{units_of(task).per}", shrink=0.7)
    legend(figure, [*key.values()], [*key])
    caption = "What each state adds to a policy's gap to the best one. A wrong choice counts as often as it is made."
    caption += " Each state sums up all times." if mdp.horizon else canvas.note
    data = by_state(mdp, **{f"loss: {name}": own for name, own in by_policy.items()})
    return ReportFigure("losses", "Where a policy loses", caption, figure, data)
