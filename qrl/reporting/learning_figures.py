"""Figures of learning: curves, sensitivity to the tuned settings, and dangerous exploration."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from qrl.analysis.scoring import SOLVED
from qrl.analysis.statistics import Estimate, mean_interval, median, median_interval
from qrl.arrays import Floats, Ints
from qrl.learning.temporal_difference import MERGE
from qrl.reporting.figure import ReportFigure
from qrl.reporting.style import Palette, counting, dot, panels, rows_of_names, step_axis, wrapped
from qrl.reporting.tables import interval_columns
from qrl.simulation.monitor import EPISODE_BINS
from qrl.structure.modify import dangers_of
from qrl.study.results import Entry, Results, TaskResults, flatten

_DIAMOND = " A diamond marks the median step of a merge."
_MERGED_RETURNS = (
    " After a merge (diamond) episodes start anywhere in the merged model, so a jump there may be no more than a"
    " change of starts."
)


def scores(task: TaskResults, palette: Palette) -> ReportFigure:
    figure, (left, right) = panels(2, 0.7)
    scale, rows = task.scale, draw_scores(left, task, palette)
    for entry, row in zip(task.entries, rows, strict=True):
        row["share_solved"] = (entry.steps_to_solve[:, None] <= entry.steps).mean(axis=0)
        right.plot(entry.steps, row["share_solved"], drawstyle="steps-post", **palette.line(entry.name))
    step_axis(right, max(entry.budget for entry in task.entries))
    right.set(ylabel="share of seeds solved for good", ylim=(-0.03, 1.03))
    palette.legend(figure, [entry.name for entry in task.entries])
    caption = (
        f"Left: the exact {'score' if scale.has_scores else 'value'} of each learner's policy, as a mean "
        f"over the seeds with its 95% interval.{_merge_note(task, _DIAMOND)} Right: the share of seeds "
        f"whose score stays at {SOLVED} or more from that step on."
    ) + " The grey line is the best shielded score." * (task.shield is not None and scale.has_scores)
    return ReportFigure("score", "Score against steps", caption, figure, pd.concat(rows))


def draw_scores(ax: Axes, task: TaskResults, palette: Palette) -> list[pd.DataFrame]:
    """Returns each learner's data."""
    scale, rows = task.scale, []
    for entry in task.entries:
        estimate = entry.score_intervals if scale.has_scores else entry.value_intervals
        band(ax, entry.steps, estimate, entry.name, palette)
        _mark_merge(
            ax, entry, entry.steps, estimate.value, [merge.step for _, merge in entry.reaching(MERGE.name)], palette
        )
        rows.append(pd.DataFrame({"learner": entry.name, "step": entry.steps, **interval_columns("mean", estimate)}))
    step_axis(ax, max(entry.budget for entry in task.entries))
    ax.set(**{"ylabel": "score (1 is optimal)", "ylim": (-0.03, 1.03)} if scale.has_scores else {"ylabel": "value"})
    if task.shield is not None and scale.has_scores:
        ax.axhline(float(scale.score(np.array(task.shield.value))), color="0.5", linewidth=0.8, zorder=0)
    return rows


def returns(task: TaskResults, palette: Palette) -> ReportFigure | None:
    (figure, (ax,)), rows = panels(aspect=0.35), []
    for entry in task.entries:
        shared = min(np.count_nonzero(run.statistics.returns[:, 0]) for run in entry.runs)
        count, total = np.sum([run.statistics.returns[:shared] for run in entry.runs], axis=0).T
        episodes, mean = EPISODE_BINS[:shared], total / count
        ax.plot(episodes, mean, linewidth=1, **palette.line(entry.name))
        _mark_merge(ax, entry, episodes, mean, [merge.episode for _, merge in entry.reaching(MERGE.name)], palette)
        rows.append(pd.DataFrame({"learner": entry.name, "episode": episodes, "return": mean}))
    if (data := pd.concat(rows)).empty:
        return None
    ax.set(xscale="log", xlabel="episode", ylabel="return while learning", xlim=(1, max(10, data["episode"].max())))
    if data["return"].abs().max() > 100:
        low, high = data["return"].min(), data["return"].max()
        ax.set_yscale("symlog", linthresh=10)
        ax.set_ylim(low - 0.3 * abs(low) - 1, high + 0.3 * abs(high) + 1)
    counting(ax.xaxis)
    counting(ax.yaxis)
    palette.legend(figure, [entry.name for entry in task.entries])
    caption = (
        "The thesis's curve: the undiscounted return of each episode, exploration included, as a mean over the "
        f"seeds.{_merge_note(task, _MERGED_RETURNS)}"
    )
    return ReportFigure("returns", "Return per episode", caption, figure, data)


def regret(task: TaskResults, palette: Palette) -> ReportFigure | None:
    if task.mdp.estimated:
        return None
    figure, (ax,) = panels(aspect=0.32)
    data = draw_regret(ax, task, palette)
    palette.legend(figure, [entry.name for entry in task.entries])
    caption = (
        "What learning cost, as the median over the seeds with its 95% interval. A curve levels off once the learner "
        "acts optimally, and ends at its budget, or where it becomes infinite."
    ) + _merge_note(task, " It also ends at a merge, as later steps are not taken in the task.")
    return ReportFigure("regret", "Regret against steps", caption, figure, data)


