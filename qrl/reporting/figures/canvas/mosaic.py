"""Cells for a task's states: its own grid, or small maps over two of its variables, side by side."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, mask
from qrl.core.mdp import MDP, Layout
from qrl.core.words import listed
from qrl.reporting.formatting import value_name

_MOST_MAPS = 36
_FEWEST_VALUES = 4  # of a variable along an axis
_MOST_CELLS = 40_000
_AXES = (("x", "y"), ("column", "row"))


class Mosaic(NamedTuple):
    cells: Floats  # x and y of each state; NaN for one that is not drawn
    width: int
    height: int
    axes: Sequence[str]
    corner: int = 0  # x and y of the top left cell
    marks: tuple[np.ndarray, np.ndarray] | None = None  # the values along each axis, if they are not the cells' own
    titles: Sequence[tuple[float, float, str]] = ()  # of the small maps, with their places
    note: str = ""
    shown: int = 0  # the states that a task's own grid tells apart
    upward: bool = False  # whether y grows upward, as in a chart, and not downward, as on a map
    labels: Sequence[tuple[float, float, str]] = ()  # the initials of landmarks, with their cells
    ticks: Sequence[dict[float, str]] = ()  # along each axis of the small maps

    @classmethod
    def of_layout(cls, mdp: MDP, layout: Layout) -> "Mosaic":
        """Shows the first state of each cell."""
        first = np.unique(layout.cells @ [1, layout.width], return_index=True, equal_nan=False)[1]
        cells = np.where(mask(first, mdp.states)[:, None], layout.cells, np.nan)
        note = " Each cell is drawn as its first state, as at the outset." if len(first) < mdp.states else ""
        grid = cls(cells, layout.width, layout.height, layout.axes, layout.corner, note=note, shown=len(first))
        if not mdp.source.get("bins") or [*layout.axes] != [*mdp.timeless_variables]:
            return grid
        across, up = (_named(mdp, name, np.unique(mdp.variables[name][np.isfinite(cells[:, 0])])) for name in grid.axes)
        return grid._replace(cells=cells * [1, -1] + [0, layout.height - 1], marks=(across, up[::-1]), upward=True)

    @classmethod
    def of_variables(cls, mdp: MDP) -> "Mosaic | None":
        """Makes one map for each combination of the other variables. With a horizon, it shows the first step."""
        columns = mdp.timeless_variables
        if len(columns) < 2:
            return None
        drawn = np.isfinite([*columns.values()]).all(axis=0) & (np.arange(mdp.states) < mdp.layer_size)
        drawn &= mdp.graph.reachable | bool(mdp.horizon)
        axes: tuple[str, ...] = next((pair for pair in _AXES if columns.keys() >= set(pair)), ())
        if axes and (beside := [own for name, own in columns.items() if name not in axes]):
            # A map in which nothing is ever done would show nothing.
            kind = np.unique(np.nan_to_num(beside), axis=1, return_inverse=True)[1].ravel()
            drawn &= mask(kind[drawn & (~mdp.graph.terminal if mdp.horizon else mdp.graph.acting)], kind.max() + 1)[
                kind
            ]
        values = {name: np.unique(own[drawn], return_inverse=True) for name, own in columns.items()}
        widest = sorted(columns, key=lambda name: -len(values[name][0]))[:2]
        axes = axes or tuple(widest)
        (across, x), (down, y) = (values[name] for name in axes)
        if upward := axes not in _AXES:
            down, y = down[::-1], len(down) - 1 - y
        others = [name for name in columns if name not in axes and len(values[name][0]) > 1]
        rest = np.column_stack([np.zeros(drawn.sum()), *(columns[name][drawn] for name in others)])
        maps, place = np.unique(rest, axis=0, return_inverse=True)
        too_small = min(len(across), len(down)) < _FEWEST_VALUES and mdp.layout is None
        if too_small or len(maps) > _MOST_MAPS or len(maps) * len(across) * len(down) > _MOST_CELLS:
            return None

        cells = np.full((mdp.states, 2), np.nan)
        note = " The start of the episode is drawn." if mdp.horizon else ""
        if not others:
            cells[drawn] = np.column_stack([x, y])
            marks = _named(mdp, axes[0], across), _named(mdp, axes[1], down)
            return cls(cells, len(across), len(down), axes, marks=marks, note=note, upward=upward)
        gap = max(2, len(down) // 4)  # for a title
        pitch = np.array([len(across) + 1, len(down) + gap])
        about = min(len(maps), math.ceil(math.sqrt(1.4 * len(maps) * pitch[1] / pitch[0])))
        in_row = min(range(max(about - 2, 1), about + 1), key=lambda count: (-len(maps) % count, -count))
        corners = np.column_stack(np.divmod(np.arange(len(maps)), in_row)[::-1]) * pitch + [0, gap]
        cells[drawn] = corners[place.ravel()] + np.column_stack([x, y])
        titles = [
            (left + (len(across) - 1) / 2, top - 0.6, ", ".join(map(partial(value_name, mdp), others, own[1:])))
            for (left, top), own in zip(corners.tolist(), maps, strict=True)
        ]
        note += f" Each small map is headed by its {listed(others)}."
        width, height = np.add(corners.max(axis=0), [len(across), len(down)]).tolist()
        ticks = [
            {start + at: value_name(mdp, name, own[at]) for start in np.unique(starts) for at in (0, len(own) - 1)}
            for name, own, starts in zip(axes, (across, down), corners.T, strict=True)
        ]
        places = {name: own for name, own in mdp.landmarks.items() if own.keys() == {*axes}}
        labels = [
            (left + (across == own[axes[0]]).argmax(), top + (down == own[axes[1]]).argmax(), name[0].upper())
            for name, own in places.items()
            for left, top in corners.tolist()
        ]
        note += f" Letters mark {listed([*places])}." if places else ""
        return cls(cells, width, height, axes, titles=titles, note=note, labels=labels, ticks=ticks)


def _named(mdp: MDP, variable: str, values: Floats) -> np.ndarray:
    if mdp.source.get("bins"):  # the cells' centres, as finely as tells them apart
        values = values.round(1 - math.floor(math.log10(np.ptp(values) / 6 or 1)))
    return np.array([value_name(mdp, variable, value) for value in values.tolist()])
