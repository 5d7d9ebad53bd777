"""Figures of learning: curves, sensitivity to the tuned settings, and dangerous exploration."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from qrl.analysis.scoring import SOLVED
from qrl.analysis.statistics import mean_interval, median, median_interval
from qrl.config.sweeps import flatten
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.marks import curves, dot_panels, draw
from qrl.reporting.figures.style import Palette, counting, panels, step_axis, wrapped
from qrl.reporting.tables.study import interval_columns
from qrl.simulation.monitor import EPISODE_BINS
from qrl.structure.modify import dangers_of
from qrl.study.results import TaskResults
from qrl.study.tuning import Shortfall

_DIAMOND = " A diamond marks the median step of a merge."
_MERGED_RETURNS = (
    " After a merge (diamond) episodes start anywhere in the merged model, so a jump there may be no more than a"
    " change of starts."
)


def scores(task: TaskResults, palette: Palette) -> ReportFigure:
    figure, (left, right) = panels(2, 0.7)
    scale, data = task.scale, draw_scores(left, task, palette)
    data["share_solved"] = np.concatenate(
        [(each.steps_to_solve[:, None] <= each.steps).mean(0) for each in task.learners]
    )
    draw(right, data, palette, {"Path": {"artist_kws": {"drawstyle": "steps-post"}}}, x="step", y="share_solved")
    step_axis(right, data["step"].max())
    right.set(ylabel="share of seeds solved for good", ylim=(-0.03, 1.03))
    palette.legend(figure, data["learner"].unique())
    caption = (
        f"Left: the exact {'score' if scale.has_scores else 'value'} of each learner's policy, as a mean "
        f"over the seeds with its 95% interval.{_merge_note(task, _DIAMOND)} Right: the share of seeds "
        f"whose score stays at {SOLVED} or more from that step on."
    )
    caption += " The grey line is the best shielded score." if task.shield and scale.has_scores else ""
    return ReportFigure("score", "Score against steps", caption, figure, data)


def draw_scores(ax: Axes, task: TaskResults, palette: Palette) -> pd.DataFrame:
    scale = task.scale
    means = {
        each.name: (each.steps, each.score_intervals if scale.has_scores else each.value_intervals)
        for each in task.learners
    }
    data = curves(ax, "step", "mean", means, palette)
    _mark_merges(ax, task, data, "step", "mean", palette)
    step_axis(ax, data["step"].max())
    ax.set(**{"ylabel": "score (1 is optimal)", "ylim": (-0.03, 1.03)} if scale.has_scores else {"ylabel": "value"})
    if task.shield and scale.has_scores:
        ax.axhline(scale.score_of(task.shield.value), color="0.5", linewidth=0.8, zorder=0)
    return data


def returns(task: TaskResults, palette: Palette) -> ReportFigure | None:
    (figure, (ax,)), rows = panels(aspect=0.35), []
    for learner in task.learners:
        shared = min(np.count_nonzero(run.statistics.returns[:, 0]) for run in learner.runs)
        count, total = np.sum([run.statistics.returns[:shared] for run in learner.runs], axis=0).T
        rows.append(pd.DataFrame({"learner": learner.name, "episode": EPISODE_BINS[:shared], "return": total / count}))
    if (data := pd.concat(rows)).empty:
        return None
    draw(ax, data, palette, {"Path": {"linewidth": 1}}, x="episode", y="return")
    _mark_merges(ax, task, data, "episode", "return", palette)
    ax.set(xscale="log", xlabel="episode", ylabel="return while learning", xlim=(1, max(10, data["episode"].max())))
    if data["return"].abs().max() > 100:
        low, high = data["return"].min(), data["return"].max()
        ax.set_yscale("symlog", linthresh=10)
        ax.set_ylim(low - 0.3 * abs(low) - 1, high + 0.3 * abs(high) + 1)
    counting(ax.xaxis)
    counting(ax.yaxis)
    palette.legend(figure, [learner.name for learner in task.learners])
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
    palette.legend(figure, [learner.name for learner in task.learners])
    caption = (
        "What learning cost, as the median over the seeds with its 95% interval. A curve levels off once the learner "
        "acts optimally, and ends at its budget, or where it becomes infinite."
    ) + _merge_note(task, " It also ends at a merge, as later steps are not taken in the task.")
    return ReportFigure("regret", "Regret against steps", caption, figure, data)


def draw_regret(ax: Axes, task: TaskResults, palette: Palette) -> pd.DataFrame:
    medians = {}
    for learner in task.learners:
        counted = ~np.isnan(learner.curves["regret"]).any(axis=0)
        medians[learner.name] = learner.steps[counted], median_interval(learner.curves["regret"][:, counted])
    data = curves(ax, "step", "median", medians, palette)
    positive = data["median"][data["median"].between(0, np.inf, "neither")]
    step_axis(ax, max(learner.budget for learner in task.learners))
    ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())) if len(positive) else 1, linscale=0.5)
    ax.set(ylabel="cumulative regret", ylim=(0, 2 * positive.max() if len(positive) else 1))
    counting(ax.yaxis)
    return data


def sensitivity(task: TaskResults, palette: Palette) -> ReportFigure | None:
    tuned = [(learner, key) for learner in task.learners for key in learner.tuned]
    if not tuned:
        return None
    figure, axes = panels(len(tuned), 0.65 if tuned[1:] else 0.35)
    parts, is_any_dotted = [], False
    for ax, (learner, key) in zip(axes, tuned, strict=True):
        own = [Shortfall.of(runs, task.scale) for runs in learner.trials]
        unsolved, steps, loss = np.transpose(own)
        steps[(unsolved > unsolved.min()) | (unsolved == len(learner.trials[0]))] = np.inf
        table = pd.DataFrame({"learner": learner.name, "setting": key, "value": map(str, learner.tuned[key])})
        parts.append(table.assign(seeds_unsolved=unsolved.astype(int), steps_to_solve=steps, final_value=-loss))
        never = 2.0 * learner.steps[-1]
        heights = np.clip(steps, 1, never) if np.isfinite(steps).any() else np.nan_to_num(-loss, neginf=np.nan)
        place, order = pd.factorize(table["value"])
        draw(ax, table, palette, {"Dot": {}}, x=place, y=heights)
        ax.set_xlim(-0.5, len(order) - 0.5)
        ax.set_xticks(range(len(order)), [wrapped(value, 16) for value in order])
        ax.axvline(order.get_loc(str(flatten(learner.settings).get(key))), color="0.9", linewidth=12, zorder=0)
        ax.set_title(wrapped(palette.label(learner.name), 80 // min(len(tuned), 3)))
        ax.set(xlabel=wrapped(key, 26), ylabel="final value (none solved)")
        if np.isfinite(steps).any():
            limits = 10 ** np.floor(np.log10(heights.min() / 1.2)), 10 ** np.ceil(np.log10(1.2 * never))
            ax.set(yscale="log", ylabel="steps to solve", ylim=limits)
            ax.axhline(never, color="0.6", linewidth=0.8, linestyle=":")
            counting(ax.yaxis)
            is_any_dotted |= bool(np.isinf(steps).any())
    data = pd.concat(parts)
    caption = (
        "A dot for each candidate, from seeds that no reported run uses. The winner, in the grey band, solved the "
        "task on the most seeds, and among those in the fewest steps, as a geometric mean. The final value "
        "breaks a tie."
    )
    if is_any_dotted:
        caption += " Dots on a dotted line solved fewer seeds than the winner."
    return ReportFigure("sensitivity", "Sensitivity to the tuned settings", caption, figure, data)


def bad_entries(task: TaskResults, palette: Palette) -> ReportFigure | None:
    if not dangers_of(task.mdp).any():
        return None
    rows: list[dict[str, Any]] = []
    for learner in task.learners:
        dangers, until = (
            learner.curves["dangers"],
            np.minimum(task.scale.solved_from(learner.values), len(learner.steps) - 1),
        )
        counts = {"until_solved": dangers[np.arange(len(until)), until], "whole_run": dangers[:, -1]}
        rows.append({"learner": learner.name})
        for name, count in counts.items():
            estimate = mean_interval(count.astype(float))
            rows[-1] |= interval_columns(name, estimate._replace(low=np.maximum(estimate.low, 0)))
    data = pd.DataFrame(rows)
    figure, axes = dot_panels([*map(palette.label, data["learner"])], [(data, name) for name in counts], palette)
    for ax, label in zip(axes, ("dangers until solved", "dangers in the whole run"), strict=True):
        step_axis(ax, 2 * data[["whole_run", "whole_run_high"]].max(axis=None), label)
    caption = (
        "How often a learner met a danger, as a mean over the seeds with its 95% interval. On the left, a seed that "
        "never solved the task counts its whole run. On the right, each learner has its own budget."
    ) + _merge_note(task, " Steps in a merged model do not count.")
    return ReportFigure("bad_entries", "Dangerous exploration", caption, figure, data)


def _merge_note(task: TaskResults, note: str) -> str:
    return note if any(learner.merged and learner.merge_kind != "exact" for learner in task.learners) else ""


def _mark_merges(ax: Axes, task: TaskResults, data: pd.DataFrame, x: str, y: str, palette: Palette) -> None:
    for learner in task.learners:
        moments, own = [getattr(merge, x) for _, merge in learner.merged], data[data["learner"] == learner.name]
        if any(moments) and len(own):
            moment = median(np.array(moments))
            (diamond,) = ax.plot(moment, np.interp(moment, own[x], own[y]), "D", color=palette.colour(learner.name))
            diamond.set(markeredgecolor="white", markersize=6, zorder=5)
