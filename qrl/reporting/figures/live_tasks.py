"""Figures of a live task: return against steps, and what a learner that knows observations has learned."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.spatial import KDTree

from qrl.agents.common.ridge import deviations
from qrl.agents.online import OnlineAgent
from qrl.agents.qualitative.observing import LoggingAgent
from qrl.core.arrays import Floats, Ints
from qrl.environments.live import LiveTask
from qrl.reporting.figures.actions import ActionColours, action_label
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.marks import curves
from qrl.reporting.figures.style import Palette, counting, distinct_colours, legend, panels, step_axis, wrapped
from qrl.study.results import TaskResults

_FINE, _COARSE = 60, 20  # cells along a continuous variable: where there are at most two, and where there are more
_SOLVED: dict[str, Any] = {
    "marker": "o",
    "linestyle": "none",
    "color": "white",
    "markeredgecolor": "black",
    "zorder": 5,
}
_LONGEST_LINEAR = 20_000  # steps; a longer budget gets a logarithmic axis
_MOST_GROUPS = 6
_NEAR = 0.2  # deviations from a step, within which a cell is drawn


class Plane(NamedTuple):
    """A grid over two variables, and the observations that stand for its cells."""

    names: list[str]  # of all variables
    shown: list[int]
    marks: list[Floats]  # the cells' centres along each axis
    observations: Floats

    @classmethod
    def of(cls, agent: LoggingAgent, live: LiveTask) -> "Plane":
        """The two variables are those that say most about the value."""
        from sklearn.ensemble import ExtraTreesRegressor

        space, seen = live.states, np.unique(agent.log.transitions().before, axis=0)
        seen, unit = seen[:: len(seen) // 20_000 + 1], deviations(seen)
        values = np.nan_to_num(agent.action_values(seen).max(axis=1), neginf=0)
        weight = ExtraTreesRegressor(10, max_depth=8, random_state=0).fit(seen, values).feature_importances_
        shown, side = sorted(np.argsort(-weight, kind="stable")[:2].tolist()), _COARSE if space.sizes[2:] else _FINE
        marks = [_marks(seen[:, variable], side, whole=space.sizes[variable] > 0) for variable in shown]
        if space.sizes[2:] or not space.continuous:
            return cls(live.variable_names, shown, marks, seen)
        grid = np.column_stack([part.ravel() for part in np.meshgrid(*marks)])
        return cls(live.variable_names, shown, marks, grid[KDTree(seen / unit).query(grid / unit)[0] < _NEAR])

    def draw(self, ax: Axes, numbers: Floats | Ints, **look: Any) -> Any:
        """Draws each cell's mean, or of whole numbers its commonest."""
        from scipy.stats import binned_statistic_dd

        edges = [*map(_edges, self.marks), _edges(np.zeros(1))][:2]
        places = [*self.observations[:, self.shown].T, np.zeros(len(numbers))][:2]
        summary = "mean" if numbers.dtype.kind == "f" else _commonest
        across, up = [*(wrapped(self.names[variable], 40) for variable in self.shown), ""][:2]
        ax.set(xlabel=across, ylabel=up)
        if not self.shown[1:]:
            ax.set_yticks([])
        return ax.pcolormesh(*edges, binned_statistic_dd(places, numbers, summary, edges)[0].T, rasterized=True, **look)

    def table(self, **columns: Any) -> pd.DataFrame:
        return pd.DataFrame(self.observations, columns=self.names).assign(**columns)

    @property
    def note(self) -> str:
        others = " A cell sums up the visited states in it, whatever their other variables." if self.names[2:] else ""
        return f"Only the states that the first seed visited are drawn.{others}"


def first_learned(task: TaskResults, live: LiveTask, palette: Palette) -> tuple[LoggingAgent, Plane, str] | None:
    """Returns the first learner that knew observations, as its first seed ended, with its plane and label."""
    for learner in task.learners:
        if (saved := learner.runs[0].agent) is not None and learner.knows == "observations":
            agent = OnlineAgent.of_run(saved).agent
            assert isinstance(agent, LoggingAgent)
            return agent, Plane.of(agent, live), palette.label(learner.name)
    return None


def returns(task: TaskResults, live: LiveTask, palette: Palette) -> ReportFigure:
    close, palette = _close_up(task), palette if task.learners[5:] else palette.solid()
    figure, axes = panels() if close is None else panels(2, 0.75)
    for ax in axes:
        data = draw_returns(ax, task, palette)
    handles, names = palette.key(data["learner"].unique())
    caption = (
        f"Each learner's greedy policy, as a mean over the seeds with its 95% interval. Each seed is scored on "
        f"up to {live.episodes} episodes of its own, in a separate copy of the simulator."
    )
    if close is not None:
        axes[1].set(ylim=close, ylabel="")
        caption += " The second plot is a close-up of the best returns."
    if any(np.isfinite(learner.solving_interval.value) for learner in task.learners):
        handles, names = [*handles, Line2D([], [], **_SOLVED)], [*names, "solved from here, as a median"]
    legend(figure, handles, names)
    return ReportFigure("returns", "Return against steps", caption, figure, data)


