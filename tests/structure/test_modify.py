import gymnasium
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qrl
from qrl.structure.betweenness import betweenness
from qrl.structure.modify import dangers, manual_reward, with_subgoals
from qrl.structure.neighbours import adjacency
from tests.models import river_swim, table


def marked(task, states):
    return {task.state_names[state] for state in np.flatnonzero(states)}


@given(
    st.integers(1, 4),
    st.integers(1, 4),
    st.integers(2, 7),
    st.integers(0, 99),
    st.sampled_from([4, 8]),
    st.sampled_from([0, 0.2]),
)
def test_exactly_the_doors_of_generated_rooms(rows, columns, size, seed, moves, slip):
    task = qrl.environment(
        kind="rooms", rows=rows, columns=columns, room_size=size, layout_seed=seed, moves=moves, slip=slip
    )
    doors = (task.layout.cells % (size + 1) == size).any(axis=1)
    found = qrl.modify(task)
    assert (found.subgoal == doors).all()
    assert not found.bad[doors].any()


@pytest.mark.parametrize(
    ("name", "doors"), [("two_rooms", 1), ("xu_four_rooms", 4), ("six_rooms", 7), ("nine_rooms", 12), ("empty_room", 0)]
)
def test_exactly_the_doors_of_the_sample_maps(samples, name, doors):
    task = qrl.environment(kind="map", path=samples / "grids" / f"{name}.txt")
    found = qrl.modify(task)
    assert (found.subgoal.sum(), found.bad.sum()) == (doors, 0)
    for state in found.ranked_subgoals:
        assert task.graph.action[task.graph.state_of_pair == state].tolist() in ([0, 2], [1, 3])


@given(st.integers(1, 4), st.integers(10, 16), st.integers(0, 99))
def test_one_subgoal_in_each_wide_door_and_a_region_for_each_room(width, size, seed):
    task = qrl.environment(kind="rooms", rows=3, columns=3, room_size=size, door_width=width, layout_seed=seed)
    room, offset = np.divmod(task.layout.cells.astype(int), size + 1)
    in_door, found = (offset == size).any(axis=1), qrl.modify(task)
    assert in_door[found.subgoal].all()
    assert len(np.unique(np.column_stack([room, offset == size])[found.subgoal], axis=0)) == found.subgoal.sum() == 12
    inside = ((offset > 1) & (offset < size - 2)).all(axis=1)
    assert len(np.unique(np.column_stack([room, found.region])[inside], axis=0)) == found.region.max() + 1 == 9


def test_the_fifteen_doors_of_parrs_maze(samples):
    task = qrl.environment(kind="map", path=samples / "grids" / "parr_maze.txt")
    gaps = [(15, 6), (52, 6), (54, 21), (6, 33), (39, 30), (76, 30), (54, 34), (30, 45), (54, 45), (40, 54)]
    gaps += [(51, 54), (30, 57), (78, 57), (30, 69), (64, 78)]  # the top left cell of each, give or take a jamb
    near = np.abs(task.layout.cells[qrl.modify(task).subgoal][:, None] - gaps).max(axis=2) <= 1
    assert near.sum(axis=0).tolist() == near.sum(axis=1).tolist() == [1] * 15


def floor(height, width, *blocks):
    cells = np.full((height, width), ".")
    for block in blocks:
        cells[block] = "#"
    cells[-1, -1] = "G"
    return "\n".join(map("".join, cells))


@pytest.mark.parametrize(
    "plan",
    [
        floor(11, 11, np.s_[5, 5]),
        floor(11, 11, np.s_[1, 4]),
        floor(11, 11, np.s_[1:3, 1:3]),
        floor(15, 15, np.s_[5:10, 5:10]),
        floor(3, 21, np.s_[1, 10]),
        floor(5, 21, np.s_[2, 10]),
        floor(7, 25, np.s_[2:5, 11:14]),
        floor(19, 19, np.s_[3::4, 3::4]),
        floor(12, 12, np.s_[2, 1:], np.s_[:2, 3:]),
    ],
    ids=["pillar", "by a wall", "in a corner", "block", "corridor", "hall", "wide hall", "lattice", "nook"],
)
def test_a_pillar_or_a_nook_makes_no_passage(grid, plan):
    found = qrl.modify(grid(plan))
    assert (found.subgoal.sum(), found.region.max()) == (0, 0)


def test_two_distant_doors_between_the_same_rooms_are_two_passages(grid):
    task = grid(floor(24, 21, np.s_[:2, 10], np.s_[4:19, 10], np.s_[22:, 10]))
    assert task.layout.cells[qrl.modify(task).subgoal][:, 0].tolist() == [10, 10]


