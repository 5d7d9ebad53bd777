"""Figures across the tasks of a study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from qrl.analysis.statistics import interquartile_mean, performance_profile, probability_of_improvement
from qrl.core.words import count, listed
from qrl.reporting.answer import baseline_of, standings
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.marks import curves, dot_panels, dots
from qrl.reporting.figures.style import Palette, letters, panels, step_axis, wrapped
from qrl.reporting.figures.sweeps import sweep_figures
from qrl.reporting.tables.study import interval_columns
from qrl.study.results import TaskResults
from qrl.study.score_matrix import ScoreMatrix

_INTERVALS = "95% stratified bootstrap intervals"
_SHARES = (0.01, 0.1, 1.0)  # of the smallest budget


def study_figures(tasks: list[TaskResults], scores: ScoreMatrix, palette: Palette) -> Iterator[ReportFigure]:
    learned = [task for task in tasks if task.learners and task.scale.has_scores]
    if learned:
        yield _steps_to_solve(learned, palette)
    yield from sweep_figures(tasks, palette)
    if scores.learners and scores.environments[1:]:
        yield _interquartile_means(scores, palette)
        yield _profiles(scores, palette)
        if scores.learners[1:]:
            yield _improvement(scores, baseline_of(scores.results[0]).name, palette)


def _steps_to_solve(tasks: list[TaskResults], palette: Palette) -> ReportFigure:
    groups = [[learner for peers in standings(task.learners).values() for learner in peers] for task in tasks]
    figure, axes = panels(len(groups), 0, columns=1, sharex=True, height_ratios=[*map(len, groups)])
    figure.supylabel("learner (what it knew)")
    edge, height, parts = 3.0 * max(learner.budget for own in groups for learner in own), 0.6, []
    for ax, task, learners in zip(axes, tasks, groups, strict=True):
        table = pd.DataFrame(
            interval_columns("steps_to_solve", learner.solving_interval) for learner in learners
        ).astype(float)
        about = {"environment": task.name, "learner": [learner.name for learner in learners]}
        parts.append(pd.concat([pd.DataFrame(about), table], axis=1))
        drawn = table.clip(upper=edge).where(np.isfinite(table["steps_to_solve"]), axis=0).assign(**about)
        names = [palette.label(learner.name, f" ({learner.knows})") for learner in learners]
        height += 0.3 + dots(
            ax, names, drawn, "steps_to_solve", palette, [learner.began_solved for learner in learners]
        )
        for row, learner in enumerate(learners):
            if np.isinf(learner.solving_interval.value):
                ax.plot(
                    learner.budget, row, ">", color=palette.colour(learner.name), markerfacecolor="white", markersize=6
                )
            if row and learner.knows != learners[row - 1].knows:
                ax.axhline(row - 0.5, color="0.6", linewidth=0.6)
        ax.set_title(wrapped(task.name, 60), loc="left")
        ax.grid(axis="x", color="0.93")
    figure.set_figheight(height)
    step_axis(axes[-1], edge, "steps to solve")
    every = [learner for own in groups for learner in own]
    caption = "The median over the seeds, with its 95% interval. Compare learners that knew the same."
    if any(np.isinf(learner.solving_interval.value) for learner in every):
        caption += " A triangle stands at the budget of a learner that did not solve the task on most seeds."
    if any(len({learner.budget for learner in own}) > 1 for own in groups):
        caption += " Budgets differ, and staying solved is easier on a short one, so take ratios from the verdicts."
    if any(learner.began_solved for learner in every):
        caption += " An open circle marks a learner that began with it solved: any steps are those of a dip."
    return ReportFigure("steps_to_solve", "Steps to solve", caption, figure, pd.concat(parts))


def _interquartile_means(scores: ScoreMatrix, palette: Palette) -> ReportFigure:
    names = [palette.label(learner.name, f" ({learner.knows})") for learner in scores.results[0]]
    data = pd.DataFrame(
        {"learner": name, "share_of_steps": share} | interval_columns("interquartile_mean", interquartile_mean(matrix))
        for share in _SHARES
        for name, matrix in scores.at_equal_steps(share).items()
    )
    figure, axes = dot_panels(
        names, [(part, "interquartile_mean") for _, part in data.groupby("share_of_steps")], palette
    )
    for ax, share in zip(axes, _SHARES, strict=True):
        ax.set(title=f"after {share:.0%}", xlim=(-0.05, 1.05), xticks=[0, 0.5, 1])
    figure.supxlabel("interquartile mean of the score")
    caption = (
        f"The mean of the middle half of the scores over all runs and tasks, with {_INTERVALS}, for the learners that "
        f"ran on every task. All are taken after equally many steps. 100% is {_steps(scores)}."
    )
    return ReportFigure("interquartile_mean", "Scores at equal steps", caption, figure, data)


def _steps(scores: ScoreMatrix) -> str:
    if len(set(steps := scores.steps())) == 1:
        return f"{count(steps[0])} steps on {listed(scores.environments[:6], len(steps) - 6)}"
    each = [f"{count(step)} steps on {name}" for step, name in zip(steps, scores.environments, strict=True)]
    return listed(each[:6], len(steps) - 6)


def _profiles(scores: ScoreMatrix, palette: Palette) -> ReportFigure:
    figure, (ax,) = panels()
    thresholds = np.linspace(0, 0.999, 101)
    profiles = {
        name: (thresholds, performance_profile(own, thresholds)) for name, own in scores.at_equal_steps().items()
    }
    data = curves(ax, "score", "share_above", profiles, palette)
    ax.set(xlabel="score", ylabel="share of runs above it", xlim=(0, 1), ylim=(-0.03, 1.03))
    palette.legend(figure, scores.learners)
    caption = f"The share of all runs that are above each score after {_steps(scores)}, with {_INTERVALS}."
    return ReportFigure("performance_profiles", "Performance profiles", caption, figure, data)


def _improvement(scores: ScoreMatrix, baseline: str, palette: Palette) -> ReportFigure:
    matrices = scores.at_equal_steps()
    reference = matrices.pop(baseline)
    chances = {name: probability_of_improvement(matrix, reference) for name, matrix in matrices.items()}
    data = pd.DataFrame(
        {"learner": name, "baseline": baseline} | interval_columns("probability", own) for name, own in chances.items()
    )
    figure, (ax,) = dot_panels([*map(palette.label, matrices)], [(data, "probability")], palette)
    ax.axvline(0.5, color="0.6", linewidth=0.8, zorder=0)
    name = wrapped(palette.label(baseline), min(40, letters() // 2))
    ax.set(xlabel=("\n" if letters() < 80 else " ").join(["probability of scoring above", name]), xlim=(-0.02, 1.02))
    caption = (
        f"The chance that a run scores above a run of {baseline} on a random task, by any margin, after "
        f"{_steps(scores)}, with {_INTERVALS}. Ties count half."
    )
    return ReportFigure("probability_of_improvement", "Probability of improvement", caption, figure, data)
