"""Figures of merging: the groups, the merged graph, and what merging costs."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from qrl.abstraction.categories import categories
from qrl.analysis.statistics import mean_interval
from qrl.learning.temporal_difference import MERGE
from qrl.reporting.canvas import Canvas
from qrl.reporting.figure import ReportFigure
from qrl.reporting.style import Palette, dot, rows_of_names
from qrl.reporting.tables import by_state, interval_columns
from qrl.structure.neighbours import adjacency
from qrl.study.results import TaskResults

_MOST_CLUSTERS = 3000  # in a drawing of the merged graph


def groups(task: TaskResults, canvas: Canvas, palette: Palette) -> ReportFigure:
    category = categories(task.mdp.graph, alone=task.structure.subgoal)
    learned = {entry.name: entry.runs[0].groups for entry in task.entries if entry.runs[0].groups is not None}
    titles = [f"{category.max() + 1:,} categories"]
    titles += [palette.label(name, f": {labels.max() + 1:,} groups") for name, labels in learned.items()]
    figure, axes = canvas.panels(titles)
    for ax, labels in zip(axes, [category, *learned.values()], strict=True):
        canvas.group(ax, labels)
    caption = (
        "Categories join neighbouring states with the same legal actions. The published method splits them into "
        "clusters by their Q values, and each cluster shares a policy; the qualitative learner's groups share only "
        "statistics. First seed. Colours only tell groups apart, and a white state is alone."
    )
    data = by_state(task.mdp, category=category, **{f"group: {name}": labels for name, labels in learned.items()})
    return ReportFigure("groups", "Categories and groups", caption, figure, data)


def merged_graphs(task: TaskResults, canvas: Canvas, palette: Palette) -> ReportFigure | None:
    firsts = {entry.name: entry.runs[0] for entry in task.entries}
    clusters = {name: run.groups for name, run in firsts.items() if run.later_phases and run.groups is not None}
    if not clusters or canvas.note:
        return None
    figure, axes = canvas.panels([*map(palette.label, clusters)])
    links, tables, cropped = sparse.triu(adjacency(task.mdp.graph)).nonzero(), [], False
    for ax, (name, cluster) in zip(axes, clusters.items(), strict=True):
        size = np.bincount(cluster)
        centre = np.column_stack([np.bincount(cluster, place) / size for place in np.nan_to_num(canvas.places).T])
        edges = np.unique(np.sort(cluster[np.column_stack(links)], axis=1) @ [len(size), 1])
        edges = np.column_stack(np.divmod(edges, len(size)))
        edges = edges[edges[:, 0] != edges[:, 1]]
        tables.append(pd.DataFrame({"learner": name, "cluster": edges[:, 0], "neighbour": edges[:, 1]}))

        shown, zoom = np.arange(len(size)), 1.0
        if len(size) > _MOST_CLUSTERS:
            shown, cropped = np.argsort(centre.max(axis=1))[: _MOST_CLUSTERS // 3], True
            (left, top), (right, bottom) = centre[shown].min(axis=0), centre[shown].max(axis=0)
            ax.set(xlim=(left, right), ylim=(bottom, top))
            zoom = canvas.extent[0] / (right - left)
        network = nx.Graph(edges[np.isin(edges, shown).all(axis=1)].tolist())
        network.add_nodes_from(shown.tolist())
        limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
        areas = np.clip(0.3 * size[list(network)] * (canvas.dot * zoom) ** 2, 1, 150)
        look = {"node_color": palette.colour(name), "edge_color": "0.65", "width": 0.4, "linewidths": 0}
        nx.draw_networkx(
            network,
            dict(enumerate(centre)),
            ax=ax,
            with_labels=False,
            node_size=areas,
            hide_ticks=False,
            **look,
        )
        ax.set(**limits)
    caption = (
        "The merged model of the first seed: a node for each cluster, at its members' centre and sized by their number."
    )
    caption += " Only a corner is drawn." * cropped
    return ReportFigure("merged_graph", "The merged graph", caption, figure, pd.concat(tables))


def value_lost(task: TaskResults, palette: Palette) -> ReportFigure | None:
    entries = [entry for entry in task.entries if entry.reaching(MERGE.name)]
    if not entries:
        return None
    stages = ("last checkpoint before the merge", "merged model solved exactly", "end of the run")
    figure, axes = rows_of_names([palette.label(entry.name) for entry in entries], len(stages))
    rows = []
    for row, entry in enumerate(entries):
        merged = entry.reaching(MERGE.name)
        values = [
            [run.curve["value"][run.curve["step"] <= merge.step][-1] for run, merge in merged],
            [np.nan if merge.best_value is None else merge.best_value for _, merge in merged],
            [run.curve["value"][-1] for run, _ in merged],
        ]
        for ax, stage, value in zip(axes, stages, values, strict=True):
            regret = mean_interval(task.scale.optimal - np.array(value))
            rows.append({"learner": entry.name, "stage": stage, **interval_columns("value_lost", regret)})
            if np.isfinite(regret.value):
                dot(ax, row, regret, palette.colour(entry.name))
            else:
                ax.text(0.5, row, "not finite", transform=ax.get_yaxis_transform(), ha="center", va="center")
    widest = max(ax.get_xlim()[1] for ax in axes)
    for ax, stage in zip(axes, stages, strict=True):
        ax.set(title=stage.replace(" before", "\nbefore").replace(" solved", "\nsolved"), xlabel="value lost")
        ax.set_xlim(0, 1.05 * widest)
    caption = (
        "The optimal value minus the policy's exact value in the original task, as a mean over the seeds that merged, "
        "with its 95% interval. The middle panel lifts the merged model's own optimum, so it shows what merging "
        "costs even with perfect learning."
    )
    return ReportFigure("value_lost", "The value lost by merging", caption, figure, pd.DataFrame(rows))
