import csv
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import qrl
from tests.models import random_model

HEADER = "state,action,next_state,probability,reward\n"
CLEAN = HEADER + "a,go,b,0.25,-1.5\na,go,a,0.75,-2\na,jump,end,1,-30\nb,go,end,1,4\n"
ODD_NAMES = ["NA", "007", "1e3", "=1+1", "<b>", "Küche", "'=2", "-3", "a,b", 'say "hi"']


@pytest.fixture
def read(write):
    return lambda text, **keys: qrl.environment(kind="table", path=write("t.csv", text), **keys)


def test_a_state_with_no_rows_is_terminal_and_an_action_with_none_illegal(read):
    task = read(CLEAN, discount=1)
    assert task.state_names == ["a", "b", "end"]
    assert task.graph.action.tolist() == [0, 1, 0]
    assert task.start.tolist() == [0.5, 0.5, 0]
    assert qrl.solve(task).values == pytest.approx([-3.5, 4, 0])


def test_rounded_probabilities_are_rescaled(read):
    task = read(HEADER + "".join(f"a,go,{end},0.333333,3\n" for end in "xyz"))
    assert qrl.solve(task).start_value == pytest.approx(3, abs=1e-12)


def test_one_successor_with_two_rewards_keeps_both(read):
    assert read(HEADER + "a,go,b,0.5,-1\na,go,b,0.5,-100\n").reward.tolist() == [-1, -100]


def test_the_goal_is_the_best_paying_ending_unless_named(read):
    text = HEADER + "a,x,win,1,5\na,y,lose,1,-5\na,z,b,1,0\nb,x,a,1,0\n"
    for keys, goal in (({}, "win"), ({"goal": "b"}, "b")):
        task = read(text, **keys)
        assert task.first_name(task.graph.goal) == goal
        assert task.graph.terminal[task.graph.goal].all()


def test_an_ending_can_belong_to_the_transition(read):
    assert qrl.solve(read(HEADER.strip() + ",terminal\na,go,a,1,1,TRUE\n")).start_value == 1


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (HEADER + "\na,go,b,0.9,0\na,go,c,0.9,0\n", {}, "t.csv, line 3, state 'a', action 'go': .* sum to 1.8"),
        (HEADER + "a,go,b,1.5,0\na,go,c,-0.5,0\n", {}, "line 3, state 'a', action 'go': probability is negative"),
        (HEADER + "a,go,b,1,NaN\n", {}, "line 2, state 'a', action 'go': reward is not"),
        (HEADER + "a,go,b,1\n", {}, "line 2.*reward is not"),
        (HEADER + "a,go,,1,0\n", {}, "next_state is empty"),
        (HEADER + "a,go,b,1,2,5\n", {}, "more fields than the header"),
        (HEADER + "a,go,b,0,5,2,5\n", {}, "header"),
        (HEADER + 'a,go,b,1,"1,000"\n', {}, "thousands or decimals"),
        (HEADER.replace(",", ";") + "a;go;b;0,5;1.000\na;go;c;0,5;2\n", {}, "thousands or decimals"),
        (HEADER.strip() + ",termnal\na,go,b,1,0,1\n", {}, "did you mean 'terminal'"),
        ("state,action,reward\na,go,1\n", {}, "lacks next_state, probability"),
        (HEADER, {}, "has no rows"),
        (CLEAN.replace("go,b", "go,B"), {}, "line 2.*'B' has no rows; did you mean 'b'"),
        (CLEAN.replace("end", "Küche").encode("cp1252"), {}, "not UTF-8"),
        (CLEAN, {"start": "c"}, "start: the task has no state 'c'"),
        (CLEAN, {"start": "end"}, "start: 'end' is terminal"),
        (CLEAN, {"start": "b", "goal": "a"}, "goal: no path"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(read, text, keys, message):
    with pytest.raises(qrl.InputError, match=message):
        read(text, **keys)


def test_several_models_need_a_choice(read):
    text = "idstatefrom,idaction,idstateto,idoutcome,probability,reward\n0,0,1,0,1,5\n0,0,1,1,1,7\n"
    with pytest.raises(qrl.InputError, match="several models"):
        read(text)
    assert qrl.solve(read(text, idoutcome=1)).start_value == 7


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (", ", ".")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff", "My task\n", "sep=;\n\n"]),
    st.sampled_from([str, str.upper, lambda name: f" {name.replace('_', ' ').title()} "]),
    st.sampled_from(["{}", '"{}"']),
    st.sampled_from([None, 0, 5]),
    st.permutations(range(5)),
)
def test_a_table_reads_the_same_however_it_was_saved(read, marks, newline, head, spelling, quoted, blank, order):
    (separator, point), (header, *rows) = marks, [line.split(",") for line in CLEAN.splitlines()]
    lines = [separator.join(quoted.format(spelling(header[column])) for column in order)]
    for row in rows:
        lines.append(separator.join(quoted.format(row[column].replace(".", point)) for column in order))
        lines += [] if blank is None else [separator.join([""] * blank)]
    assert all(map(np.array_equal, read(head + newline.join(lines)).outcomes(), read(CLEAN).outcomes()))


