"""Cluster analysis inside each category, on the rows of Q."""

import warnings
from typing import Literal

import numpy as np

from qrl.core.arrays import Floats, Ints, offsets, renumber
from qrl.core.graph import Graph
from qrl.core.threads import one_thread

Clustering = Literal["kmeans", "em"]


def cluster(graph: Graph, category: Ints, q: Floats, method: Clustering, most: int, seed: int) -> Ints:
    """Returns each state's cluster, with at most `most` of them to a category."""
    members = np.argsort(category, kind="stable")
    first = offsets(np.bincount(category))
    within = np.zeros(graph.states, np.int64)
    for index in np.flatnonzero(np.diff(first) > 1):
        states = members[first[index] : first[index + 1]]
        actions = graph.first_pair[states[0] + 1] - graph.first_pair[states[0]]
        within[states] = _split(q[graph.first_pair[states, None] + np.arange(actions)], method, most, seed)
    return renumber(category * np.int64(most) + within)


def _split(rows: Floats, method: Clustering, most: int, seed: int) -> Ints:
    if most == 1:
        return np.zeros(len(rows), int)
    distinct, labels = np.unique(rows, axis=0, return_inverse=True)
    if len(distinct) <= most:
        return labels

    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    rows = (rows - rows.mean(axis=0)) / np.ptp(rows, axis=0).max()  # EM's variance floor is absolute
    model = (
        KMeans(most, n_init=1, random_state=seed)
        if method == "kmeans"
        else GaussianMixture(most, covariance_type="diag", init_params="k-means++", random_state=seed)
    )
    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit_predict(rows)
