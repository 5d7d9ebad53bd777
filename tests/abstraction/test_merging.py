import networkx as nx
import numpy as np
import pytest

import qrl
from qrl.abstraction.categories import by_adjacency, categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import Merged
from qrl.structure.neighbours import adjacency
from tests.models import random_model


def test_an_open_room_has_nine_categories():
    graph = qrl.environment(kind="rooms", rows=1, columns=1, room_size=5).graph
    assert sorted(np.bincount(categories(graph))) == [1, 1, 1, 1, 3, 3, 3, 3, 9]


@pytest.mark.parametrize("seed", range(5))
def test_adjacency_splits_labels_as_networkx_does(seed):
    graph = random_model(seed, states=60, actions=1, successors=2).graph
    labels = np.random.default_rng(seed).integers(2, size=60)
    network, parts = nx.from_scipy_sparse_array(adjacency(graph)), by_adjacency(graph, labels)
    expected = {
        frozenset(part)
        for label in (0, 1)
        for part in nx.connected_components(network.subgraph(np.flatnonzero(labels == label)))
    }
    assert {frozenset(np.flatnonzero(parts == part)) for part in set(parts)} == expected


@pytest.mark.parametrize("method", ["kmeans", "em"])
def test_clusters_follow_the_q_rows_inside_a_category(method):
    graph = random_model(0, states=40).graph
    category, kind = np.arange(40) // 20, np.arange(40) % 2
    q = 10.0 * kind[graph.state_of_pair] + np.random.default_rng(0).random(graph.pairs)
    clusters = cluster(graph, category, q, method, most=2, seed=0)
    assert len(set(clusters)) == len(set(zip(clusters, category, kind, strict=True))) == 4


def test_the_merged_model_of_a_corridor(grid):
    merged = Merged(grid("S...G", goal_reward=10), np.array([0, 1, 1, 1, 2]))
    rows = merged.mdp.outcomes()
    right = (rows.state == 1) & (rows.action == 1)
    assert rows.successor[right].tolist() == [1, 2]
    assert rows.probability[right] == pytest.approx([2 / 3, 1 / 3])
    assert rows.reward[right].tolist() == [-1, 9]
    assert (merged.mdp.start.tolist(), merged.mdp.graph.goal.tolist()) == ([0.5, 0.5, 0], [False, False, True])
    assert merged.mean(np.arange(7.0)).tolist() == [0, 3, 4]
    assert merged.lift(np.array([7, 8, 9])).tolist() == [7, 8, 9, 8, 9, 8, 9]


def test_merging_nothing_changes_no_value():
    task = random_model(1, endings=2)
    assert qrl.solve(Merged(task, np.arange(task.states)).mdp).values == pytest.approx(qrl.solve(task).values)
