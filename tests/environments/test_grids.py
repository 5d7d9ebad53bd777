import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import qrl
from qrl.structure.neighbours import adjacency

MOVINGAI = "type octile\nheight 2\nwidth 4\nmap\n.G@.\nS...\n"


def steps(task):
    return -qrl.solve(task.with_discount(1)).start_value


def outcomes_of(task, cell, action):
    rows, names = task.outcomes(), task.state_names
    listed = (rows.state == task.find([cell], "")[0]) & (rows.action == task.action_names.index(action))
    return {names[s]: (p, r) for s, p, r in zip(*(column[listed] for column in rows[2:5]), strict=True)}


@pytest.mark.parametrize(("rows", "columns", "states"), [(2, 3, 607), (5, 5, 2540), (10, 10, 10180)])
def test_rooms_have_one_door_between_neighbours(rows, columns, states):
    task = qrl.environment(kind="rooms", rows=rows, columns=columns)
    assert task.states == states
    assert task.graph.starts.sum() == states - 1


@pytest.mark.parametrize(("width", "height"), [(9, 5), (8, 12)])
def test_a_maze_is_a_tree(width, height):
    task = qrl.environment(kind="maze", width=width, height=height)
    assert adjacency(task.graph).nnz == 2 * (task.states - 1)
    assert task.graph.reachable.all()


def test_slips_go_sideways_and_stay_at_walls(grid):
    task = grid("S.G\n...", slip=0.2)
    assert outcomes_of(task, (0, 0), "right") == {"(0,0)": (0.1, -1), "(1,0)": (0.8, -1), "(0,1)": (0.1, -1)}
    assert outcomes_of(task, (0, 0), "up") == {}
    assert outcomes_of(grid("S.G", walls="bump"), (0, 0), "up") == {"(0,0)": (1, -1)}


def test_diagonals_cut_no_corners(grid):
    assert steps(grid("S.\n.G", moves=8)) == pytest.approx(2**0.5)
    assert steps(grid("S#\n.G", moves=8)) == 2


def test_rough_ground_is_the_stated_share():
    task = qrl.environment(kind="rooms", rough=0.3)
    assert set(task.reward) == {-1, -5}
    assert len(set(task.graph.successor[task.reward == -5])) == pytest.approx(0.3 * 607, abs=1)


@pytest.mark.parametrize("keys", [{}, {"discount": 1}, {"slip": 0.2}, {"step_reward": -7, "goal_reward": -30}])
def test_a_near_hole_never_beats_a_far_goal(grid, keys):
    task = grid("*S" + "." * 300 + "G", **keys)
    assert task.action_names[qrl.solve(task).policy[1]] == "right"


def test_anywhere_leaves_out_what_cannot_reach_a_goal(grid):
    assert grid("..#.*G.\n..#....").graph.starts.astype(int).tolist() == [0, 0, 1, 0, 0, 1, 0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("text", ["S . *\n# . G", "S.*\n#.G", "a-l\nw-g", "SFH\n#FG"])
def test_the_dialects_agree(grid, text):
    task = grid(text, hole_reward=-9)
    assert outcomes_of(task, (1, 0), "right") == {"(2,0)": (1, -10)}
    assert steps(task) == 3


def test_reward_cells_several_goals_and_a_legend(grid):
    task = grid("G . . . S -10 G")
    assert steps(task) == 4
    assert steps(grid("S~$G", legend={"~": "rough", "$": 0.5})) == 6.5


def test_an_item_pays_once_unless_told_otherwise(grid):
    text = "// a detour of four steps\n10 . S . G  // the only row"
    once = grid(text, discount=1)
    assert (once.states, qrl.solve(once).start_value) == (10, 10 - 6)
    assert once.find([(1, 0)], "").tolist() == [1, 6]
    assert qrl.solve(grid(text, collect="always", discount=0.9)).start_value == pytest.approx(-10 + 9 / 0.19)


def test_two_items_are_collected_in_the_better_order(grid):
    assert steps(grid("5 . S . G\n. . . . 5")) == -(10 - 8)


def test_a_map_of_zeros_and_ones_needs_a_legend(grid):
    keys = {"start": [0, 0], "goal": [0, 2]}
    for legend in ({}, {0: "floor"}):
        with pytest.raises(qrl.InputError, match="give its meaning under legend"):
            grid("0 0 0\n1 1 0\n0 0 0", legend=legend, **keys)
    assert steps(grid("0 0 0\n1 1 0\n0 0 0", legend={0: "floor", 1: "wall"}, **keys)) == 6


def test_in_movingai_maps_g_and_s_are_terrain(grid):
    assert steps(grid(MOVINGAI, start=[0, 0], goal=[3, 0])) == 5
    with pytest.raises(qrl.InputError, match="goal: is required"):
        grid(MOVINGAI)


def test_a_scenario_gives_start_and_goal(grid, write):
    scenario = write("a.scen", "version 1\n0\tx.map\t4\t2\t0\t0\t1\t0\t1\n0 my maps/x.map 4 2 0 1 3 1 3\n")
    assert [steps(grid(MOVINGAI, scenario=scenario, scenario_line=line)) for line in (1, 2)] == [1, 3]
    with pytest.raises(qrl.InputError, match="only 2 problems"):
        grid(MOVINGAI, scenario=scenario, scenario_line=3)


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("S..\n.G", {}, "line 2, column 3: the row has 2 cells"),
        ("S..\n\n.?G", {}, "line 3, column 2: unknown symbol '\\?'"),
        ("S#G\n.#.", {}, "start: \\(0,0\\) is walled off from the goal"),
        ("S#G", {}, "goal: it is walled off"),
        ("S.#G\n....", {"start": [2, 0]}, "start: \\[2, 0\\] is a wall"),
        ("S.G", {"goal": [0, 2]}, "goal: \\[0, 2\\] is off the map"),
        ("S.G", {"start": [-1, 0]}, "start: \\[-1, 0\\] is off the map"),
        ("S.G", {"start": [2, 0]}, "is a goal"),
        (MOVINGAI.replace("height 2", "height 3"), {}, "the header says"),
        ("", {}, "is empty"),
        ("S . . G" + " . 1" * 30, {}, "each of the map's 30 items doubles its states"),
        ("S.G", {"collect": "always"}, "collect: has no effect"),
        ("S.G", {"hole_reward": -5}, "hole_reward: has no effect"),
        ("S.G", {"step_reward": -1e200}, "beyond the limit"),
        ("S.G".encode("utf-16"), {}, "not UTF-8"),
    ],
)
def test_bad_maps_are_refused_with_the_cause(grid, text, keys, message):
    with pytest.raises(qrl.InputError, match=message):
        grid(text, **keys)


