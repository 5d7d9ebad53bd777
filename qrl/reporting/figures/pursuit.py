"""Figures of pursuit: capture times, and the values around the prey."""

import numpy as np
import pandas as pd

from qrl.analysis.statistics import median_interval
from qrl.environments.pursuit import Pursuit
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.hunt import COLOURS
from qrl.reporting.figures.marks import curves
from qrl.reporting.figures.style import Palette, counting, panels, step_axis, wrapped
from qrl.study.results import TaskResults


def capture_times(task: TaskResults, palette: Palette) -> ReportFigure:
    figure, axes = panels(len(task.learners), 0.6 if task.learners[1:] else 0.4, sharey=True)
    parts = []
    for ax, learner in zip(axes, task.learners, strict=True):
        lengths = np.array([run.statistics.lengths for run in learner.runs])
        window, caught = learner.runs[0].statistics.window, lengths[..., 0] > 0
        with np.errstate(invalid="ignore"):
            mean = lengths[..., 1].sum(axis=0) / lengths[..., 0].sum(axis=0)
            least, greatest = (lengths[..., column].sum(axis=0) / caught.sum(axis=0) for column in (2, 3))
        cycle = np.minimum(window * np.arange(1, len(mean) + 1), learner.steps[-1])
        ax.fill_between(cycle, least, greatest, color=palette.colour(learner.name), alpha=0.2, linewidth=0)
        ax.plot(cycle, mean, color=palette.colour(learner.name), marker="." if len(cycle) < 20 else "")
        ax.axhline(task.scale.optimal_steps, color="0.4", linewidth=0.8, linestyle=":")
        ax.set_title(wrapped(palette.label(learner.name), 28))
        ax.set(xlabel="cycles of learning", xlim=(0, cycle[-1]), yscale="log")
        counting(ax.xaxis)
        counting(ax.yaxis)
        parts.append({"learner": learner.name, "cycle": cycle, "mean": mean, "least": least, "greatest": greatest})
    figure.supylabel("cycles to capture")
    caption = (
        "As in Valenti and Hageloh: the mean capture time while learning, with exploration, in each window of 1,000 "
        "cycles (or a thousandth of a longer run). The band spans the window's least and greatest, each averaged over "
        "the seeds. The dotted line is the optimal policy's."
    )
    if any(learner.merges for learner in task.learners):
        caption += " After a merge, hunts run in the merged model."
    return ReportFigure(
        "capture_times", "Capture times while learning", caption, figure, pd.concat(map(pd.DataFrame, parts))
    )


def policy_capture_times(task: TaskResults, palette: Palette) -> ReportFigure:
    figure, (ax,) = panels()
    medians = {each.name: (each.steps, median_interval(each.curves["mean_steps"])) for each in task.learners}
    data = curves(ax, "cycle", "median", medians, palette)
    best = task.scale.optimal_steps
    ax.axhline(best, color="0.4", linewidth=0.8, linestyle=":")
    step_axis(ax, max(learner.steps[-1] for learner in task.learners), "cycles of learning")
    ax.set(yscale="log", ylabel="expected cycles to capture", ylim=(best / 1.5, 200 * best) if best < np.inf else None)
    counting(ax.yaxis)
    palette.legend(figure, [learner.name for learner in task.learners])
    caption = (
        "The exact capture time of each learner's policy, as the median over the seeds with its 95% interval. "
        f"A line stops where the policy may never capture. The dotted line is the optimal policy's, {best:.4g} cycles."
    )
    return ReportFigure("policy_capture_times", "Capture times of the learned policies", caption, figure, data)


def values_around_prey(task: TaskResults, rules: Pursuit) -> ReportFigure:
    """This is for two predators, whose states have no grid."""
    half = rules.side // 2
    partners = list(dict.fromkeys([(min(2, half), 0), (min(4, half), min(2, half)), (half, half)]))
    partners = [tuple(rules.wrap(np.array(partner)).tolist()) for partner in partners]
    figure, axes = panels(len(partners), 0.95, sharey=True)
    values, ticks, parts = task.optimum.values[:-1], [-half, 0, half], []
    for ax, partner in zip(axes, partners, strict=True):
        states = (rules.offsets[:, 1] == partner).all(axis=1)
        x, y = rules.offsets[states, 0].T
        image = np.full((rules.side, rules.side), np.nan)
        image[y + half, x + half] = values[states]
        low, high = -half - 0.5, rules.side - half - 0.5
        drawn = ax.imshow(image, "summer", extent=(low, high, high, low), vmin=values.min(), vmax=values.max())
        ax.plot(0, 0, "*", color=COLOURS[0])
        ax.plot(*partner, "o", color=COLOURS[1])
        ax.set(title=f"partner at {partner}", xlabel="x from the prey", xticks=ticks, yticks=ticks)
        parts.append({"partner_x": partner[0], "partner_y": partner[1], "x": x, "y": y, "value": values[states]})
    axes[0].set_ylabel("y from the prey")
    figure.colorbar(drawn, ax=axes, label="optimal value", shrink=0.6)
    caption = "The optimal value by one predator's place around the prey (star), for given places of its partner (dot)."
    return ReportFigure(
        "values_around_prey", "Values around the prey", caption, figure, pd.concat(map(pd.DataFrame, parts))
    )
