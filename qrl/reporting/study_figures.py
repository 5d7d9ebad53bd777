"""Figures across the tasks of a study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from qrl.analysis import statistics
from qrl.reporting.answer import baseline_of
from qrl.reporting.figure import ReportFigure
from qrl.reporting.style import Palette, dot, panels, rows_of_names, stacked_rows, step_axis, wrapped
from qrl.reporting.sweep_figures import sweep_figures
from qrl.reporting.tables import interval_columns
from qrl.study.results import Results, ScoreMatrix

_INTERVALS = "95% stratified bootstrap intervals"


def study_figures(tasks: list[Results], scores: ScoreMatrix, palette: Palette) -> Iterator[ReportFigure]:
    learned = [task for task in tasks if task.entries]
    if learned:
        yield _steps_to_solve(learned, palette)
    yield from sweep_figures(tasks, palette)
    if scores.learners:
        yield _interquartile_means(scores, palette)
        yield _profiles(scores, palette)
    if scores.learners[1:]:
        entries = next(task.entries for task in tasks if task.name == scores.environments[0])
        yield _improvement(scores, baseline_of([e for e in entries if e.name in scores.learners]).name, palette)


def _steps_to_solve(tasks: list[Results], palette: Palette) -> ReportFigure:
    figure, axes = stacked_rows(
        [[palette.label(entry.name, f" ({entry.knows})") for entry in task.entries] for task in tasks]
    )
    figure.supylabel("learner (what it knew)")
    edge = 3.0 * max(entry.steps[-1] for task in tasks for entry in task.entries)
    rows = []
    for ax, task in zip(axes, tasks, strict=True):
        for row, entry in enumerate(task.entries):
            colour = palette.colour(entry.name)
            estimate = entry.solving_interval
            if np.isfinite(estimate.value):
                dot(ax, row, np.minimum(estimate, edge).tolist(), colour)
            else:
                ax.plot(entry.steps[-1], row, ">", color=colour, markerfacecolor="white", markersize=6)
            rows.append(
                {
                    "environment": task.name,
                    "learner": entry.name,
                    **interval_columns("steps_to_solve", estimate),
                }
            )
        ax.set_title(wrapped(task.name, 60), loc="left")
        ax.grid(axis="x", color="0.93")
    step_axis(axes[-1], edge, "steps to solve")
    caption = (
        "The median over the seeds, with its 95% bootstrap interval. An open triangle stands at the budget of "
        "a learner whose median seed never solved the task."
    )
    return ReportFigure("steps_to_solve", "Steps to solve", caption, figure, pd.DataFrame(rows))


def _interquartile_means(scores: ScoreMatrix, palette: Palette) -> ReportFigure:
    figure, (ax,) = rows_of_names([*map(palette.label, scores.learners)])
    rows = []
    for row, (name, matrix) in enumerate(scores.by_learner().items()):
        estimate = statistics.interquartile_mean(matrix)
        dot(ax, row, estimate, palette.colour(name))
        rows.append({"learner": name, **interval_columns("interquartile_mean", estimate)})
    ax.set(xlabel="interquartile mean of the final score", xlim=(-0.02, 1.02))
    caption = f"The mean of the middle half of the final scores on {', '.join(scores.environments)}, with {_INTERVALS}."
    return ReportFigure("interquartile_mean", "Interquartile mean", caption, figure, pd.DataFrame(rows))


def _profiles(scores: ScoreMatrix, palette: Palette) -> ReportFigure:
    figure, (ax,) = panels()
    thresholds, parts = np.linspace(0, 0.999, 101), []
    for name, matrix in scores.by_learner().items():
        estimate = statistics.performance_profile(matrix, thresholds)
        ax.plot(thresholds, estimate.value, **palette.line(name))
        ax.fill_between(thresholds, estimate.low, estimate.high, color=palette.colour(name), alpha=0.2, linewidth=0)
        parts.append(pd.DataFrame({"learner": name, "score": thresholds, **interval_columns("share_above", estimate)}))
    ax.set(xlabel="final score", ylabel="share of runs above it", xlim=(0, 1), ylim=(-0.03, 1.03))
    palette.legend(figure, scores.learners)
    caption = f"The share of all runs, on all tasks, that end above each score, with {_INTERVALS}."
    return ReportFigure("performance_profiles", "Performance profiles", caption, figure, pd.concat(parts))


def _improvement(scores: ScoreMatrix, baseline: str, palette: Palette) -> ReportFigure:
    matrices = scores.by_learner()
    reference = matrices.pop(baseline)
    figure, (ax,) = rows_of_names([*map(palette.label, matrices)])
    rows = []
    for row, (name, matrix) in enumerate(matrices.items()):
        estimate = statistics.probability_of_improvement(matrix, reference)
        dot(ax, row, estimate, palette.colour(name))
        rows.append({"learner": name, "baseline": baseline, **interval_columns("probability", estimate)})
    ax.axvline(0.5, color="0.6", linewidth=0.8, zorder=0)
    ax.set(xlabel=f"probability of ending above {wrapped(palette.label(baseline), 40)}", xlim=(-0.02, 1.02))
    caption = (
        f"The chance that a run's final score beats that of a run of {baseline} on a random task, by any margin, "
        f"with {_INTERVALS}. Ties count half."
    )
    return ReportFigure("probability_of_improvement", "Probability of improvement", caption, figure, pd.DataFrame(rows))