def test_a_huge_grid_is_refused_before_it_is_built():
    with pytest.raises(qrl.InputError, match="the limit is 2,000,000"):
        qrl.environment(kind="rooms", rows=10**5, columns=10**5)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text(".#*", min_size=5, max_size=5), max_size=4),
    st.sampled_from(["", " ", "\t", "   "]),
    st.sampled_from(["\n", "\r\n", "\r", " \n"]),
    st.sampled_from(["", "\ufeff", "\n"]),
    st.sampled_from(["", "\n", "\r\n\r\n"]),
)
def test_a_map_reads_the_same_however_it_was_saved(grid, rows, gap, newline, head, tail):
    rows = ["S...G", *rows]
    clean, saved = grid("\n".join(rows)), grid(head + newline.join(gap.join(row) for row in rows) + tail)
    assert saved.state_names == clean.state_names
    assert all(map(np.array_equal, saved.outcomes(), clean.outcomes()))


@pytest.mark.parametrize(
    "name",
    [
        "room-32-32-4-even-1",
        "room-64-64-8-even-1",
        "maze-32-32-2-even-1",
        "maze-128-128-2-even-1",
        "maze512-1-0.map",
        "16room_000.map",
    ],
)
def test_movingai_scenarios_have_their_stated_length(samples, name):
    scenario = samples / "movingai" / f"{name}.scen"
    path = scenario.with_name(name.removesuffix("-even-1").removesuffix(".map") + ".map")
    lines = scenario.read_text().splitlines()
    for line in (len(lines) // 2, len(lines) - 1):
        task = qrl.environment(kind="map", path=path, scenario=scenario, scenario_line=line, moves=8)
        assert steps(task) == pytest.approx(float(lines[line].split()[-1]), abs=0.003)


@pytest.mark.parametrize(
    ("name", "start", "goal", "length"),
    [
        ("room-64-64-8", [57, 57], [6, 29], 137),
        ("maze512-1-0", [497, 89], [467, 44], 4787),
        ("16room_000", [50, 2], [469, 484], 911),
    ],
)
def test_movingai_maps_with_four_moves(samples, name, start, goal, length):
    assert (
        steps(qrl.environment(kind="map", path=samples / "movingai" / f"{name}.map", start=start, goal=goal)) == length
    )


def test_barls_reward_room_is_crossed_once_by_way_of_its_item(samples):
    assert steps(qrl.environment(kind="map", path=samples / "grids" / "basic_reward_room.txt")) == 16 - 10


def test_every_sample_grid_reads_unedited(samples):
    for path in (samples / "grids").iterdir():
        assert np.isfinite(qrl.solve(qrl.environment(kind="map", path=path)).start_value)


@pytest.mark.parametrize(
    "text",
    ["1,0,1\n1,0,1\n1,1,1\n", "\ufeff1;0;1;\r\n1;0;1;\r\n1;1;1;\r\n;;;\r\n", '"1","0","1"\n1, 0, 1\n1.0,1e+00,1'],
)
def test_a_map_from_a_spreadsheet(grid, text):
    task = grid(text, legend={1: "floor", 0: "wall"}, start=[0, 0], goal=[2, 0], discount=1)
    assert qrl.solve(task).start_value == -6


@pytest.mark.parametrize("size", ["2,4", "4 2"])
def test_a_size_line_makes_x_a_wall(grid, size):
    assert qrl.solve(grid(f"{size}\nSX.G\n....\n", discount=1)).start_value == -5
    with pytest.raises(qrl.InputError):
        grid("3,4\nSX.G\n....\n")


def test_a_simple_rl_grid_with_no_marks_runs_from_bottom_left_to_top_right(grid):
    task = grid("---\n-w-\n---\n", discount=1)
    assert (task.first_name(task.graph.starts), task.first_name(task.graph.goal)) == ("(0,2)", "(2,0)")
    assert qrl.solve(task).start_value == -4