def draw_returns(ax: Axes, task: TaskResults, palette: Palette) -> pd.DataFrame:
    data = curves(
        ax, "step", "return", {each.name: (each.steps, each.value_intervals) for each in task.learners}, palette
    )
    if task.scale.has_scores:
        ax.axhline(task.scale.optimal, color="0.8", linewidth=2.5, zorder=0)
        place: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        ax.annotate("target", (0, task.scale.optimal), (3, -3), va="top", color="0.4", fontsize="small", **place)
    for learner in task.learners:
        if np.isfinite(step := float(learner.solving_interval.value)):
            height = np.interp(step, learner.steps, learner.value_intervals.value)
            ax.plot(step, height, **_SOLVED)[0].set_markeredgecolor(palette.colour(learner.name))
    budgets = [learner.budget for learner in task.learners]
    step_axis(ax, max(budgets), "steps in the simulator")
    if max(budgets) < _LONGEST_LINEAR:
        ax.set(xscale="linear", xlim=(0, max(budgets)))
        counting(ax.xaxis)
    ax.set_ylabel("mean return of the policy")
    return data


def _close_up(task: TaskResults) -> tuple[float, float] | None:
    """Returns limits that show what happens near the best return, if the whole range would hide that."""
    means = [np.asarray(learner.value_intervals.value) for learner in task.learners]
    low, best = min(own.min() for own in means), max(own.max() for own in means)
    near = np.concatenate([own[(own > best - (best - low) / 50).cumsum() > 0] for own in means] + [[best]])
    near = np.append(near, task.scale.optimal) if task.scale.has_scores else near
    if not 0 < (spread := np.ptp(near)) < (best - low) / 10:
        return None
    return float(near.min() - spread / 2), float(near.max() + spread / 2)


def groups(agent: LoggingAgent, plane: Plane, learner: str, actions: list[str]) -> ReportFigure | None:
    from sklearn.cluster import KMeans

    if (effects := agent.effects(plane.observations)) is None:
        return None
    flat = effects.reshape(len(effects), -1)
    scaled = (effects / deviations(effects.reshape(-1, len(plane.names)))).reshape(flat.shape).round(6)
    count = min(_MOST_GROUPS, len(np.unique(scaled, axis=0)))
    group = KMeans(count, n_init=3, random_state=0).fit_predict(scaled)
    figure, (ax,) = panels(aspect=0.5)
    ax.set_title(wrapped(learner, 60))
    colours = distinct_colours(count)
    plane.draw(ax, group, cmap=ListedColormap(colours), vmin=-0.5, vmax=count - 0.5)
    means = [effects[group == number].mean(axis=(0, 1))[plane.shown] for number in range(count)]
    labels = [f"{number + 1}: change {', '.join(f'{part:+.2g}' for part in mean)}" for number, mean in enumerate(means)]
    legend(figure, [Patch(color=colour) for colour in colours], labels)
    columns = [f"{action_label(action)} changes {name} by" for action in actions for name in plane.names]
    caption = (
        f"The states, cut by k-means into at most {_MOST_GROUPS} groups in which the learner expects each action to "
        f"change the variables alike. The key gives a group's mean change along the axes. {plane.note}"
    )
    data = plane.table(group=group + 1, **dict(zip(columns, flat.T, strict=True)))
    return ReportFigure("groups", "States with the same effect", caption, figure, data)


def value_and_policy(agent: LoggingAgent, plane: Plane, learner: str, actions: list[str]) -> ReportFigure:
    q = agent.action_values(plane.observations)
    value, action = np.where(np.isfinite(q.max(axis=1)), q.max(axis=1), np.nan), q.argmax(axis=1)
    figure, (left, right) = panels(2, 0.8)
    figure.suptitle(wrapped(learner, 60))
    low, high = np.percentile(np.nan_to_num(value), [1, 99])  # a fit strays at the rim of its data
    figure.colorbar(plane.draw(left, value, cmap="viridis", vmin=low, vmax=high), label="value", extend="both")
    palette = ActionColours(actions)
    plane.draw(right, action, cmap=ListedColormap(palette.colours), vmin=-0.5, vmax=q.shape[1] - 0.5)
    key = palette.key(action)
    legend(figure, [*key.values()], [*key])
    caption = f"Left: the learner's own estimate of the discounted return. Right: its best action. {plane.note}"
    data = plane.table(value=value, action=np.array(actions)[action])
    return ReportFigure("value_and_policy", "Value and policy", caption, figure, data)


def _commonest(numbers: Floats) -> float:
    return float(np.bincount(numbers.astype(int)).argmax()) if len(numbers) else np.nan


def _marks(values: Floats, side: int, whole: bool) -> Floats:
    distinct = np.unique(values)
    return distinct if len(distinct) <= (5 * side if whole else 1) else np.linspace(distinct[0], distinct[-1], side)


def _edges(marks: Floats) -> Floats:
    half = np.diff(marks).min() / 2 if len(marks) > 1 else 0.5
    return np.concatenate([[marks[0] - half], (marks[1:] + marks[:-1]) / 2, [marks[-1] + half]])