def test_a_long_passage_is_marked_once_in_its_middle(grid):
    task = grid("S..#####...\n...........\n...#####..G")
    assert marked(task, qrl.modify(task).subgoal) == {"(5,1)"}


def test_hanois_first_subgoals_are_the_moves_of_the_largest_disk():
    task = qrl.environment(kind="hanoi", disks=5)
    for state in qrl.modify(task).ranked_subgoals[:3]:
        largest, *others = task.state_names[state]
        assert len(set(others)) == 1
        assert largest not in others


def test_taxis_pick_ups_are_subgoals():
    taxi = gymnasium.make("Taxi-v4").unwrapped
    subgoal = qrl.modify(qrl.environment(kind="gymnasium", id="Taxi-v4")).subgoal
    for waiting, destination in np.ndindex(4, 4):
        if waiting != destination:
            either_side = [taxi.encode(*taxi.locs[waiting], passenger, destination) for passenger in (waiting, 4)]
            assert subgoal[either_side].sum() == 1


def test_frozen_lakes_holes_are_bad():
    task = qrl.environment(kind="gymnasium", id="FrozenLake-v1")
    assert marked(task, qrl.modify(task).bad) == {"5", "7", "11", "12", "3"}  # 3 is a dead end between holes


def test_the_cliff_is_a_hazard_though_no_state():
    task = qrl.environment(kind="gymnasium", id="CliffWalking-v1")
    hazards = qrl.modify(task).hazards(task.graph)
    assert (task.reward[hazards & (task.graph.origin < 36)] == -100).sum() == 10
    assert (task.reward[hazards & (task.graph.origin < 36)] == -100).all()


def test_a_dead_end_is_no_danger_but_a_hole_and_a_trap_are(grid):
    assert not dangers(grid("S....G\n##.###\n##.###").graph).any()
    rows = [(0, 0, 1, 1, -1), (0, 1, 3, 1, 5), (0, 2, 4, 1, -5), (1, 0, 2, 1, -1), (2, 0, 1, 1, -1), (2, 1, 4, 1, -5)]
    assert dangers(table(rows).graph).tolist() == [True, False, True, False, False, False]


def test_a_pocket_is_marked_at_its_mouth(grid):
    task = grid("S....G\n##.###\n##.###")
    assert marked(task, qrl.modify(task).bad) == {"(2,1)"}


def test_states_that_reach_no_goal_are_bad_unless_there_is_no_goal():
    assert qrl.modify(table([(0, 0, 1, 1, 0), (0, 1, 2, 1, 1), (1, 0, 1, 1, 0)])).bad.tolist() == [False, True, False]
    assert not qrl.modify(river_swim()).bad.any()


def test_the_manual_reward(grid):
    task = grid("S.G\n#*#", hole_reward=-5)
    structure = with_subgoals(qrl.modify(task), task, [(1, 0)], None)
    # Into the subgoal; then from it to the goal, into the hole, and back.
    assert manual_reward(task, structure, bonus=10, penalty=100).tolist() == [9, -1, -106, -1]


def test_random_subgoals_are_as_many():
    task = qrl.environment(kind="rooms")
    control = with_subgoals(qrl.modify(task), task, "random", np.random.default_rng(0))
    assert control.subgoal.sum() == 7
    assert (control.subgoal != qrl.modify(task).subgoal).any()


@given(st.integers(0, 1000), st.floats(0.03, 0.3))
def test_betweenness_matches_networkx(seed, density):
    network = nx.gnp_random_graph(30, density, seed)
    expected = list(nx.betweenness_centrality(network, normalized=False).values())
    assert betweenness(nx.to_scipy_sparse_array(network)) == pytest.approx(expected)


def test_betweenness_survives_more_paths_than_a_float_can_count():
    """A chain of 1,100 diamonds has 2 ** 1100 shortest paths from end to end."""
    network = nx.Graph((3 * k + a, 3 * k + b) for k in range(1100) for a, b in ((0, 1), (0, 2), (1, 3), (2, 3)))
    scores = betweenness(nx.to_scipy_sparse_array(network, range(3301)))
    assert scores[1650] == pytest.approx(1650**2 + 1)


def test_sampled_betweenness_is_near_and_independent_of_threads():
    links = adjacency(qrl.environment(kind="rooms").graph)
    sampled = betweenness(links, np.arange(0, 607, 4))
    assert np.corrcoef(sampled, betweenness(links))[0, 1] > 0.98
    assert (sampled == betweenness(links, np.arange(0, 607, 4), threads=2)).all()
