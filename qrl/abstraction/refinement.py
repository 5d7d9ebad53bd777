"""Splitting the clusters whose members disagree, as in adaptive aggregation (Bertsekas and Castañon, 1989).

    B(s, a) = Σ p(s', r | s, a) [r + discount × max_a' Q(cluster(s'), a')]

is what a member's own outcomes make of the learned values. A cluster whose members differ in B is cut in two at the
mean, along the action in which they differ most. Where none differ and Q has converged, it is optimal in the task.
"""

import numpy as np

from qrl.abstraction.merged import Merged
from qrl.core.arrays import Floats, renumber
from qrl.planning.backups import action_values
from qrl.planning.end_components import first_best

_ROUNDING = 1e-9


def refined(merged: Merged, q: Floats) -> tuple[Merged, Floats] | None:
    """Returns the finer clusters and their members' mean of B, or None if all agree."""
    graph = merged.original.graph
    backups = action_values(merged.original, graph.best_value(merged.lift(q)))
    apart = backups - merged.lift(merged.mean(backups))
    spread = merged.lift(np.sqrt(merged.mean(apart**2)))
    widest = first_best(graph, spread) & (spread > _ROUNDING * np.abs(backups))
    finer = Merged(merged.original, renumber(2 * merged.cluster + graph.any_pair(widest & (apart > 0))))
    return (finer, finer.mean(backups)) if finer.cluster.max() > merged.cluster.max() else None
