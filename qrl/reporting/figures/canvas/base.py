"""What every way of drawing a task's states has in common."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from scipy import sparse

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.reporting.figures.actions import ActionColours
from qrl.reporting.figures.style import columns_that_fit, letters, panels, width, wrapped
from qrl.structure.neighbours import adjacency

Key = dict[str, Artist]  # what a legend should show
GREY = 0.85  # of a state with nothing to show

_MARKS: dict[str, dict[str, Any]] = {
    "start": {"marker": "s", "color": "#56B4E9"},
    "goal": {"marker": "*", "color": "#F0E442"},
    "other terminal state": {"marker": "o", "color": "black"},
    "subgoal": {"marker": "o", "color": "#009E73"},
    "bad state": {"marker": "X", "color": "#D55E00"},
}
_GROUP_COLOURS = np.array([*colormaps["Set3"](range(8)), *colormaps["Pastel1"]([0, 1, 2, 3, 4])])[[0, *range(2, 13)]]
_LEAST_FOR_NUMBERS = 7.0  # points to a state
_BESIDE = 1.4  # inches, for the ticks and a colour bar


class Canvas(ABC):
    most_columns = 3  # of panels
    note = ""  # on how states are placed, for a caption

    def __init__(self, mdp: MDP, places: Floats, extent: Floats) -> None:
        self.mdp, self.places, self.extent = mdp, places, extent  # a state that is not drawn has the place NaN
        self.placed = np.isfinite(places[:, 0])
        self.inches = width()  # across a panel

    @property
    @abstractmethod
    def dot(self) -> float:
        """The width of a state, in points."""

    @property
    @abstractmethod
    def has_room_for_actions(self) -> bool: ...

    @property
    @abstractmethod
    def inches_wanted(self) -> float:
        """The width that a single panel should have."""

    @abstractmethod
    def frame(self, ax: Axes) -> None: ...

    @abstractmethod
    def paint(self, ax: Axes, colours: Floats) -> None: ...

    @abstractmethod
    def actions(self, ax: Axes, pairs: Ints) -> Key:
        """Draws each of these pairs in its state."""

    def borders(self, ax: Axes, labels: Ints) -> Key:
        return {}

    def transitions(self, ax: Axes) -> str:
        """Draws what leads where, if there is room, and says how."""
        return ""

    def panels(self, titles: list[str]) -> tuple[Figure, list[Axes]]:
        aspect = float(np.clip(self.extent[1] / self.extent[0], 0.25, 1.6))
        columns = 3 if len(titles) not in (2, 4) and (self.extent[0] <= 21 or len(titles) > 10) else 2
        columns = min(columns, len(titles), self.most_columns, columns_that_fit())
        figure, axes = panels(len(titles), aspect * 0.8 + 0.03, columns)
        self.inches = min(0.78 * width() / columns, 4.4 / aspect)
        if len(titles) == 1:
            self.inches = min(self.inches, width() - _BESIDE, self.inches_wanted)
            figure.set_size_inches(min(width(), self.inches + _BESIDE), aspect * self.inches + 0.9)
        else:
            figure.set_figheight(figure.get_figheight() + 0.45)  # for the titles
        for ax, title in zip(axes, titles, strict=True):
            ax.set_title(wrapped(title, 9 * letters() // 10 // columns - 4))
            self.frame(ax)
        for ax in axes[: len(axes) - columns]:
            ax.set(xlabel="", xticks=[])
        for ax in (ax for place, ax in enumerate(axes) if place % columns):
            ax.set(ylabel="", yticks=[])
        return figure, axes

    def on(self, ax: Axes) -> Self:
        """Prepares axes of the user's own."""
        self.inches = min(ax.bbox.width, ax.bbox.height * self.extent[0] / self.extent[1]) / ax.figure.dpi
        self.frame(ax)
        return self

    def shade(self, ax: Axes, values: Floats, colours: str, norm: Normalize | None = None) -> ScalarMappable:
        finite = values[np.isfinite(values) & self.placed]
        scale = ScalarMappable(norm or Normalize(*((finite.min(), finite.max()) if len(finite) else (0, 1))), colours)
        scale.set_cmap(colormaps[colours].with_extremes(bad=str(GREY)))
        self.paint(ax, scale.to_rgba(np.ma.masked_invalid(values)))
        return scale

    def shade_actions(self, ax: Axes, pairs: Ints, among: Ints | None = None) -> Key:
        """Gives each action a colour, where arrows would not fit. The key is that of the pairs `among`."""
        graph, colours, palette = self.mdp.graph, np.ones((self.mdp.states, 4)), ActionColours(self.mdp.action_names)
        colours[graph.state_of_pair[pairs]] = palette.colours[graph.action[pairs]]
        self.paint(ax, colours)
        if palette.levels is not None and self.dot >= _LEAST_FOR_NUMBERS:
            self._number(ax, pairs[self.placed[graph.state_of_pair[pairs]]], palette)
        return palette.key(graph.action[pairs if among is None else among])

    def group(self, ax: Axes, labels: Ints) -> Key:
        """Neighbouring groups get different colours. A state that is alone, or has the label -1, stays white."""
        labels = labels + 1
        alone = (np.bincount(labels) == 1) | (np.arange(labels.max() + 1) == 0)
        colours = np.where(alone[:, None], 1.0, _GROUP_COLOURS[self._colouring(labels, alone)])
        self.paint(ax, colours[labels])
        return self.borders(ax, labels)

    def marks(self, ax: Axes, marked: dict[str, Bools]) -> Key:
        shown = {what: states & self.placed for what, states in marked.items()}
        return {what: self._mark(ax, states, what) for what, states in shown.items() if states.any()}

    def likeliest_successors(self, pairs: Ints) -> Ints:
        """Leaves out the pair's own state, which stands for a redraw too. With a horizon, it takes the first step."""
        mdp, graph = self.mdp, self.mdp.graph
        order = np.lexsort((-mdp.probability * (graph.successor != graph.origin), graph.pair_of_outcome))
        after = graph.successor[order[graph.first_outcome[pairs]]]
        return np.where(after == REDRAW, graph.state_of_pair[pairs], after % mdp.layer_size)

    def _mark(self, ax: Axes, states: Bools, what: str) -> Line2D:
        least = 2.2 if states.sum() > 150 else 3.5 if states.sum() > 20 else 5
        size = max(0.8 * self.dot, least) * (1.5 if what == "goal" else 1)
        look: dict[str, Any] = _MARKS[what] | {"linestyle": "none", "markeredgecolor": "black", "markeredgewidth": 0.4}
        (drawn,) = ax.plot(*self.places[states].T, markersize=size, clip_on=False, zorder=4, **look)
        drawn.set(markeredgewidth=0.4 if size > 3 else 0, rasterized=states.sum() > 3000)
        return Line2D([], [], markersize=7, **look)

    def _number(self, ax: Axes, pairs: Ints, palette: ActionColours) -> None:
        """Writes each pair's quantity into its state. Markers draw much faster than texts."""
        graph, levels = self.mdp.graph, np.asarray(palette.levels)
        for action in np.unique(graph.action[pairs][np.isfinite(levels[graph.action[pairs]])]):
            text = TextPath((0, 0), f"{levels[action]:g}")
            box, is_dark = text.get_extents(), palette.colours[action, :3] @ [0.3, 0.6, 0.1] < 0.45
            marker = text.transformed(Affine2D().translate(-(box.x0 + box.x1) / 2, -(box.y0 + box.y1) / 2))
            size = self.dot * min(0.7, 0.45 * max(box.width / box.height, 1))
            x, y = self.places[graph.state_of_pair[pairs[graph.action[pairs] == action]]].T
            ax.scatter(x, y, size**2, "white" if is_dark else "black", marker=marker, linewidths=0, zorder=3)

    def _colouring(self, labels: Ints, alone: Bools) -> Ints:
        """Greedy: each group takes the next colour in turn that no neighbour has."""
        ends = [labels[side] for side in adjacency(self.mdp.graph).nonzero()]
        touching = sparse.csr_array((np.ones(len(ends[0]), bool), ends), (len(alone),) * 2)
        colour, choices = np.full(len(alone), -1), len(_GROUP_COLOURS)
        for turn, group in enumerate(np.flatnonzero(~alone)):
            taken = set(colour[touching.indices[touching.indptr[group] : touching.indptr[group + 1]]].tolist())
            in_turn = [(turn + step) % choices for step in range(choices)]
            colour[group] = next((each for each in in_turn if each not in taken), in_turn[0])
        return colour
