"""Drawing states as the nodes of the task's graph."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy import sparse

from qrl.core.arrays import Floats, Ints
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.core.words import that_hold
from qrl.reporting.figures.canvas.base import Canvas, Key
from qrl.reporting.figures.canvas.positions import positions
from qrl.reporting.figures.style import Typeset, wrapped
from qrl.structure.neighbours import adjacency

_MOST_NAMES = 90
_MOST_LABELLED = 30  # outcomes, up to which each is drawn with its action
_MOST_ARROWS = 1000
_MOST_DOTS = _MOST_EDGES = 20_000
_BEND = 0.25  # of an arrow, as a share of its length
_ON_WHITE: dict[str, Any] = {"bbox": {"color": "white", "alpha": 0.8, "pad": 0.5, "linewidth": 0}, "zorder": 6}


def is_nameable(mdp: MDP) -> bool:
    """Returns whether its graph has room for names, and is no hairball."""
    graph = mdp.untimed or mdp.graph
    return graph.states <= _MOST_NAMES and adjacency(graph).nnz <= max(4 * graph.states, 2 * _MOST_LABELLED)


class GraphCanvas(Canvas):
    def __init__(self, mdp: MDP) -> None:
        self.graph = mdp.untimed or mdp.graph
        links = adjacency(self.graph)
        places = np.pad(positions(links), ((0, mdp.states - self.graph.states), (0, 0)), constant_values=np.nan)
        super().__init__(mdp, places, np.ptp(places[: self.graph.states], axis=0) + 0.24)
        self.edges = np.column_stack(sparse.triu(links).nonzero()) if links.nnz <= 2 * _MOST_EDGES else None
        self.note = " The start of the episode is drawn." if mdp.horizon else ""

    @property
    def dot(self) -> float:
        across = 2.2 * math.sqrt(self.graph.states) * self.extent[0] / self.extent.prod() ** 0.5
        return float(min(72 * self.inches / across, 14 if self.graph.states <= _MOST_LABELLED else 8))

    @property
    def inches_wanted(self) -> float:
        return max(4.2, 0.45 * self.graph.states)

    @property
    def has_room_for_actions(self) -> bool:
        return self.graph.states <= _MOST_ARROWS

    def frame(self, ax: Axes) -> None:
        low, high = np.nanmin(self.places, axis=0) - 0.12, np.nanmax(self.places, axis=0) + 0.12
        ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), xticks=[], yticks=[], aspect="equal")
        ax.spines[:].set_visible(False)
        ax.set_facecolor("white" if self.dot > 2 else "0.6")  # pale dots too small for an outline

    def paint(self, ax: Axes, colours: Floats) -> None:
        states = self.graph.states
        if self.edges is not None:
            lines = LineCollection(list(self.places[self.edges]), colors="0.75", linewidths=0.5, zorder=0, gid="edges")
            ax.add_collection(lines).set_rasterized(len(self.edges) > 3000)
        shown = slice(None, states, math.ceil(states / _MOST_DOTS))
        outline: dict[str, Any] = {"edgecolors": "0.3", "linewidths": 0.4 * (self.dot > 2), "rasterized": states > 3000}
        x, y = self.places[shown].T
        ax.scatter(x, y, s=max(self.dot, 1.5) ** 2, c=colours[shown], zorder=2, **outline)
        for name, place in zip(self.mdp.state_names[: states * (states <= _MOST_NAMES)], self.places, strict=False):
            size = "medium" if states <= _MOST_LABELLED else "x-small"
            self._write(ax, wrapped(name, 16), place, above=True, fontsize=size)

    def transitions(self, ax: Axes) -> str:
        mdp, graph = self.mdp, self.graph
        if len(graph.successor) > _MOST_LABELLED:
            return " A line joins two states if one can lead to the other."
        for lines in ax.findobj(lambda artist: artist.get_gid() == "edges"):
            lines.remove()
        labels = defaultdict(list)
        for outcome, (state, after) in enumerate(zip(graph.origin.tolist(), graph.successor.tolist(), strict=True)):
            chance, action = mdp.probability[outcome], mdp.action_names[graph.action[graph.pair_of_outcome[outcome]]]
            marks = that_hold({f"{chance:.2g}": chance < 1, "restarts": after == REDRAW})
            words = " ".join([f"↻ {action}" if after == state else action, *marks])
            labels[state, state if after == REDRAW else after].append(wrapped(words, 20))
        for (state, after), texts in labels.items():
            tail, head, text = self.places[state], self.places[after], Typeset("\n".join(texts))
            look: dict[str, Any] = {"fontsize": "small", "color": "#0060A0"}
            if state == after:
                self._write(ax, text, tail, above=False, **look)
                continue
            arrow = {"arrowstyle": "-|>", "color": "0.45", "linewidth": 0.7, "connectionstyle": f"arc3,rad={_BEND}"}
            ax.annotate("", head, tail, arrowprops=arrow | dict.fromkeys(["shrinkA", "shrinkB"], self.dot / 2 + 1))
            # Short of the middle, where two arrows often cross.
            middle = tail + 0.42 * (head - tail) + _BEND / 2 * (head - tail)[::-1] * [-1, 1]
            ax.text(middle[0], middle[1], text, ha="center", va="center", **look, **_ON_WHITE)
        return " An arrow is an action's outcome, with its chance if that is below 1; ↻ stays put."

    def actions(self, ax: Axes, pairs: Ints) -> Key:
        """Draws an arrow to the likeliest successor, and in a small task the action's name."""
        graph = self.mdp.graph
        pairs = pairs[self.placed[graph.state_of_pair[pairs]]]
        tails = self.places[graph.state_of_pair[pairs]]
        moves = 0.8 * (self.places[self.likeliest_successors(pairs)] - tails)
        ax.quiver(*tails.T, *moves.T, angles="xy", scale_units="xy", scale=1, units="inches", width=0.012, zorder=1)
        for pair, place in zip(pairs[: len(pairs) * (self.graph.states <= _MOST_LABELLED)], tails, strict=False):
            name = wrapped(self.mdp.action_names[graph.action[pair]], 16)
            self._write(ax, name, place, above=False, fontsize="small", color="#0060A0")
        return {}

    def _write(self, ax: Axes, text: str, place: Floats, above: bool, **look: Any) -> None:
        offset, side = (self.dot / 2 + 2) * (1 if above else -1), "bottom" if above else "top"
        at = place[0], place[1]
        ax.annotate(text, at, (0, offset), textcoords="offset points", ha="center", va=side, **look, **_ON_WHITE)
