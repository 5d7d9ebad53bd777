"""Figures of merging: the groups, the merged graph, and what merging costs."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch
from scipy import sparse

from qrl.abstraction.categories import categories
from qrl.analysis.scoring import SOLVED
from qrl.analysis.statistics import mean_interval
from qrl.core.arrays import Floats, Ints
from qrl.core.words import count, counted, that_hold
from qrl.reporting.answer import ranked
from qrl.reporting.figures.canvas.base import Canvas, Key
from qrl.reporting.figures.figure import ReportFigure
from qrl.reporting.figures.marks import dot_panels
from qrl.reporting.figures.style import Palette, counting, legend
from qrl.reporting.tables.states import by_state
from qrl.reporting.tables.study import interval_columns
from qrl.structure.neighbours import adjacency
from qrl.study.learner_results import shared_step
from qrl.study.results import TaskResults

_MOST_CLUSTERS = 3000  # in a drawing of the merged graph


def learned_groups(task: TaskResults) -> dict[str, Ints]:
    """Returns the groups of each learner's first seed, if any of its states share one."""
    firsts = {learner.name: learner.runs[0].groups for learner in task.learners}
    return {name: own for name, own in firsts.items() if own is not None and np.bincount(own).max() > 1}


def groups(task: TaskResults, canvas: Canvas, palette: Palette) -> ReportFigure:
    category, learned = categories(task.mdp.graph, alone=task.structure.subgoal), learned_groups(task)
    titles = [f"categories: {category.max() + 1:,}"]
    titles += [palette.label(name, f": {counted(labels.max() + 1, 'group')}") for name, labels in learned.items()]
    figure, axes = canvas.panels(titles)
    key: Key = {"a state alone": Patch(facecolor="white", edgecolor="0.5")}
    for ax, labels in zip(axes, [category, *learned.values()], strict=True):
        key |= canvas.group(ax, labels)
    legend(figure, [*key.values()], [*key])
    kinds = {learner.merge_kind for learner in task.learners if learner.name in learned}
    sentences = {
        "A category joins neighbouring states with the same legal actions.": True,
        "Merging splits it into groups by their action values, and each group shares one policy.": "listed" in kinds,
        "Refined merging is shown as it ended.": "refined" in kinds,
        "An exact merge joins states that behave alike, however far apart they lie.": "exact" in kinds,
        "The groups of qualitative share only their counts.": "" in kinds,
        f"The task has {task.mdp.states:,} states, and the groups are those of the first seed.": True,
        f"Colours only tell neighbours apart, and recur.{canvas.note}": True,
    }
    data = by_state(task.mdp, category=category, **{f"group: {name}": labels for name, labels in learned.items()})
    return ReportFigure("groups", "Categories and groups", " ".join(that_hold(sentences)), figure, data)


def merged_graphs(task: TaskResults, canvas: Canvas, palette: Palette) -> ReportFigure | None:
    merging = [learner.name for learner in task.learners if learner.runs[0].merge and learner.merge_kind == "listed"]
    clusters = {name: own for name, own in learned_groups(task).items() if name in merging}
    if not clusters or task.mdp.horizon or max(own.max() for own in clusters.values()) >= _MOST_CLUSTERS:
        return None
    figure, axes = canvas.panels([palette.label(name, f": {own.max() + 1:,} states") for name, own in clusters.items()])
    links, tables = np.column_stack(sparse.triu(adjacency(task.mdp.graph)).nonzero()), []
    for ax, (name, cluster) in zip(axes, clusters.items(), strict=True):
        edges = np.unique(np.sort(cluster[links], axis=1), axis=0)
        edges = edges[edges[:, 0] != edges[:, 1]]
        tables.append(pd.DataFrame({"learner": name, "cluster": edges[:, 0], "neighbour": edges[:, 1]}))
        key, nodes, colour = canvas.group(ax, cluster), _middles(canvas.places, cluster), "#0060A0"
        ax.add_collection(LineCollection(list(nodes[edges]), colors=colour, linewidths=0.35, alpha=0.7), autolim=False)
        (key["merged state"],) = ax.plot(*nodes.T, "o", color=colour, markersize=max(0.3 * canvas.dot, 1))
    legend(figure, [*key.values()], [*key])
    caption = (
        f"The merged model of the first seed, made from {task.mdp.states:,} states. A dot stands on the member nearest "
        f"to a group's centre, and a line joins two groups if a step leads from one to the other.{canvas.note}"
    )
    return ReportFigure("merged_graph", "The merged graph", caption, figure, pd.concat(tables))


def _middles(places: Floats, cluster: Ints) -> Floats:
    """A centre itself could lie in a wall."""
    centres = pd.DataFrame(places).groupby(cluster).transform("mean").to_numpy()
    order = np.lexsort((np.square(places - centres).sum(axis=1), cluster))
    return places[order[np.unique(cluster[order], return_index=True)[1]]]


def value_lost(task: TaskResults, palette: Palette) -> ReportFigure | None:
    learners = [learner for learner in task.learners if learner.shrunk and learner.merge_kind != "exact"]
    if not learners:
        return None
    method = learners[0].settings["method"]
    unmerged = [learner for learner in task.learners if learner.settings["method"] == method and not learner.merges]
    controls = ranked([learner for learner in unmerged if learner.knows == "nothing"] or unmerged)[:1]
    step, values = shared_step(learners + controls), {}
    for learner in learners:
        merged = learner.shrunk
        values[learner.name, "before merging"] = [
            run.curve["value"][run.curve["step"] <= at.step][-1] for run, at in merged
        ]
        values[learner.name, "merged optimum"] = [
            np.nan if at.best_value is None else at.best_value for _, at in merged
        ]
        values[learner.name, "in the end"] = [run.curve["value"][run.curve["step"] <= step][-1] for run, _ in merged]
    values |= {(learner.name, "never merged"): learner.at(step, "value").tolist() for learner in controls}

    lost = {key: mean_interval(task.scale.optimal - np.array(value)) for key, value in values.items()}
    data = pd.DataFrame(
        {"learner": name, "stage": stage} | interval_columns("value_lost", own) for (name, stage), own in lost.items()
    )
    figure, (ax,) = dot_panels(
        [palette.label(name, f", {stage}") for name, stage in values], [(data, "value_lost")], palette
    )
    for row in np.flatnonzero(~np.isfinite(data["value_lost"])).tolist():
        ax.text(0.5, row, "not finite", transform=ax.get_yaxis_transform(), ha="center", va="center")
    allowed = (1 - SOLVED) * task.scale.size
    ax.axvline(allowed, color="0.4", linewidth=0.8, linestyle="--")
    ax.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(allowed or 1)))
    ax.set(xlabel="value lost, against the optimum", xlim=(0, 1.5 * max(ax.dataLim.x1, allowed) or 1))
    counting(ax.xaxis)
    control = "beside the learner that never merged" if controls else "and the study has no unmerged control"
    caption = (
        "The mean over the seeds that merged, with its 95% interval. Left of the dashed line the task is solved. The "
        "merged optimum is what even perfect learning in the merged model would lose. The end is step "
        f"{count(step)}, {control}."
    )
    return ReportFigure("value_lost", "The value lost by merging", caption, figure, data)