def test_composed_and_decomposed_accents_are_one_name(read):
    assert read(HEADER + "K\u00fcche,stay,Ku\u0308che,1,0\n").states == 1


def test_fractions_and_percentages(read):
    assert read(HEADER + "a,go,b,1/4,0\na,go,c,75%,0\n").probability.tolist() == [0.25, 0.75]


def test_odd_names_stay_text_in_every_export(tmp_path):
    with (tmp_path / "odd.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(name.replace("'", "''"), "+go", "end", 1, 0) for name in ODD_NAMES]
        csv.writer(file).writerows([HEADER.strip().split(","), *rows])
    task = qrl.environment(kind="table", path=tmp_path / "odd.csv")
    assert task.state_names == [*ODD_NAMES, "end"]
    for ending in ("csv", "npz", "graphml"):
        qrl.export(task, tmp_path / f"out.{ending}")
    for ending in ("csv", "npz"):
        again = qrl.environment(kind="table", path=tmp_path / f"out.{ending}")
        assert (again.state_names, again.action_names) == (task.state_names, ["+go"])
    assert list(nx.read_graphml(tmp_path / "out.graphml")) == task.state_names
    assert "\n'=1+1,'+go," in (tmp_path / "out.csv").read_text("utf-8")


@pytest.mark.parametrize("ending", ["csv", "npz"])
@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "rooms", "room_size": 3, "slip": 0.2, "rough": 0.3, "start": [0, 0]},
        {"kind": "gymnasium", "id": "Taxi-v4"},
        {"kind": "pursuit", "size": 3, "predators": 2, "capture": "supported"},
    ],
)
def test_exports_read_back_to_the_same_values(tmp_path, keys, ending):
    task = qrl.environment(**keys)
    qrl.export(task, tmp_path / f"model.{ending}")
    again = qrl.environment(kind="table", path=tmp_path / f"model.{ending}")
    same = again.find(task.state_names, "")
    assert qrl.solve(again).values[same] == pytest.approx(qrl.solve(task).values)
    assert again.start[same] == pytest.approx(task.start)
    assert (again.graph.goal[same] == task.graph.goal).all()
    assert again.graph.intended.sum() == task.graph.intended.sum()


def test_a_model_stored_in_format_1_opens_whole():
    """The corridor `S..G`, which pays 1 for entering G."""
    task = qrl.environment(kind="table", path=Path(__file__).parents[1] / "data" / "format_1.npz", discount=0.9)
    assert qrl.solve(task).start_value == pytest.approx(0.81)
    assert (task.first_name(task.graph.goal), task.layout.width, task.action_names[1]) == ("(3,0)", 4, "right")


@pytest.fixture
def arrays(tmp_path):
    def read(layout=None, **stored):
        np.savez(tmp_path / "m.npz", **stored)
        return qrl.environment(kind="table", path=tmp_path / "m.npz", discount=0.9, layout=layout)

    return read


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(st.integers(0, 1000))
def test_both_array_layouts_give_the_models_values(arrays, seed):
    task = random_model(seed, states=5)
    rows, (probability, reward) = task.outcomes(), np.zeros((2, 5, 3, 5))
    probability[rows[:3]], reward[rows[:3]] = rows.probability, rows.reward
    quantecon = arrays(Q=probability, R=(probability * reward).sum(axis=2))
    toolbox = arrays(P=probability.swapaxes(0, 1), R=reward.swapaxes(0, 1))
    for read in (quantecon, toolbox):
        assert qrl.solve(read).values == pytest.approx(qrl.solve(task).values)


def test_quantecons_example_with_its_illegal_action_and_ambiguous_shape(arrays):
    stored = {"R": [[5, 10], [-1, -np.inf]], "Q": [[(0.5, 0.5), (0, 1)], [(0, 1), (0.5, 0.5)]]}
    with pytest.raises(qrl.InputError, match="ambiguous; set layout"):
        arrays(**stored)
    task = arrays("state_action_next", **stored).with_discount(0.95)
    assert qrl.solve(task).values == pytest.approx([-8.57142857, -20])


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"P": np.ones((1, 2, 2)), "R": np.zeros(2)}, "state 0, action 0: .* sum to 2"),
        ({"P": np.array([{}]), "R": np.zeros(2)}, "plain numeric arrays"),
        ({"x": np.zeros(2)}, "but found x"),
        ({"qrl_format": 99}, "needs a newer qrl"),
    ],
)
def test_bad_arrays_are_refused(arrays, stored, message):
    with pytest.raises(qrl.InputError, match=message):
        arrays(**stored)


@pytest.mark.parametrize(
    ("name", "value"), [("riverswim", 1530.963998), ("machine_replacement", -5.338297), ("simple", -12.775844)]
)
def test_craams_tables(samples, name, value):
    task = qrl.environment(kind="table", path=samples / "tables" / f"{name}_mdp.csv", discount=0.9, start=0)
    assert qrl.solve(task).start_value == pytest.approx(value, abs=1e-6)


def test_a_real_file_of_several_models_is_refused(samples):
    with pytest.raises(qrl.InputError, match="several models"):
        qrl.environment(kind="table", path=samples / "tables" / "mdpsjl_riverswim.csv")
