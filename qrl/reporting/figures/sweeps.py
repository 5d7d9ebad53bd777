"""The policies' values, and the learners' steps to solve and regret, against each swept key."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from qrl.analysis.statistics import median_interval
from qrl.policies.assessment import OPTIMAL
from qrl.reporting.decision import units_of
from qrl.reporting.figures.figure import ReportFigure, unused_name
from qrl.reporting.figures.marks import draw
from qrl.reporting.figures.style import Palette, columns_that_fit, counting, panels, wrapped
from qrl.reporting.tables.study import interval_columns
from qrl.study.results import TaskResults

_MOST_ROWS = 8
_MEASURES = {"steps_to_solve": "steps to solve", "regret": "regret at the budget"}


def sweep_figures(tasks: list[TaskResults], palette: Palette) -> Iterator[ReportFigure]:
    swept = [(task.swept, task) for task in tasks if task.swept is not None]
    taken: set[str] = set()
    for sweep, members in groupby(swept, lambda member: member[0].name):
        points = [(place.values, task) for place, task in members]
        for key in points[0][0]:
            if len(data := _values(points, key)):
                yield _values_against(unused_name(f"sweep_value_{sweep}_{key}", taken), sweep, key, data, palette)
            if len(data := _medians(points, key)):
                yield _against(unused_name(f"sweep_{sweep}_{key}", taken), sweep, key, data, palette)


def _place(values: dict[str, Any], key: str) -> dict[str, Any]:
    others = ", ".join(f"{other}: {value}" for other, value in values.items() if other != key)
    return {"key": key, "value": _as_number(values[key]), "other_keys": others}


def _values(points: list[tuple[dict[str, Any], TaskResults]], key: str) -> pd.DataFrame:
    rows = []
    for values, task in points:
        found = {
            each.name: (each.assessment.value, each.assessment.low, each.assessment.high) for each in task.compared
        }
        if not (task.live or task.references):
            found = {OPTIMAL: (task.scale.optimal,) * 3}
        units = units_of(task)
        for name, estimate in found.items():
            mean = interval_columns("mean", units.estimate(*estimate))
            rows.append({"policy": name, **_place(values, key), "unit": units.label, **mean})
    return pd.DataFrame(rows)


def _values_against(name: str, sweep: str, key: str, data: pd.DataFrame, palette: Palette) -> ReportFigure:
    rows = list(data.groupby("other_keys", sort=False))
    figure, axes = panels(len(rows[:_MOST_ROWS]), 0.75 if rows[1:] else 0.4, sharey=True)
    for ax, (others, part) in zip(axes, rows, strict=False):
        _draw(ax, part.assign(learner=part["policy"], budget=np.nan), "mean", palette)
        ax.set(title=wrapped(others, 30) if others else "", xlabel=wrapped(key, 40))
        ax.set_ylabel(" or ".join(data["unit"].unique()))
    palette.legend(figure, list(data["policy"].unique()))
    caption = f"What each policy comes to as {key} changes."
    caption += " The best policy is worked out anew for each value." * (data["policy"] == OPTIMAL).any().item()
    caption += " Bars are 95% intervals." * (data["mean_low"] < data["mean_high"]).any().item()
    return ReportFigure(name, f"{sweep}, as {key} changes", caption + _on_rows(len(rows)), figure, data)


def _on_rows(count: int) -> str:
    return f" Only the first {_MOST_ROWS} combinations of the other keys are drawn." * (count > _MOST_ROWS)


def _medians(points: list[tuple[dict[str, Any], TaskResults]], key: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "learner": learner.name,
            **_place(values, key),
            "budget": learner.budget,
            **interval_columns("steps_to_solve", learner.solving_interval),
            **interval_columns("regret", median_interval(learner.curves["regret"][:, -1])),
        }
        for values, task in points
        for learner in task.learners
    )


def _against(name: str, sweep: str, key: str, data: pd.DataFrame, palette: Palette) -> ReportFigure:
    rows = list(data.groupby("other_keys", sort=False))
    measures = [measure for measure in _MEASURES if measure != "regret" or data[measure].notna().any()]
    cells = [(others, part, measure) for others, part in rows[:_MOST_ROWS] for measure in measures]
    figure, axes = panels(len(cells), 0.75 if measures[1:] else 0.45, min(len(measures), columns_that_fit()))
    for ax, (others, part, measure) in zip(axes, cells, strict=True):
        _draw(ax, part, measure, palette)
        _scale(ax, data, measure)
        ax.set(title=wrapped(others, 40) if others else "", xlabel=wrapped(key, 40), ylabel=_MEASURES[measure])
    palette.legend(figure, list(data["learner"].unique()))
    caption = "Medians over the seeds, with 95% intervals."
    caption += " Regret is at each learner's own budget." if "regret" in measures else ""
    if np.isinf(data["steps_to_solve"]).any():
        caption += " A triangle stands at the budget of a learner that did not solve the task on most seeds."
    return ReportFigure(name, f"{sweep}, against {key}", caption + _on_rows(len(rows)), figure, data)


def _draw(ax: Axes, data: pd.DataFrame, measure: str, palette: Palette) -> None:
    is_numeric, (places, names) = pd.api.types.is_numeric_dtype(data["value"]), pd.factorize(data["value"].astype(str))
    data = data.assign(x=data["value"] if is_numeric else places).sort_values("x", kind="stable", ignore_index=True)
    finite, low, high = (data[measure + suffix] for suffix in ("", "_low", "_high"))
    high = high.where(np.isfinite(high), np.maximum(data["budget"], finite))
    data = data.assign(low=low.where(np.isfinite(finite)), high=high)
    marks: dict[str, Any] = {"Range": {"linewidth": 0.8}, "Path": {"marker": "o", "pointsize": 3.5}}
    draw(ax, data, palette, marks, x="x", y=measure, ymin="low", ymax="high")
    for never in data[np.isinf(finite) & (measure == "steps_to_solve")].itertuples():
        ax.plot(never.x, never.budget, "^", color=palette.colour(never.learner), markerfacecolor="white", clip_on=False)
    if not is_numeric:
        ax.set_xticks(range(len(names)), [wrapped(name, 12) for name in names])
        return
    ax.set_xscale("log" if 0 < 20 * data["x"].min() <= data["x"].max() else "linear")
    if len(names) <= 8:
        ax.set_xticks(data["x"].unique())
    counting(ax.xaxis)


def _scale(ax: Axes, data: pd.DataFrame, measure: str) -> None:
    """Makes the axis logarithmic with room for 0, and the same in every row."""
    drawn = data[measure].where(~np.isposinf(data[measure]), data["budget"])
    positive = drawn[drawn > 0].tolist() or [1.0]
    least, greatest = 10 ** np.floor(np.log10(min(positive))), 10 ** np.ceil(np.log10(1.01 * max(positive)))
    ax.set_yscale("symlog", linthresh=least, linscale=0.5)
    ax.set_ylim(0 if (drawn == 0).any() else least, greatest)
    ax.set_yticks([tick for tick in ax.get_yticks() if tick == ax.get_ylim()[0] or least <= tick <= greatest])
    counting(ax.yaxis)


def _as_number(value: Any) -> Any:
    """YAML reads 1e5 as text."""
    try:
        return str(value) if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return str(value)
