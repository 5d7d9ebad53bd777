import csv
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import qrl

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
        (HEADER + "yard,go,a,1,0\nyrad,hop,b,1,5\n", {"start": "yard"}, "line 3.*nothing leads.*did you mean 'yard'"),
        (HEADER.strip() + ",weight\na,go,b,1,0,3\n", {}, "unknown column 'weight'.*list it under ignore"),
        (HEADER.strip() + ",done,end\na,go,b,1,0,1,0\n", {}, "terminal appears twice, as 'done' and 'end'"),
        (HEADER.strip() + ",start\na,go,b,1,0,1\na,hop,b,1,0,2\n", {}, "line 2.*two start weights"),
        (HEADER.strip() + ",redraw\na,go,b,1,0,1\n", {}, "a redraw cannot name"),
        ("b,go,end,1,4\n" + CLEAN, {}, "line 1: this row stands above the header"),
        (CLEAN, {"ignore": ["weight"]}, "ignore: t.csv has no column 'weight'"),
        (HEADER + "a,go,b,1,1e200\n", {}, "beyond the limit"),
        ("mdp\n0 0 1 1\n", {}, "CSV in UTF-8.*npz"),
        (bytes(range(256)), {}, "CSV in UTF-8.*npz"),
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


@pytest.mark.parametrize("column", ["done", "is_done", "End", "absorbing", "terminated"])
def test_other_names_for_the_terminal_column(read, column):
    assert (
        qrl.solve(read(f"{HEADER.strip()},{column}\na,go,b,1,-2,True\nb,go,b,1,7,True\n", start="a")).start_value == -2
    )


def test_notes_row_numbers_and_empty_or_ignored_columns_change_nothing(read):
    text = f",{HEADER.strip()},Notes,spare,colour\n0,a,go,b,1,3,see above,,red\n"
    assert qrl.solve(read(text, ignore=["colour"])).start_value == 3


def test_a_discount_above_the_header_is_the_default(read):
    assert [read("Discount: 0,5\n" + CLEAN, **keys).discount for keys in ({}, {"discount": 0.9})] == [0.5, 0.9]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("garedn", "garden"),
        ("gardn", "garden"),
        ("old mill", "old_mill"),
        ("07", "7"),
        ("\uff47ate", "gate"),
    ],
)
def test_a_misspelt_successor_is_refused_unless_marked_terminal(read, written, meant):
    with pytest.raises(qrl.InputError, match=f"line 2.*'{written}' has no rows; did you mean '{meant}'"):
        read(f"{HEADER}hut,go,{written},1,-1\n{meant},go,exit,1,-1\n")
    assert read(f"{HEADER.strip()},terminal\nhut,go,{written},1,-1,1\n{meant},go,exit,1,-1,\n").states == 4
    assert read(f"{HEADER}hut,go,{written},1,-1\n{meant},go,exit,1,-1\n", goal=written).states == 4


@pytest.mark.parametrize(
    "names", [("room12", "room13"), ("room_a", "room_b"), ("StateA", "StateB"), ("1", "-1"), ("ab", "ac")]
)
def test_names_that_differ_in_a_number_or_a_label_are_no_near_miss(read, names):
    assert read(HEADER + "{},go,{},1,-1\n".format(*names)).states == 2


def test_a_free_self_loop_is_an_ending(read):
    task = read(HEADER + "a,go,won,0.5,1\na,go,lost,0.5,-1\na,wait,a,1,0\nwon,stay,won,1,0\nlost,stay,lost,1,0\n")
    marks = task.graph.starts, task.graph.goal, qrl.modify(task).bad
    assert [np.flatnonzero(marked).tolist() for marked in marks] == [[0], [1], [2]]


def test_episodes_that_simply_run_out_have_no_goal_and_no_danger(read):
    rows = [f"day{t} {s},{a},day{t + 1} {a},1,{s - a}\n" for t in range(3) for s in (0, 1) for a in (0, 1)]
    task = read(HEADER + "".join(rows))
    assert not task.graph.goal.any()
    assert qrl.learn(task, steps=100, seeds=1).summary.loc[0, "bad_entries"] == 0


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


def test_a_control_character_survives_in_graphml(read, tmp_path):
    qrl.export(read(HEADER + "a\x01b,g\x02o,a\\u0001b,1,0\n", goal="a\\u0001b"), tmp_path / "out.graphml")
    assert list(nx.read_graphml(tmp_path / "out.graphml")) == ["a\\u0001b", "a\\u005cu0001b"]


def test_an_exported_model_keeps_its_discount_unless_the_config_sets_one(read, tmp_path):
    qrl.export(read(CLEAN, discount=0.5), tmp_path / "out.npz")
    for keys, discount in (({}, 0.5), ({"discount": 0.99}, 0.99)):
        assert qrl.environment(kind="table", path=tmp_path / "out.npz", **keys).discount == discount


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


@pytest.mark.parametrize(
    ("name", "value"), [("riverswim", 1530.963998), ("machine_replacement", -5.338297), ("simple", -12.775844)]
)
def test_craams_tables(samples, name, value):
    task = qrl.environment(kind="table", path=samples / "tables" / f"{name}_mdp.csv", discount=0.9, start=0)
    assert qrl.solve(task).start_value == pytest.approx(value, abs=1e-6)


def test_a_real_file_of_several_models_is_refused(samples):
    with pytest.raises(qrl.InputError, match="several models"):
        qrl.environment(kind="table", path=samples / "tables" / "mdpsjl_riverswim.csv")
