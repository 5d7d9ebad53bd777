"""Figures of pursuit: capture times, the values around the prey, and a hunt."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from qrl.analysis.statistics import median_interval
from qrl.arrays import Floats, Ints
from qrl.environments.pursuit import MOVES, Pursuit
from qrl.reporting.figure import ReportFigure
from qrl.reporting.learning_figures import band
from qrl.reporting.style import Palette, counting, panels, step_axis, wrapped
from qrl.reporting.tables import interval_columns
from qrl.simulation.as_gymnasium import TaskEnv
from qrl.study.results import TaskResults

_LONGEST_HUNT = 40  # cycles
_CELL = 18  # pixels
_COLOURS = ("#D55E00", "#0072B2", "#56B4E9")  # the prey's, then the predators'


def capture_times(task: TaskResults, palette: Palette) -> ReportFigure:
    figure, axes = panels(len(task.entries), 0.6 if task.entries[1:] else 0.4, sharey=True)
    parts = []
    for ax, entry in zip(axes, task.entries, strict=True):
        lengths = np.array([run.statistics.lengths for run in entry.runs])
        window, caught = entry.runs[0].statistics.window, lengths[..., 0] > 0
        with np.errstate(invalid="ignore"):
            mean = lengths[..., 1].sum(axis=0) / lengths[..., 0].sum(axis=0)
            least, greatest = (lengths[..., column].sum(axis=0) / caught.sum(axis=0) for column in (2, 3))
        cycle = np.minimum(window * np.arange(1, len(mean) + 1), entry.steps[-1])
        ax.fill_between(cycle, least, greatest, color=palette.colour(entry.name), alpha=0.2, linewidth=0)
        ax.plot(cycle, mean, color=palette.colour(entry.name), marker="." if len(cycle) < 20 else "")
        ax.axhline(task.scale.optimal_steps, color="0.4", linewidth=0.8, linestyle=":")
        ax.set(
            title=wrapped(palette.label(entry.name), 28), xlabel="cycles of learning", xlim=(0, cycle[-1]), yscale="log"
        )
        counting(ax.xaxis)
        counting(ax.yaxis)
        parts.append(
            pd.DataFrame({"learner": entry.name, "cycle": cycle, "mean": mean, "least": least, "greatest": greatest})
        )
    figure.supylabel("cycles to capture")
    caption = (
        "The pursuit report's figure: the mean capture time while learning, with exploration, in each window of 1,000 "
        "cycles (or a thousandth of a longer run). The band spans the window's least and greatest, each averaged over "
        "the seeds. The dotted line is the optimal policy's. After a merge, hunts run in the merged model."
    )
    return ReportFigure("capture_times", "Capture times while learning", caption, figure, pd.concat(parts))


def policy_capture_times(task: TaskResults, palette: Palette) -> ReportFigure:
    figure, (ax,) = panels()
    parts = []
    for entry in task.entries:
        lengths = np.array([run.curve["mean_steps"] for run in entry.runs])
        estimate = median_interval(lengths)
        band(ax, entry.steps, estimate, entry.name, palette)
        parts.append(
            pd.DataFrame({"learner": entry.name, "cycle": entry.steps, **interval_columns("median", estimate)})
        )
    best = task.scale.optimal_steps
    ax.axhline(best, color="0.4", linewidth=0.8, linestyle=":")
    step_axis(ax, max(entry.steps[-1] for entry in task.entries), "cycles of learning")
    ax.set(
        yscale="log",
        ylabel="expected cycles to capture",
        ylim=(best / 1.5, 200 * best) if best < np.inf else None,
    )
    counting(ax.yaxis)
    palette.legend(figure, [entry.name for entry in task.entries])
    caption = (
        "The exact capture time of each learner's policy, as the median over the seeds with its 95% interval. "
        f"A line stops where the policy may never capture. The dotted line is the optimal policy's, {best:.4g} cycles."
    )
    return ReportFigure(
        "policy_capture_times", "Capture times of the learned policies", caption, figure, pd.concat(parts)
    )


def values_around_prey(task: TaskResults, rules: Pursuit) -> ReportFigure:
    """For two predators, whose states have no grid."""
    half = rules.side // 2
    partners = list(dict.fromkeys([(min(2, half), 0), (min(4, half), min(2, half)), (half, half)]))
    partners = [tuple(rules.wrap(np.array(partner)).tolist()) for partner in partners]
    figure, axes = panels(len(partners), 0.95, sharey=True)
    values, parts = task.optimum.values[:-1], []
    for ax, partner in zip(axes, partners, strict=True):
        states = (rules.offsets[:, 1] == partner).all(axis=1)
        x, y = rules.offsets[states, 0].T
        image = np.full((rules.side, rules.side), np.nan)
        image[y + half, x + half] = values[states]
        low, high = -half - 0.5, rules.side - half - 0.5
        drawn = ax.imshow(image, "summer", extent=(low, high, high, low), vmin=values.min(), vmax=values.max())
        ax.plot(0, 0, "*", color=_COLOURS[0])
        ax.plot(*partner, "o", color=_COLOURS[1])
        ax.set(
            title=f"partner at {partner}", xlabel="x from the prey", xticks=[-half, 0, half], yticks=[-half, 0, half]
        )
        parts.append(
            pd.DataFrame({"partner_x": partner[0], "partner_y": partner[1], "x": x, "y": y, "value": values[states]})
        )
    axes[0].set_ylabel("y from the prey")
    figure.colorbar(drawn, ax=axes, label="optimal value", shrink=0.6)
    caption = "The optimal value by one predator's place around the prey (star), for given places of its partner (dot)."
    return ReportFigure("values_around_prey", "Values around the prey", caption, figure, pd.concat(parts))


def hunts(task: TaskResults, rules: Pursuit) -> ReportFigure:
    with np.errstate(invalid="ignore"):
        entry = max(task.entries, key=lambda entry: np.nan_to_num(entry.values[0, -1] - entry.values[0, 0]))
    trails = {
        title: _hunt(task, rules, np.asarray(policy))
        for title, policy in (("before learning", entry.runs[0].first_policy), ("after learning", entry.runs[0].policy))
    }
    names = ["prey", "predator 1", "predator 2"][: rules.predators + 1]
    rows = [
        (title, cycle, name, *place)
        for title, trail in trails.items()
        for cycle, places in enumerate(trail.tolist())
        for name, place in zip(names, places, strict=True)
    ]
    frames = [_frame(trails, cycle, rules.side) for cycle in range(max(map(len, trails.values())) + 4)]
    caption = (
        f"One hunt by {entry.name}, the learner that improved most on the first seed, from the worst start, before and "
        f"after learning. The prey is orange. A hunt is cut off after {_LONGEST_HUNT} cycles."
    )
    data = pd.DataFrame(rows, columns=["hunt", "cycle", "agent", "x", "y"])
    return ReportFigure("hunt", "A hunt, before and after", caption, _draw_trails(trails, rules.side), data, frames)


def _hunt(task: TaskResults, rules: Pursuit, policy: Floats) -> Ints:
    """Places on the torus, indexed [cycle, prey and then predators, x or y]."""
    graph, simulator, rng = task.mdp.graph, TaskEnv(task.mdp), np.random.default_rng(0)
    simulator.reset(seed=0)
    state = simulator.state = int(task.optimum.values[:-1].argmin())
    prey = np.full(2, rules.side // 2)
    trail = [[prey, *(prey + rules.offsets[state])]]
    for _ in range(_LONGEST_HUNT):
        action = rng.choice(len(rules.joint_moves), p=policy[graph.first_pair[state] : graph.first_pair[state + 1]])
        moved = prey + rules.offsets[state] + MOVES[rules.joint_moves[action]]
        state, _, captured, _, _ = simulator.step(action)
        if captured:
            trail.append([prey, *moved])
            break
        prey = moved[0] - rules.offsets[state, 0]
        trail.append([prey, *(prey + rules.offsets[state])])
    return np.array(trail) % rules.side


def _draw_trails(trails: dict[str, Ints], side: int) -> Figure:
    figure, axes = panels(2, 0.85)
    for ax, (title, trail) in zip(axes, trails.items(), strict=True):
        for places, colour in zip(trail.swapaxes(0, 1).astype(float), _COLOURS, strict=False):
            jumps = np.flatnonzero(np.abs(np.diff(places, axis=0)).sum(axis=1) > 1) + 1
            ax.plot(*np.insert(places, jumps, np.nan, axis=0).T, color=colour, marker=".", alpha=0.7)
            ax.plot(*places[-1], "o", color=colour, markersize=8)
        limits = {"xlim": (-0.5, side - 0.5), "ylim": (side - 0.5, -0.5)}
        ax.set(title=f"{title}: {len(trail) - 1} cycles", xlabel="x", ylabel="y", aspect="equal", **limits)
    return figure


def _frame(trails: dict[str, Ints], cycle: int, side: int) -> Image.Image:
    board = side * _CELL
    image = Image.new("RGB", (2 * max(board, 200) + 30, board + 40), "white")
    draw = ImageDraw.Draw(image)
    for left, (title, trail) in zip((10, max(board, 200) + 20), trails.items(), strict=True):
        now = min(cycle, len(trail) - 1)
        draw.text((left, 8), f"{title}, cycle {now}", "black", font_size=14)
        for line in range(0, board + 1, _CELL):
            draw.line((left + line, 30, left + line, 30 + board), "#dddddd")
            draw.line((left, 30 + line, left + board, 30 + line), "#dddddd")
        for (x, y), colour, radius in zip(trail[now].tolist(), _COLOURS, (8, 6, 6), strict=False):
            draw.circle((left + (x + 0.5) * _CELL, 30 + (y + 0.5) * _CELL), radius, colour)
    return image
