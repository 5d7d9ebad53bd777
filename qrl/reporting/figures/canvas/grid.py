"""Drawing states as the cells of a map."""

from collections.abc import Callable
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.mdp import MDP
from qrl.reporting.figures.canvas.base import GREY, Canvas, Key
from qrl.reporting.figures.canvas.mosaic import Mosaic
from qrl.reporting.figures.style import wrapped
from qrl.structure.neighbours import adjacency

WALL = 0.25
_NO_STATE = -1
_GAPS = [digit * 10**power for power in range(6) for digit in (1, 2, 5)]  # between ticks
_SYMBOLS = "osD^vP"  # for actions that are no move
_ARROWS = {(0, -1): "$↑$", (1, 0): "$→$", (0, 1): "$↓$", (-1, 0): "$←$"}
_LEAST_FOR_ARROWS, _LEAST_FOR_BORDERS = 5.0, 1.5  # points to a cell


class GridCanvas(Canvas):
    def __init__(self, mdp: MDP, mosaic: Mosaic) -> None:
        super().__init__(mdp, mosaic.cells, np.array([mosaic.width, mosaic.height]))
        self.mosaic, self.note, self.most_columns = mosaic, mosaic.note, 1 if mosaic.titles else 3
        x, y = (self.places[self.placed] - mosaic.corner).astype(int).T
        self.state_at = np.full((mosaic.height, mosaic.width), _NO_STATE)
        self.state_at[y, x] = np.flatnonzero(self.placed)
        # Elsewhere a cell with no state is only a combination that never occurs.
        self.has_walls = mdp.layout is not None and not mosaic.titles and (self.state_at == _NO_STATE).sum() > 1

    @property
    def dot(self) -> float:
        return float(min(72 * self.inches / self.extent[0], 16))

    @property
    def inches_wanted(self) -> float:
        return max(2.9, self.extent[0] * 11 / 72)

    @property
    def has_room_for_actions(self) -> bool:
        is_move = self._moves.any(axis=1)
        return bool(self.dot >= _LEAST_FOR_ARROWS and is_move.any() and (~is_move).sum() <= len(_SYMBOLS))

    def frame(self, ax: Axes) -> None:
        mosaic, low = self.mosaic, self.mosaic.corner - 0.5
        ax.set_aspect("auto" if self.extent.max() > 30 * self.extent.min() else "equal")
        ax.set(xlim=(low, low + mosaic.width), ylim=(low + mosaic.height, low))
        ax.set(xlabel=wrapped(mosaic.axes[0], 60), ylabel=wrapped(mosaic.axes[1], 60))
        for axis, marks in zip((ax.xaxis, ax.yaxis), mosaic.marks or (None, None), strict=True):
            axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
            if marks is not None:
                ticks = np.arange(0, len(marks), next(gap for gap in _GAPS if len(marks) <= 6 * gap))
                axis.set_ticks(len(marks) - 1 - ticks if axis is ax.yaxis and mosaic.upward else ticks)
                axis.set_major_formatter(
                    FuncFormatter(lambda at, _, marks=marks: wrapped(marks.take(int(at), mode="clip"), 12))
                )
        if mosaic.titles:
            for axis, own in zip((ax.xaxis, ax.yaxis), mosaic.ticks, strict=True):
                axis.set_ticks([*own], [wrapped(text, 12) for text in own.values()], fontsize="x-small")
            ax.tick_params(length=0)
            ax.spines[:].set_visible(False)
        for x, y, letter in mosaic.labels:
            box = {"boxstyle": "square,pad=0.1", "facecolor": "white", "linewidth": 0}
            ax.text(
                x - 0.5, y - 0.5, wrapped(letter, 8), ha="center", va="center", fontsize="xx-small", bbox=box, zorder=6
            )
        for x, y, title in mosaic.titles:
            ax.text(x, y, wrapped(title, 60), ha="center", va="bottom", fontsize="small")

    def paint(self, ax: Axes, colours: Floats) -> None:
        empty = WALL if self.has_walls else 1.0 if self.mosaic.titles else GREY
        image = np.vstack([colours[:, :3], np.full(3, empty)]).astype(np.float32)[self.state_at]
        extent = (*ax.get_xlim(), *ax.get_ylim())
        ax.imshow(image, extent=extent, aspect=ax.get_aspect(), interpolation="none" if self.dot > 1 else "auto")
        if self.mosaic.titles:
            self._lines(ax, lambda one, other: (one == _NO_STATE) != (other == _NO_STATE), 0.6)
            if self._moves.any() and self.mdp.layout is None:
                self._lines(ax, self._walled, 1.4)

    def borders(self, ax: Axes, labels: Ints) -> Key:
        key: Key = {"wall": Patch(color=str(WALL))} if self.has_walls else {}
        if self.dot < _LEAST_FOR_BORDERS:
            return key
        self._lines(ax, lambda one, other: (labels[one] != labels[other]) & (np.minimum(one, other) >= 0), 0.6)
        return key | {"border": Line2D([], [], color="0.15", linewidth=0.6)}

    def actions(self, ax: Axes, pairs: Ints) -> Key:
        graph, names = self.mdp.graph, self.mdp.action_names
        pairs = pairs[self.placed[graph.state_of_pair[pairs]]]
        places, action = self.places[graph.state_of_pair[pairs]], graph.action[pairs]
        is_move = np.abs(self._moves).sum(axis=1) > 0
        moving = is_move[action]
        look: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "inches", "pivot": "middle"}
        look |= {"width": 0.005 + 0.0005 * self.dot, "headwidth": 4.5, "headlength": 4, "headaxislength": 3.7}
        if moving.any():
            ax.quiver(*places[moving].T, *(0.8 * self._moves[action[moving]]).T, zorder=3, **look)
        key: Key = {}
        for move in np.unique(action[moving]).tolist() if self.mdp.layout is None else []:
            key[names[move]] = Line2D([], [], color="black", linestyle="none", marker=_ARROWS[tuple(self._moves[move])])
        for other, symbol in zip(np.flatnonzero(~is_move).tolist(), cycle(_SYMBOLS)):
            if (action == other).any():
                style: dict[str, Any] = {"linestyle": "none", "color": "black", "markerfacecolor": "white", "zorder": 5}
                (key[names[other]],) = ax.plot(*places[action == other].T, symbol, markersize=0.5 * self.dot, **style)
        return key

    @cached_property
    def _moves(self) -> Floats:
        """Each action's x and y, or 0 unless it nearly always leads to the same neighbour, if to any."""
        mdp, graph = self.mdp, self.mdp.graph
        if mdp.layout is not None:
            return np.zeros((len(mdp.action_names), 2)) if mdp.layout.arrows is None else mdp.layout.arrows
        pairs = np.flatnonzero(self.placed[graph.state_of_pair])
        shifts = np.nan_to_num(self.places[self.likeliest_successors(pairs)] - self.places[graph.state_of_pair[pairs]])
        moves = np.zeros((len(mdp.action_names), 2))
        for action in np.unique(graph.action[pairs[shifts.any(axis=1)]]):
            own = shifts[graph.action[pairs] == action]
            kinds, times = np.unique(own[own.any(axis=1)], axis=0, return_counts=True)
            if times.max() > max(0.9 * times.sum(), 0.3 * len(own)) and np.abs(kinds[times.argmax()]).sum() == 1:
                moves[action] = kinds[times.argmax()]
        return moves

    def _walled(self, one: Ints, other: Ints) -> Bools:
        """Neighbouring cells that no step joins."""
        open_, links = np.append(~self.mdp.graph.terminal, False), adjacency(self.mdp.untimed or self.mdp.graph)
        both = open_[one] & open_[other]
        if both.any():
            both[both] = links[one[both], other[both]] == 0
        return both

    def _lines(self, ax: Axes, parts: Callable[[Ints, Ints], Bools], width: float) -> None:
        """Draws lines between the neighbouring cells for whose states `parts` holds."""
        at, segments = np.pad(self.state_at, 1, constant_values=_NO_STATE), []
        for one, other, along in ((at[1:-1, :-1], at[1:-1, 1:], [0, 1]), (at[:-1, 1:-1], at[1:, 1:-1], [1, 0])):
            begin = np.argwhere(parts(one, other))[:, ::-1] + self.mosaic.corner - 0.5
            segments += [*np.stack([begin, begin + along], axis=1)]
        lines = LineCollection(segments, colors="0.15", linewidths=width, capstyle="projecting", clip_on=False)
        ax.add_collection(lines, autolim=False).set_rasterized(len(segments) > 5000)
