"""One colour for each action of a task, in every figure."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from qrl.core.arrays import Floats, Ints
from qrl.reporting.figures.style import distinct_colours
from qrl.trees.tree import AS_BEFORE

_QUANTITY = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)")
_FEWEST_LEVELS = 5
_MOST_KEYS = 16


class ActionColours:
    """Actions that are quantities, such as "order 5", get an ordered palette."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        own = names[1:] if names[0] == AS_BEFORE and names[1:] else names
        self.levels = quantities(own)
        if self.levels is None:
            self.colours: Floats = to_rgba_array(distinct_colours(len(own)))
        else:
            self.colours = colormaps["plasma_r"](self.levels.argsort().argsort() / (len(own) - 1))
        if len(own) < len(names):
            self.colours = np.vstack([to_rgba_array("0.6"), self.colours])
            self.levels = None if self.levels is None else np.append(-np.inf, self.levels)

    def key(self, used: Ints) -> dict[str, Artist]:
        """Of many quantities it shows some, evenly spaced."""
        used = np.unique(used)
        if self.levels is not None:
            used = used[self.levels[used].argsort(kind="stable")]
            used = used[np.linspace(0, len(used) - 1, min(len(used), _MOST_KEYS)).round().astype(int)]
        return {action_label(self.names[action]): Patch(color=self.colours[action]) for action in used.tolist()}


def action_label(name: str) -> str:
    return name if any(map(str.isalpha, name)) else f"action {name}"


def quantities(names: Sequence[str]) -> Floats | None:
    """Returns each action's number, if they differ in nothing else. One without, such as "no order", comes lowest."""
    matches = [_QUANTITY.fullmatch(name) for name in names]
    forms = {(match[1], match[3]) for match in matches if match}
    if len(names) < _FEWEST_LEVELS or len(forms) != 1 or matches.count(None) > 1:
        return None
    return np.array([float(match[2]) if match else -np.inf for match in matches])