def draw_regret(ax: Axes, task: TaskResults, palette: Palette) -> pd.DataFrame:
    parts = []
    for entry in task.entries:
        counted = ~np.isnan(entry.regrets).any(axis=0)
        steps, estimate = entry.steps[counted], median_interval(entry.regrets[:, counted])
        band(ax, steps, estimate, entry.name, palette)
        parts.append(pd.DataFrame({"learner": entry.name, "step": steps, **interval_columns("median", estimate)}))
    data = pd.concat(parts)
    positive = data["median"][data["median"].between(0, np.inf, "neither")]
    step_axis(ax, max(entry.budget for entry in task.entries))
    ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())) if len(positive) else 1, linscale=0.5)
    ax.set(ylabel="cumulative regret", ylim=(0, 2 * positive.max() if len(positive) else 1))
    counting(ax.yaxis)
    return data


def sensitivity(task: Results, palette: Palette) -> ReportFigure | None:
    tuned = [(entry, key) for entry in task.entries for key in entry.tuned]
    if not tuned:
        return None
    figure, axes = panels(len(tuned), 0.65 if tuned[1:] else 0.35)
    parts = []
    for ax, (entry, key) in zip(axes, tuned, strict=True):
        steps = [median(np.array([task.scale.when_solved(run.curve) for run in runs])) for runs in entry.trials]
        final = [np.mean([run.curve["value"][-1] for run in runs]) for runs in entry.trials]
        table = pd.DataFrame({"learner": entry.name, "setting": key, "value": map(str, entry.tuned[key])})
        parts.append(table.assign(steps_to_solve=steps, final_value=final))
        never = 2.0 * entry.steps[-1]
        heights = np.clip(steps, 1, never) if np.isfinite(steps).any() else np.nan_to_num(final, neginf=np.nan)
        order = list(table["value"].unique())
        ax.plot([*map(order.index, table["value"])], heights, "o", color=palette.colour(entry.name))
        ax.set_xlim(-0.5, len(order) - 0.5)
        ax.set_xticks(range(len(order)), [wrapped(value, 16) for value in order])
        ax.axvline(order.index(str(flatten(entry.settings).get(key))), color="0.9", linewidth=12, zorder=0)
        ax.set(
            title=wrapped(palette.label(entry.name), 80 // min(len(tuned), 3)),
            xlabel=wrapped(key, 26),
            ylabel="final value (none solved)",
        )
        if np.isfinite(steps).any():
            ax.set(
                yscale="log",
                ylabel="steps to solve",
                ylim=(10 ** np.floor(np.log10(heights.min() / 1.2)), 10 ** np.ceil(np.log10(1.2 * never))),
            )
            ax.axhline(never, color="0.6", linewidth=0.8, linestyle=":")
            counting(ax.yaxis)
    data = pd.concat(parts)
    caption = (
        "A dot for each candidate: its median over the tuning seeds, which no reported run uses. The grey band is the "
        "value that was chosen."
    ) + " Dots on a dotted line did not solve it on most seeds." * bool(np.isinf(data["steps_to_solve"]).any())
    return ReportFigure("sensitivity", "Sensitivity to the tuned settings", caption, figure, data)


def bad_entries(task: TaskResults, palette: Palette) -> ReportFigure | None:
    if not dangers_of(task.mdp).any():
        return None
    figure, axes = rows_of_names([palette.label(entry.name) for entry in task.entries], 2)
    rows: list[dict[str, Any]] = []
    for row, entry in enumerate(task.entries):
        until = np.minimum(task.scale.solved_from(entry.values), len(entry.steps) - 1)
        counts = {
            "until_solved": [run.curve["dangers"][point] for run, point in zip(entry.runs, until, strict=True)],
            "whole_run": [run.statistics.dangers for run in entry.runs],
        }
        rows.append({"learner": entry.name})
        for ax, (name, count) in zip(axes, counts.items(), strict=True):
            estimate = mean_interval(np.array(count, float))
            estimate = estimate._replace(low=np.maximum(estimate.low, 0))
            dot(ax, row, estimate, palette.colour(entry.name))
            rows[-1] |= interval_columns(name, estimate)
    data = pd.DataFrame(rows)
    for ax, label in zip(axes, ("dangers until solved", "dangers in the whole run"), strict=True):
        step_axis(ax, 2 * data[["whole_run", "whole_run_high"]].max(axis=None), label)
    caption = (
        "How often a learner met a danger, as a mean over the seeds with its 95% interval. On the left, a seed that "
        "never solved the task counts its whole run. On the right, each learner has its own budget."
    ) + _merge_note(task, " Steps in a merged model do not count.")
    return ReportFigure("bad_entries", "Dangerous exploration", caption, figure, data)


def band(ax: Axes, steps: Ints, estimate: Estimate, learner: str, palette: Palette) -> None:
    """Draws a curve with its interval."""
    mean, low, high = (np.where(np.isfinite(part), part, np.nan) for part in estimate)
    ax.plot(steps, mean, **palette.line(learner))
    ax.fill_between(steps, low, high, color=palette.colour(learner), alpha=0.2, linewidth=0)


def _merge_note(task: TaskResults, note: str) -> str:
    return note if any(entry.reaching(MERGE.name) for entry in task.entries) else ""


def _mark_merge(ax: Axes, entry: Entry, x: Ints, y: Floats, moments: list[int], palette: Palette) -> None:
    if moments and len(x):
        moment = median(np.array(moments))
        look: dict[str, Any] = {
            "color": palette.colour(entry.name),
            "markeredgecolor": "white",
            "markersize": 6,
            "zorder": 5,
        }
        ax.plot(moment, np.interp(moment, x, y), "D", **look)
