"""How every figure looks."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from qrl.config.study import AFRESH

WIDTH = 7.0  # inches: a paper's text width
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),  # Okabe and Ito's
    *("#999933", "#882255", "#332288", "#44AA99", "#888888"),  # Paul Tol's
)
_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_AFRESH = ":"

sns.set_theme(
    context="paper",
    style="ticks",
    rc={
        "text.parse_math": False,  # a name with dollar signs stays text
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "font.family": "DejaVu Sans",
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.labelsize": 8.5,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "legend.fontsize": 8,
        "axes.spines.top": False,
        "axes.spines.right": False,
    },
)


class Palette:
    """One colour and dash for each learner of the study, in every figure."""

    def __init__(self, learners: Sequence[str]) -> None:
        self.place = {form.format(name): place for form in (AFRESH, "{}") for place, name in enumerate(learners)}
        self.afresh = set(self.place) - set(learners)

    def colour(self, learner: str) -> str:
        return _COLOURS[self.place[learner] % len(_COLOURS)]

    def line(self, learner: str) -> dict[str, Any]:
        return {
            "color": self.colour(learner),
            "linestyle": _AFRESH if learner in self.afresh else _DASHES[self.place[learner] // 5 % len(_DASHES)],
        }

    def legend(self, figure: Figure, learners: Sequence[str]) -> None:
        legend(figure, [Line2D([], [], **self.line(name)) for name in learners], learners)


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Below the plots, which keep their height."""
    if not handles:
        return
    labels = [wrapped(name, 36) for name in names]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, min(len(labels), 100 // (longest + 10)))
    lines = math.ceil(len(labels) / columns) * max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.17 * lines)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)


def panels(count: int = 1, aspect: float = 0.45, most_columns: int = 3, **options: Any) -> tuple[Figure, list[Axes]]:
    """`aspect` is a panel's height over its width."""
    columns = min(count, 2 if count == 4 else most_columns, most_columns)
    rows = math.ceil(count / columns)
    figure = Figure((WIDTH, rows * (min(aspect * WIDTH / columns, 5.0) + 0.45)), layout="constrained")
    axes = list(np.ravel(figure.subplots(rows, columns, **options)))
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def rows_of_names(names: Sequence[str], count: int = 1) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with a row for each name."""
    figure, axes = panels(count, 0, count, sharey=True)
    for ax in axes:
        figure.set_figheight(0.9 + _name_rows(ax, names))
    figure.supylabel("learner", fontsize=8.5)
    return figure, axes


def stacked_rows(groups: Sequence[Sequence[str]]) -> tuple[Figure, list[Axes]]:
    """A panel for each group of names, one above the other."""
    figure, axes = panels(len(groups), 0, 1, sharex=True, height_ratios=[len(names) for names in groups])
    figure.set_figheight(0.6 + sum(0.3 + _name_rows(ax, names) for ax, names in zip(axes, groups, strict=True)))
    return figure, axes


def _name_rows(ax: Axes, names: Sequence[str]) -> float:
    """Returns the height that they need, in inches."""
    labels = [wrapped(name, 34) for name in names]
    ax.set_yticks(range(len(names)), labels)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(axis="y", color="0.93")
    ax.set_axisbelow(True)
    return len(names) * (0.04 + 0.13 * max(label.count("\n") + 1 for label in labels))


def dot(ax: Axes, row: float, estimate: Sequence[Any], colour: str) -> None:
    """A value with its interval."""
    value, low, high = estimate
    ax.plot([low, high], [row, row], color=colour, linewidth=2, solid_capstyle="butt")
    ax.plot(value, row, "o", color=colour, markersize=5, clip_on=False)


def counting(axis: Axis) -> None:
    """Labels such as 10k and 1M."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))
    axis.set_minor_formatter(NullFormatter())


def step_axis(ax: Axes, last: float, label: str = "steps") -> None:
    """Logarithmic, but with room for step 0."""
    ax.set_xscale("symlog", linthresh=10, linscale=0.5)
    ax.set(xlim=(0, max(last, 10)), xlabel=label)
    counting(ax.xaxis)


def wrapped(name: str, width: int) -> str:
    return textwrap.fill(name, width, max_lines=3, placeholder="…") or " "


def _short(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"
