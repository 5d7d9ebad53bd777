"""Logs as people record them."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import qrl

# From 0, "on" costs 2 and leads to 1, where it pays 12 and ends. At discount 0.5 that is worth 4.
STEPS = pd.DataFrame(
    [
        (0, 1, -2, 1, 0, 0),
        (1, 1, 12, 2, 1, 0),
        (0, 0, -1, 0, 0, 0),
        (0, 1, -2, 1, 0, 1),
        (0, 1, -2, 1, 0, 0),
        (1, 1, 12, 2, 1, 0),
    ],
    columns=["observations", "actions", "rewards", "next_observations", "terminals", "timeouts"],
)
IMPLIED = STEPS.drop(columns="next_observations")


def log(source, **settings):
    given = {"data" if isinstance(source, dict | pd.DataFrame) else "path": source}
    return qrl.environment(kind="log", **given, **{"discount": 0.5} | settings)


def value(source, **settings):
    return qrl.solve(log(source, **settings)).start_value


def arrays(frame):
    return {name: frame[name].to_numpy() for name in frame}


SAVERS = {
    "log.csv": lambda frame, path: frame.to_csv(path, index=False),
    "windows.csv": lambda frame, path: frame.astype({"rewards": float}).to_csv(
        path, index=False, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "savetxt.csv": lambda frame, path: np.savetxt(path, frame, delimiter=",", header=",".join(frame)),
    "log.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "log.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "windows.jsonl": lambda frame, path: path.write_text(
        frame.to_json(orient="records", lines=True) + "\n", "utf-8-sig", newline="\r\n"
    ),
    "log.parquet": lambda frame, path: frame.to_parquet(path),
    "log.npz": lambda frame, path: np.savez(path, **arrays(frame)),
    "columns.npz": lambda frame, path: np.savez(path, **arrays_of_columns(frame)),
}


def arrays_of_columns(frame):
    return {name: own[:, None].astype(np.float32) for name, own in arrays(frame).items()}


@pytest.mark.parametrize("frame", [STEPS, IMPLIED], ids=["next state", "next row"])
@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_model(tmp_path, name, frame):
    SAVERS[name](frame, tmp_path / name)
    task = log(tmp_path / name)
    assert (qrl.solve(task).start_value, task.tries.tolist()) == (pytest.approx(4), [1, 3, 2])


def test_arrays_in_python_with_a_state_of_several_numbers():
    wide = arrays(STEPS) | {name: np.column_stack([STEPS[name], 7 - STEPS[name]]) for name in STEPS if "obs" in name}
    task = log(wide)
    assert ([*task.variables], task.state_names[0], value(wide)) == (["observations_0", "observations_1"], "(0,7)", 4)
    assert qrl.assess(task, lambda state: int(state.observations_1 > 0)).value == pytest.approx(4)


def test_each_episode_may_have_one_more_observation_than_steps():
    given = {"observations": [0, 1, 2, 0, 0, 1, 0, 1, 2], "actions": STEPS.actions, "rewards": STEPS.rewards}
    assert value(given | {"terminations": STEPS.terminals, "truncations": STEPS.timeouts}) == pytest.approx(4)


@pytest.mark.parametrize("state", [lambda place: [place, 0.5], lambda place: {"place": place, "gear": "low"}])
def test_a_cell_may_hold_a_list_or_a_dict(write, state):
    rows = [row | {"observations": state(row["observations"]), "info": {"a": 1}} for row in IMPLIED.to_dict("records")]
    path = write("log.jsonl", "\n".join(map(json.dumps, rows)))
    assert len(log(path, ignore=["info"]).variables) == 2 and value(path, ignore=["info"]) == pytest.approx(4)
    assert value(pd.DataFrame(rows), ignore=["info"]) == pytest.approx(4)
    with pytest.raises(qrl.InputError, match=r"unknown column 'info\.a'"):
        log(path)


@pytest.mark.parametrize(
    "text",
    [
        "episode,state,action,reward,done\n1,a,on,-2,0\n1,b,on,12,1\n1,z,,,\n",
        "episode,state,action,reward,done\n1,a,on,-2,0\n1,b,on,12,0\n1,z,,,1\n",
        "state,action,reward\na,on,-2\nb,on,12\nz,,\na,on,-2\nb,on,12\nz,,\n",
        "episode,state,action,reward\n1,a,on,-2\n2,a,on,-2\n1,b,on,12\n2,b,on,12\n",
        "step,state,action,reward\n0,a,on,-2\n1,b,on,12\n0,a,on,-2\n",
        "episode,step,state,action,reward,done\n1,1,b,on,12,1\n1,0,a,on,-2,0\n",
    ],
)
def test_the_next_row_never_crosses_the_end_of_an_episode(write, text):
    assert value(write("log.csv", text)) == pytest.approx(4)


def test_a_missing_row_is_no_step(write):
    rows = ["1,0,a,on,-2,0", "1,1,b,on,-2,0", "1,2,c,on,32,1", "2,0,a,on,-2,0", "2,2,c,on,32,1"]
    assert value(write("log.csv", "episode,step,state,action,reward,done\n" + "\n".join(rows))) == pytest.approx(5)


def test_parallel_environments_are_told_apart():
    one = [("a", "on", -2, "b", 0), ("b", "on", 12, "z", 1), ("c", "on", -6, "b", 0), ("b", "on", 12, "z", 1)] * 2
    frame = pd.DataFrame(
        [(env, *step) for step in one for env in range(3)], columns=["env", "s", "a", "r", "sp", "done"]
    )
    for given in (frame, frame.drop(columns="sp"), frame.assign(episode=frame.index // 6)):
        assert value(given, columns={"stream": "env"}) == pytest.approx((4 + 0) / 2)
    with pytest.raises(qrl.InputError, match=r"write columns: \{stream: 'env'\}"):
        log(frame)
    with pytest.raises(qrl.InputError, match="goes on from the one 3 rows above"):
        log(frame, ignore=["env"])


def readings(rows=2000):
    """Acting pays where the level is above 0.5, and costs below."""
    rng = np.random.default_rng(0)
    level, acts = rng.random(rows), rng.random(rows) < 0.5
    columns = {"level": level, "site": rng.choice(["north", "south"], rows), "action": np.where(acts, "act", "wait")}
    return pd.DataFrame(columns | {"reward": acts * np.sign(level - 0.5), "terminal": 1})


def test_bins_are_equally_filled_or_as_given():
    state = {"columns": {"state": ["level", "site"]}}
    task = log(readings(), bins=4, **state)
    assert task.logged.edges["level"] == pytest.approx([0.25, 0.5, 0.75], abs=0.03) and task.texts["site"][0] == "north"
    given = log(readings(), bins={"level": [0.5]}, **state)
    assert "(over 0.5,north)" in given.state_names
    assert qrl.solve(given).start_value == pytest.approx((readings().level > 0.5).mean())


@pytest.mark.parametrize("rows", [2000, 30_000])
def test_bins_are_the_same_from_a_frame_and_from_a_file_with_decimal_commas(tmp_path, rows):
    frame, keys = readings(rows).drop(columns="site"), {"columns": {"state": "level"}, "bins": 5}
    frame.to_csv(tmp_path / "log.csv", index=False, sep=";", decimal=",")
    own, read = log(frame, **keys), log(tmp_path / "log.csv", **keys)
    assert (own.state_names, own.tries.tolist()) == (read.state_names, read.tries.tolist())


@pytest.mark.parametrize(("common", "edges"), [(0, [0]), (9, [8])])
def test_a_value_that_fills_most_rows_gets_a_bin_to_itself(common, edges):
    frame = pd.DataFrame({"state": [*range(10), *[common] * 90], "action": "a", "reward": 1, "terminal": 1})
    assert log(frame, bins=3).logged.edges == {"state": edges}


RESETS = "state,action,reward,done\n" + "a,on,-1,0\nb,on,5,1\nz,on,0,0\n" * 8


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        (readings(), {"columns": {"state": ["level", "site"]}}, r"'level' has 2,000 values .* bins: \{level: 10\}"),
        (readings().round(4), {"columns": {"state": "level"}, "ignore": ["site"]}, r"bins: \{level: 10\}"),
        (readings(), {"columns": {"state": "site", "action": "level"}, "ignore": ["action"]}, "Round it"),
        (readings(), {"columns": {"state": ["level", "site"]}, "bins": {"levle": 3}}, "did you mean 'level'"),
        (
            readings(),
            {"columns": {"state": ["level", "site"]}, "bins": {"level": 3, "site": 2}},
            "site of state is not",
        ),
        (readings(), {"columns": {"state": "site"}, "ignore": ["level"], "bins": 3}, "bins: has no effect"),
        (readings().replace("south", "North"), {"columns": {"state": ["site"]}, "ignore": ["level"]}, "alike"),
        (STEPS, {"bins": {"observations": [2, 1]}}, "should rise"),
        (STEPS.assign(propensity=0), {}, "above 0 and at most 1"),
        (STEPS.rename(columns={"next_observations": "destination"}), {}, r"\{next_state: 'destination'\}"),
        (IMPLIED.assign(id=1), {}, r"\{episode: 'id'\}"),
        (IMPLIED.assign(episode=1, step=[0, 1, 0, 1, 0, 1]), {}, "has this step already"),
        (IMPLIED.assign(actions=[1, None, 0, 1, 1, 1]), {}, "action is empty"),
        (pd.read_csv(io.StringIO(RESETS)), {}, "a vector environment's resets"),
        (arrays(STEPS) | {"infos": np.zeros(4)}, {}, "6 entries and infos 4"),
        (arrays(STEPS) | {"observations": np.zeros((6, 12, 12))}, {}, "the limit is 128"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_the_remedy(source, settings, message):
    with pytest.raises(qrl.InputError, match=message):
        log(source, **settings)


@pytest.mark.parametrize("name", ["log.jsonl", "log.parquet", "log.npz"])
def test_a_damaged_or_oversize_file_is_named(monkeypatch, write, name):
    with pytest.raises(qrl.InputError, match=name):
        log(path := write(name, "state,action\n"))
    SAVERS[name](STEPS, path)
    monkeypatch.setattr("qrl.core.mdp.MAX_OUTCOMES", 5)
    with pytest.raises(qrl.InputError, match=f"{name}: .* the limit is 5"):
        log(path)


def test_arrays_are_never_unpickled(tmp_path):
    np.savez(tmp_path / "log.npz", **arrays(STEPS), infos=np.array([{}] * 6))
    with pytest.raises(qrl.InputError, match="plain arrays"):
        log(tmp_path / "log.npz")
    assert value(tmp_path / "log.npz", ignore=["infos"]) == pytest.approx(4)
