"""Drawing something of each state: on the task's grid if it has one, else on a layout of its graph."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from qrl.arrays import Bools, Floats, Ints, mask
from qrl.graph import REDRAW
from qrl.mdp import MDP
from qrl.planning.end_components import first_best
from qrl.reporting.positions import positions
from qrl.reporting.style import letters, panels, width, wrapped
from qrl.structure.neighbours import adjacency

MARKS: dict[str, dict[str, Any]] = {
    "start": {"marker": "s", "color": "#56B4E9"},
    "goal": {"marker": "*", "color": "#F0E442"},
    "subgoal": {"marker": "o", "color": "#009E73"},
    "bad state": {"marker": "X", "color": "#D55E00"},
}
_WALL = "0.25"
_MOST_EDGES = 20_000
_MOST_NAMES = 40
_MOST_ARROWS = 1000
_MOST_DOTS = 20_000
_ARROW_SPACING = 0.06  # inches, at least
_WIDEST_STRIDE = 3  # cells; sparser arrows would only be noise


class Canvas:
    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.layout = mdp, mdp.layout
        if mdp.layout is None:
            links = adjacency(mdp.untimed or mdp.graph)
            self.places = positions(links)
            self.edges = np.column_stack(sparse.triu(links).nonzero()) if links.nnz <= 2 * _MOST_EDGES else None
            self.extent = np.ptp(self.places, axis=0) + 0.2
            self.shown = len(self.places)
            self.places = np.pad(self.places, ((0, mdp.states - self.shown), (0, 0)), constant_values=np.nan)
        else:
            self.places, self.extent = mdp.layout.cells.copy(), np.array([mdp.layout.width, mdp.layout.height])
            first = np.unique(self.places @ [1, mdp.layout.width], return_index=True, equal_nan=False)[1]
            self.places[~mask(first, mdp.states)], self.shown = np.nan, len(first)
        self.note = " Each place is drawn as its first state, as at the outset." * (self.shown < mdp.states)
        self.inches = width()  # across a panel

    def panels(self, titles: list[str]) -> tuple[Figure, list[Axes]]:
        aspect = float(np.clip(self.extent[1] / self.extent[0], 0.25, 1.6))
        columns = 3 if len(titles) > 4 and (self.mdp.states <= 700 or len(titles) > 8) else 2
        columns = min(columns, max(1, letters() // 30))
        figure, axes = panels(len(titles), aspect * 0.8, columns)
        self.inches = min(0.8 * width() / min(len(titles), columns), 4.4 / aspect)
        for ax, title in zip(axes, titles, strict=True):
            ax.set_title(wrapped(title, 9 * letters() // 10 // min(len(titles), columns) - 4))
            self.frame(ax)
        across, down = self._axis_names
        if len(axes) == 1:
            axes[0].set(xlabel=across, ylabel=down)
        else:
            figure.supxlabel(across)
            figure.supylabel(down)
        return figure, axes

    def on(self, ax: Axes) -> "Canvas":
        """For axes of the user's own."""
        self.inches = min(ax.bbox.width, ax.bbox.height * self.extent[0] / self.extent[1]) / ax.figure.dpi
        self.frame(ax)
        ax.set(xlabel=self._axis_names[0], ylabel=self._axis_names[1])
        return self

    @property
    def _axis_names(self) -> list[str]:
        return [wrapped(name, 60) for name in (self.layout.axes if self.layout else ("graph layout, no units",) * 2)]

    def frame(self, ax: Axes) -> None:
        ax.set_aspect("auto" if self.layout and self.extent.max() > 30 * self.extent.min() else "equal")
        if self.layout is not None:
            low = self.layout.corner - 0.5
            ax.set(xlim=(low, low + self.layout.width), ylim=(low + self.layout.height, low))
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        else:
            low, high = np.nanmin(self.places, axis=0) - 0.1, np.nanmax(self.places, axis=0) + 0.1
            ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), xticks=[], yticks=[])
            ax.spines[:].set_visible(False)
            ax.set_facecolor("white" if self.dot > 2 else "0.6")  # pale dots too small for an outline

    @property
    def dot(self) -> float:
        """The width of a state, in points."""
        across = (
            self.extent[0] if self.layout else 2.2 * math.sqrt(self.shown) * self.extent[0] / self.extent.prod() ** 0.5
        )
        return float(min(72 * self.inches / across, 16))

    def shade(self, ax: Axes, values: Floats, colours: str, norm: Normalize | None = None) -> ScalarMappable:
        finite = values[np.isfinite(values)]
        scale = ScalarMappable(norm or Normalize(*((finite.min(), finite.max()) if len(finite) else (0, 1))), colours)
        scale.set_cmap(colormaps[colours].with_extremes(bad="0.8"))
        self.paint(ax, scale.to_rgba(np.ma.masked_invalid(values)))
        return scale

    def group(self, ax: Axes, labels: Ints, pale: bool = False) -> None:
        """A colour for each group. States that are alone stay white."""
        colours = colormaps["turbo"](0.05 + 0.9 * (np.arange(labels.max() + 1) * 0.382 % 1))
        colours = 0.6 + 0.4 * colours if pale else 0.25 + 0.75 * colours
        colours[np.bincount(labels) == 1] = 1.0
        self.paint(ax, colours[labels])

    def paint(self, ax: Axes, colours: Floats) -> None:
        if self.layout is not None:
            placed = np.isfinite(self.places[:, 0])
            x, y = (self.places[placed] - self.layout.corner).astype(int).T
            image = np.full((self.layout.height, self.layout.width, 3), float(_WALL), np.float32)
            image[y, x] = colours[placed, :3]
            ax.imshow(
                image,
                extent=(*ax.get_xlim(), *ax.get_ylim()),
                interpolation="none" if self.dot > 1 else "auto",
            )
            return
        if self.edges is not None:
            lines = LineCollection(list(self.places[self.edges]), colors="0.75", linewidths=0.4, zorder=0)
            ax.add_collection(lines).set_rasterized(len(self.edges) > 3000)
        shown = slice(None, self.shown, math.ceil(self.shown / _MOST_DOTS))
        outline: dict[str, Any] = {
            "edgecolors": "0.3",
            "linewidths": 0.25 * (self.dot > 2),
            "rasterized": self.mdp.states > 3000,
        }
        ax.scatter(self.places[shown, 0], self.places[shown, 1], s=max(self.dot, 1.5) ** 2, c=colours[shown], **outline)
        if self.shown <= _MOST_NAMES:
            for name, place in zip(self.mdp.state_names, self.places[: self.shown], strict=False):
                offset: dict[str, Any] = {"xytext": (0, self.dot / 2 + 2), "textcoords": "offset points"}
                slant = {"rotation": 45, "ha": "left"} if self.shown > 8 else {"ha": "center"}
                ax.annotate(wrapped(name, 16), place, fontsize="small", **offset | slant)

    def mark(self, ax: Axes, states: Bools, what: str) -> Line2D:
        """Returns a handle for the legend."""
        crowded = states.sum() > 150
        size = max(0.85 * self.dot, 2.2 if crowded else 3.5 if states.sum() > 20 else 5) * (
            1.6 if what == "goal" else 1
        )
        look: dict[str, Any] = MARKS[what] | {"linestyle": "none", "markeredgecolor": "black", "markeredgewidth": 0.4}
        drawn: dict[str, Any] = look | {
            "markeredgewidth": 0.4 * (size > 3),
            "markersize": size,
            "rasterized": states.sum() > 3000,
        }
        places = self.places[states] if self.layout is None or what == "bad state" else self.layout.cells[states]
        ax.plot(*np.unique(places, axis=0).T, clip_on=False, zorder=4, **drawn)
        return Line2D([], [], markersize=7, **look)

    def arrows(self, ax: Axes, chosen: Bools | Floats) -> None:
        """The likeliest action of each state, or of every so many cells where they would not fit."""
        mdp, graph = self.mdp, self.mdp.graph
        pairs = np.flatnonzero(first_best(graph, chosen.astype(float)))
        tails = self.places[graph.state_of_pair[pairs]]
        style: dict[str, Any] = {
            "angles": "xy",
            "scale_units": "xy",
            "scale": 1,
            "units": "inches",
            "zorder": 3,
            "minlength": 1.5,
        }
        style |= {
            "width": 0.006 + 0.0003 * self.dot,
            "headwidth": 4,
            "headlength": 3.5,
            "headaxislength": 3.2,
        }
        if self.layout is not None and self.layout.arrows is not None:
            stride = math.ceil(_ARROW_SPACING * 72 / self.dot)
            if stride > _WIDEST_STRIDE:
                return
            shown = ((tails - self.layout.corner) % stride == stride // 2).all(axis=1)
            moves = 0.75 * stride * self.layout.arrows[graph.action[pairs[shown]]]
            ax.quiver(*tails[shown].T, *moves.T, pivot="middle", **style)
        elif self.dot > 4 if self.layout else self.shown <= _MOST_ARROWS:
            likeliest = np.lexsort((-mdp.probability, graph.pair_of_outcome))[graph.first_outcome[pairs]]
            after = graph.successor[likeliest]
            heads = self.places[after % (mdp.untimed or graph).states]
            moves = np.nan_to_num(heads - tails) * (after != REDRAW)[:, None]
            ax.quiver(*tails.T, *(0.8 * moves).T, **style)
