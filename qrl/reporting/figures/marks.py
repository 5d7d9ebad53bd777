"""Estimates with their intervals, drawn by seaborn. The intervals are qrl's own, so it aggregates nothing.

A table holds the estimate `y` beside `y_low` and `y_high`, and each row's `learner`.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qrl.analysis.statistics import Estimate
from qrl.reporting.figures.style import Palette, letters, panels, wrapped
from qrl.reporting.tables.study import interval_columns


def draw(ax: Axes, data: pd.DataFrame, palette: Palette, marks: dict[str, dict[str, Any]], **variables: Any) -> None:
    """Adds seaborn's marks of these names and settings. It resets the scales, so set those afterwards."""
    import seaborn.objects as so

    names, orient = data["learner"].unique(), variables.pop("orient", "x")
    # Only the interval's mark gets its ends, as seaborn drops a row that lacks any variable, and a few seeds have none.
    ends = {key: variables.pop(key) for key in [*variables] if key.endswith(("min", "max"))}
    plot = so.Plot(data.replace([np.inf, -np.inf], np.nan).reset_index(drop=True), color="learner", **variables)
    for mark, look in marks.items():
        own = {"Path": {"linestyle": "learner"}, "Band": ends, "Range": ends}.get(mark, {})
        plot = plot.add(getattr(so, mark)(**look), orient=orient, legend=False, **own)
    plot = plot.scale(**{key: {name: palette.line(name)[key] for name in names} for key in ("color", "linestyle")})
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of its calls to pandas
        plot.theme({key: mpl.rcParams[key] for key in so.Plot.config.theme}).label(x="", y="").on(ax).plot()


def curves(ax: Axes, x: str, y: str, estimates: dict[str, tuple[Any, Estimate]], palette: Palette) -> pd.DataFrame:
    """Draws each learner's curve in a band, and returns their table."""
    parts = (
        pd.DataFrame({"learner": name, x: at, **interval_columns(y, own)}) for name, (at, own) in estimates.items()
    )
    data = pd.concat(parts, ignore_index=True)
    unbroken = (~np.isfinite(data[y])).cumsum() * np.isfinite(data[y])  # so that no band spans a gap
    draw(ax, data, palette, {"Band": {}, "Path": {}}, x=x, y=y, ymin=f"{y}_low", ymax=f"{y}_high", group=unbroken)
    return data


def dots(ax: Axes, names: Sequence[str], data: pd.DataFrame, x: str, palette: Palette, hollow: Any = False) -> float:
    """Draws a named row for each of the table's, and returns the height that they need, in inches."""
    marks: dict[str, dict[str, Any]] = {"Range": {"linewidth": 2}, "Dot": {"artist_kws": {"clip_on": False}}}
    draw(ax, data, palette, marks, x=x, xmin=f"{x}_low", xmax=f"{x}_high", y=np.arange(len(data)), orient="y")
    rows = np.flatnonzero(hollow)
    ax.scatter(data[x].iloc[rows], rows, 9, "white", linewidths=0, clip_on=False, zorder=5)
    labels = [wrapped(name, letters() // 3) for name in names]
    ax.set_yticks(range(len(names)), labels)
    ax.set(ylim=(len(names) - 0.5, -0.5), axisbelow=True)
    ax.grid(axis="y", color="0.93")
    return len(names) * (0.04 + mpl.rcParams["font.size"] / 61 * max(label.count("\n") + 1 for label in labels))


def dot_panels(
    names: Sequence[str], parts: list[tuple[pd.DataFrame, str]], palette: Palette
) -> tuple[Figure, list[Axes]]:
    """Sets a panel for each table and column side by side."""
    figure, axes = panels(len(parts), 0, columns=len(parts), sharey=True)
    for ax, (data, x) in zip(axes, parts, strict=True):
        figure.set_figheight(0.9 + dots(ax, names, data, x, palette))
        ax.tick_params(labelleft=ax is axes[0])
    return figure, axes
