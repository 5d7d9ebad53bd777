"""Figures across the tasks of a study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from qrl.analysis import statistics
from qrl.reporting.answer import baseline_of, standings
from qrl.reporting.figure import ReportFigure
from qrl.reporting.formatting import count, listed
from qrl.reporting.style import Palette, dot, panels, rows_of_names, stacked_rows, step_axis, wrapped
from qrl.reporting.sweep_figures import sweep_figures
from qrl.reporting.tables import interval_columns
from qrl.study.results import Results
from qrl.study.score_matrix import ScoreMatrix

_INTERVALS = "95% stratified bootstrap intervals"
_SHARES = (0.01, 0.1, 1.0)  # of the smallest budget


def study_figures(tasks: list[Results], scores: ScoreMatrix, palette: Palette) -> Iterator[ReportFigure]:
    learned = [task for task in tasks if task.entries and task.scale.has_scores]
    if learned:
        yield _steps_to_solve(learned, palette)
    yield from sweep_figures(tasks, palette)
    if scores.learners and scores.environments[1:]:
        yield _interquartile_means(scores, palette)
        yield _profiles(scores, palette)
        if scores.learners[1:]:
            yield _improvement(scores, baseline_of(scores.entries[0]).name, palette)


def _steps_to_solve(tasks: list[Results], palette: Palette) -> ReportFigure:
    groups = [[entry for peers in standings(task.entries).values() for entry in peers] for task in tasks]
    figure, axes = stacked_rows([[palette.label(entry.name, f" ({entry.knows})") for entry in own] for own in groups])
    figure.supylabel("learner (what it knew)")
    edge, rows = 3.0 * max(entry.budget for own in groups for entry in own), []
    for ax, task, entries in zip(axes, tasks, groups, strict=True):
        for row, entry in enumerate(entries):
            colour, estimate = palette.colour(entry.name), entry.solving_interval
            if np.isinf(estimate.value):
                ax.plot(entry.budget, row, ">", color=colour, markerfacecolor="white", markersize=6)
            else:
                dot(ax, row, np.minimum(estimate, edge).tolist(), colour, hollow=entry.began_solved)
            if row and entry.knows != entries[row - 1].knows:
                ax.axhline(row - 0.5, color="0.6", linewidth=0.6)
            columns = interval_columns("steps_to_solve", estimate)
            rows.append({"environment": task.name, "learner": entry.name, **columns})
        ax.set_title(wrapped(task.name, 60), loc="left")
        ax.grid(axis="x", color="0.93")
    step_axis(axes[-1], edge, "steps to solve")
    every = [entry for own in groups for entry in own]
    caption = "The median over the seeds, with its 95% interval. Compare learners that knew the same."
    if any(np.isinf(entry.solving_interval.value) for entry in every):
        caption += " A triangle stands at the budget of a learner that did not solve the task on most seeds."
    if any(len({entry.budget for entry in own}) > 1 for own in groups):
        caption += " Budgets differ, and staying solved is easier on a short one, so take ratios from the verdicts."
    if any(entry.began_solved for entry in every):
        caption += " An open circle marks a learner that began with it solved: any steps are those of a dip."
    return ReportFigure("steps_to_solve", "Steps to solve", caption, figure, pd.DataFrame(rows))


def _interquartile_means(scores: ScoreMatrix, palette: Palette) -> ReportFigure:
    names = [palette.label(entry.name, f" ({entry.knows})") for entry in scores.entries[0]]
    (figure, axes), rows = rows_of_names(names, len(_SHARES)), []
    for ax, share in zip(axes, _SHARES, strict=True):
        for row, (name, matrix) in enumerate(scores.at_equal_steps(share).items()):
            estimate = statistics.interquartile_mean(matrix)
            dot(ax, row, estimate, palette.colour(name))
            rows.append({"learner": name, "share_of_steps": share, **interval_columns("interquartile_mean", estimate)})
        ax.set(title=f"after {share:.0%}", xlim=(-0.05, 1.05), xticks=[0, 0.5, 1])
    figure.supxlabel("interquartile mean of the score")
    caption = (
        f"The mean of the middle half of the scores over all runs and tasks, with {_INTERVALS}, for the learners that "
        f"ran on every task. All are taken after equally many steps. 100% is {_steps(scores)}."
    )
    return ReportFigure("interquartile_mean", "Scores at equal steps", caption, figure, pd.DataFrame(rows))


def _steps(scores: ScoreMatrix) -> str:
    if len(set(steps := scores.steps())) == 1:
        return f"{count(steps[0])} steps on {listed(scores.environments[:6], len(steps) - 6)}"
    return listed(
        [f"{count(step)} steps on {name}" for step, name in zip(steps[:6], scores.environments, strict=False)],
        len(steps) - 6,
    )


def _profiles(scores: ScoreMatrix, palette: Palette) -> ReportFigure:
    figure, (ax,) = panels()
    thresholds, parts = np.linspace(0, 0.999, 101), []
    for name, matrix in scores.at_equal_steps().items():
        estimate = statistics.performance_profile(matrix, thresholds)
        ax.plot(thresholds, estimate.value, **palette.line(name))
        ax.fill_between(thresholds, estimate.low, estimate.high, color=palette.colour(name), alpha=0.2, linewidth=0)
        parts.append(pd.DataFrame({"learner": name, "score": thresholds, **interval_columns("share_above", estimate)}))
    ax.set(xlabel="score", ylabel="share of runs above it", xlim=(0, 1), ylim=(-0.03, 1.03))
    palette.legend(figure, scores.learners)
    caption = f"The share of all runs that are above each score after {_steps(scores)}, with {_INTERVALS}."
    return ReportFigure("performance_profiles", "Performance profiles", caption, figure, pd.concat(parts))


def _improvement(scores: ScoreMatrix, baseline: str, palette: Palette) -> ReportFigure:
    matrices = scores.at_equal_steps()
    reference = matrices.pop(baseline)
    figure, (ax,) = rows_of_names([*map(palette.label, matrices)])
    rows = []
    for row, (name, matrix) in enumerate(matrices.items()):
        estimate = statistics.probability_of_improvement(matrix, reference)
        dot(ax, row, estimate, palette.colour(name))
        rows.append({"learner": name, "baseline": baseline, **interval_columns("probability", estimate)})
    ax.axvline(0.5, color="0.6", linewidth=0.8, zorder=0)
    ax.set(xlabel=f"probability of scoring above {wrapped(palette.label(baseline), 40)}", xlim=(-0.02, 1.02))
    caption = (
        f"The chance that a run scores above a run of {baseline} on a random task, by any margin, after "
        f"{_steps(scores)}, with {_INTERVALS}. Ties count half."
    )
    return ReportFigure("probability_of_improvement", "Probability of improvement", caption, figure, pd.DataFrame(rows))
