"""One hunt of pursuit before and after learning, as a figure and as an animation."""

from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image, ImageDraw

from qrl.core.arrays import Floats, Ints
from qrl.core.policy import Policy, TabularPolicy
from qrl.environments.pursuit import MOVES, Pursuit
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.style import legend, panels
from qrl.simulation.as_gymnasium import TaskEnv
from qrl.study.results import TaskResults

COLOURS = ("#D55E00", "#0072B2", "#56B4E9")  # the prey's, then the predators'
_LONGEST = 40  # cycles
_HELD = 8  # frames, for which the end is shown
_BOARD, _MARGIN, _ABOVE, _BELOW = 240, 14, 56, 62  # pixels
_RING: dict[str, Any] = {"marker": "o", "markersize": 14, "markerfacecolor": "none", "color": "k", "linestyle": "none"}
_WRAPS = "edges wrap round"


class Hunt(NamedTuple):
    title: str
    trail: Ints  # places on the torus, indexed [cycle, prey and then predators, x or y]
    caught: bool

    def status(self, cycle: int) -> str:
        if cycle < len(self.trail) - 1:
            return f"cycle {cycle}"
        return f"{'caught in' if self.caught else 'not caught in'} {len(self.trail) - 1} cycles"


def hunts(task: TaskResults, rules: Pursuit) -> ReportFigure:
    with np.errstate(invalid="ignore"):
        learner = max(task.learners, key=lambda learner: np.nan_to_num(learner.values[0, -1] - learner.values[0, 0]))
    policies = {"before learning": learner.runs[0].first_policy, "after learning": learner.runs[0].policy}
    both = [
        _hunt(title, task, rules, TabularPolicy(task.mdp, np.asarray(policy))) for title, policy in policies.items()
    ]
    names = ["prey", "predator 1", "predator 2"] if rules.predators == 2 else ["prey", "predator"]
    rows = [
        (hunt.title, cycle, name, *place)
        for hunt in both
        for cycle, places in enumerate(hunt.trail.tolist())
        for name, place in zip(names, places, strict=True)
    ]
    frames = [_frame(both, names, cycle, rules.side) for cycle in range(max(len(hunt.trail) for hunt in both) + _HELD)]
    caption = (
        f"One hunt by {learner.name}, the learner that improved most on the first seed, from the worst start. Whoever "
        "leaves the board at one edge comes back at the opposite one."
    )
    data = pd.DataFrame(rows, columns=["hunt", "cycle", "agent", "x", "y"])
    return ReportFigure("hunt", "A hunt, before and after", caption, _trails(both, names, rules.side), data, frames)


def _hunt(title: str, task: TaskResults, rules: Pursuit, policy: Policy) -> Hunt:
    simulator = TaskEnv(task.mdp)
    simulator.reset(seed=0)
    state = simulator.state = int(task.optimum.values[:-1].argmin())
    prey, caught = np.full(2, rules.side // 2), False
    trail = [[prey, *(prey + rules.offsets[state])]]
    while len(trail) <= _LONGEST and not caught:
        action = policy.choose(state)
        moved = prey + rules.offsets[state] + MOVES[rules.joint_moves[action]]
        state, _, caught, _, _ = simulator.step(action)
        prey = prey if caught else moved[0] - rules.offsets[state, 0]
        trail.append([prey, *(moved if caught else prey + rules.offsets[state])])
    return Hunt(title, np.array(trail) % rules.side, caught)


def _trails(both: list[Hunt], names: list[str], side: int) -> Figure:
    figure, axes = panels(2, 0.75)
    for ax, hunt in zip(axes, both, strict=True):
        for places, colour, size in zip(hunt.trail.swapaxes(0, 1), COLOURS, (9, 6, 6), strict=False):
            ax.add_collection(LineCollection(_half_moves(places, side), colors=colour, alpha=0.7))
            ax.plot(*places[0], "s", color=colour, markerfacecolor="white")
            ax.plot(*places[-1], "o", color=colour, markersize=size)
        if hunt.caught:
            ax.plot(*hunt.trail[-1, 0], **_RING)
        limits = {"xlim": (-0.5, side - 0.5), "ylim": (side - 0.5, -0.5), "xticks": [], "yticks": []}
        ax.set(title=f"{hunt.title}: {hunt.status(_LONGEST)}", aspect="equal", **limits)
        ax.spines[:].set(visible=True, linestyle=(0, (4, 4)), color="0.4")
    key = {name: Line2D([], [], color=colour, marker="o") for name, colour in zip(names, COLOURS, strict=False)}
    key["start"] = Line2D([], [], color="0.4", marker="s", markerfacecolor="white", linestyle="none")
    key |= {"capture": Line2D([], [], **_RING), _WRAPS: Line2D([], [], color="0.4", linestyle="--", linewidth=0.8)}
    legend(figure, [*key.values()], [*key])
    return figure


def _half_moves(places: Ints, side: int) -> list[Floats]:
    """Draws each move from both of its ends, so that one which wraps leaves a stub at either edge."""
    halves = []
    for here, there in pairwise(places):
        move = (there - here + side // 2) % side - side // 2
        if np.abs(move).sum() == 1:
            halves += [np.array([here, here + move / 2]), np.array([there, there - move / 2])]
    return halves


def _frame(both: list[Hunt], names: list[str], cycle: int, side: int) -> Image.Image:
    image = Image.new("RGB", (2 * _BOARD + 4 * _MARGIN, _ABOVE + _BOARD + _BELOW), "white")
    draw, cell = ImageDraw.Draw(image), _BOARD / side
    for left, hunt in zip((_MARGIN, _BOARD + 3 * _MARGIN), both, strict=True):
        draw.text((left, 6), f"{hunt.title}\n{hunt.status(cycle)}", "black", font_size=17)
        for line in np.arange(1, side) * cell:
            draw.line((left + line, _ABOVE, left + line, _ABOVE + _BOARD), "#e4e4e4")
            draw.line((left, _ABOVE + line, left + _BOARD, _ABOVE + line), "#e4e4e4")
        for dash, edge in product(range(0, _BOARD, 12), (0, _BOARD)):
            draw.line((left + dash, _ABOVE + edge, left + dash + 6, _ABOVE + edge), "#555555", 2)
            draw.line((left + edge, _ABOVE + dash, left + edge, _ABOVE + dash + 6), "#555555", 2)
        centres = ((hunt.trail[min(cycle, len(hunt.trail) - 1)] + 0.5) * cell + [left, _ABOVE]).tolist()
        for centre, colour, share in zip(centres, COLOURS, (0.45, 0.32, 0.32), strict=False):
            draw.circle(centre, max(share * min(cell, 24), 2), colour)
        if hunt.caught and cycle >= len(hunt.trail) - 1:
            draw.circle(centres[0], max(0.8 * min(cell, 24), 6), outline="black", width=2)
    row = _ABOVE + _BOARD + 10
    for left, name, colour in zip(range(_MARGIN, _BOARD * 2, 120), names, COLOURS, strict=False):
        draw.circle((left + 7, row + 11), 7, colour)
        draw.text((left + 20, row), name, "black", font_size=17)
    draw.text((_MARGIN, row + 24), f"Dashed {_WRAPS}. A ring marks the capture.", "#444444", font_size=17)
    return image
