"""How every figure looks."""

import io
import math
import textwrap
from collections.abc import Sequence
from copy import copy
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import FuncFormatter, NullFormatter

from qrl.config.appearance import Appearance
from qrl.config.study import FROM_SCRATCH
from qrl.core.errors import InputError
from qrl.policies.assessment import LOGGED, OPTIMAL, RECOMMENDED

_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),  # Okabe and Ito's
    *("#999933", "#882255", "#332288", "#44AA99", "#888888"),  # Paul Tol's
)
_DASHES: Sequence[Any] = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_FROM_SCRATCH = ":"
_LEAST_HEIGHT = 0.16  # inches of a chart, for each point of the font
_REFERENCES = {OPTIMAL: "#333333", RECOMMENDED: "#333333", LOGGED: "#999999"}


class Typeset(str):
    """Text that is ready for matplotlib, in which a dollar sign begins mathematics."""


class ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows it by this, without pyplot."""
        self.savefig(picture := io.BytesIO(), format="png", dpi=110)
        return picture.getvalue()


class Palette:
    """One colour, dash and label for each learner of the study, in every figure."""

    def __init__(self, appearance: Appearance) -> None:
        learners, given = appearance.learners, appearance.labels
        self.place = {form.format(name): place for form in (FROM_SCRATCH, "{}") for place, name in enumerate(learners)}
        self.from_scratch = set(self.place) - set(learners)
        self.labels = {FROM_SCRATCH.format(name): FROM_SCRATCH.format(label) for name, label in given.items()} | given
        for name, label in given.items():
            _require_mathematics(label, f"learners.{name}.label")
        cycle = mpl.rcParams["axes.prop_cycle"]
        own = cycle != mpl.rcParamsDefault["axes.prop_cycle"] and "color" in cycle.keys
        self.colours = [*map(to_hex, cycle.by_key()["color"])] if own else _COLOURS
        self._dashes = _DASHES

    def solid(self) -> "Palette":
        """Returns it without dashes, for so few learners that their colours tell them apart."""
        own = copy(self)
        own._dashes = _DASHES[:1]
        return own

    def colour(self, learner: str) -> str:
        return _REFERENCES.get(learner) or self.colours[self.place[learner] % len(self.colours)]

    def line(self, learner: str) -> dict[str, Any]:
        dash = (
            _FROM_SCRATCH
            if learner in self.from_scratch
            else self._dashes[self.place.get(learner, 0) // 5 % len(self._dashes)]
        )
        return {"color": self.colour(learner), "linestyle": dash}

    def label(self, learner: str, more: str = "") -> str:
        """Returns the learner's label, with some `more` plain text after it."""
        return Typeset(self.labels[learner] + more) if learner in self.labels else learner + more

    def key(self, learners: Sequence[str]) -> tuple[list[Line2D], list[str]]:
        lines = [Line2D([], [], **self.line(name)) for name in learners]
        return lines, [wrapped(self.label(name), 36) for name in learners]

    def legend(self, figure: Figure, learners: Sequence[str]) -> None:
        legend(figure, *self.key(learners))


def distinct_colours(count: int) -> list[str]:
    """These are for things other than learners."""
    light = [colour for colour in _COLOURS if colour != "#000000"]
    return light[:count] if count <= len(light) else [*map(to_hex, mpl.colormaps["turbo"](np.linspace(0, 1, count)))]


def width() -> float:
    """Returns the width of every figure, in inches."""
    return float(mpl.rcParams["figure.figsize"][0])


def letters() -> int:
    """About how many fit across a figure."""
    return int(115 * width() / mpl.rcParams["font.size"])


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Puts a legend below the plots, which keep their height."""
    if not handles:
        return
    labels = [wrapped(name, 36) for name in names]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, min(len(labels), int(letters() * figure.get_figwidth() / width()) // (longest + 10)))
    lines = math.ceil(len(labels) / columns) * max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.021 * mpl.rcParams["font.size"] * lines)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)


def panels(count: int = 1, aspect: float = 0.45, columns: int = 0, **options: Any) -> tuple[Figure, list[Axes]]:
    """`aspect` is a panel's height over its width. By default there are as many columns as fit, up to three."""
    columns = columns or min(count, 2 if count == 4 else 3, columns_that_fit())
    rows = math.ceil(count / columns)
    least = _LEAST_HEIGHT * mpl.rcParams["font.size"] * (aspect >= 0.3)  # so that the label of the y axis fits
    figure = ShownFigure(
        (width(), rows * (min(max(aspect * width() / columns, least), 5.0) + 0.45)), layout="constrained"
    )
    axes = list(np.ravel(figure.subplots(rows, columns, **options)))
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def columns_that_fit() -> int:
    return max(1, letters() // 30)


def counting(axis: Axis) -> None:
    """Labels the axis with numbers such as 10k and 1M."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))
    axis.set_minor_formatter(NullFormatter())


def step_axis(ax: Axes, last: float, label: str = "steps") -> None:
    """Makes the axis logarithmic, but with room for step 0."""
    ax.set_xscale("symlog", linthresh=10, linscale=0.5)
    ax.set(xlim=(0, max(last, 10)), xlabel=label)
    counting(ax.xaxis)


def wrapped(name: str, width: int, lines: int = 3) -> str:
    """A name stays text, whatever dollar signs it has."""
    if isinstance(name, Typeset):
        return name
    return Typeset(textwrap.fill(name, max(width, 8), max_lines=lines, placeholder="…").replace("$", r"\$") or " ")


def _require_mathematics(label: str, key: str) -> None:
    dollars = label.count("$") - label.count(r"\$")
    try:
        if dollars and dollars % 2 == 0:
            MathTextParser("path").parse(label)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{key}: matplotlib cannot set {label!r}: {str(error).strip().splitlines()[-1]}") from None


def _short(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"
