import gymnasium
import numpy as np
import pandas as pd
import pytest

import qrl
from tests.workflow.driver import visible_text

TABLE = "state,action,next_state,probability,cost\na,go,b,1,2\nb,go,a,1,1\nb,stay,b,1,3\n"
COLUMNS = {"state": ["x", "mood"], "next_state": ["next_x", "next_mood"]}


@pytest.mark.parametrize(
    "variables",
    [
        "state,size,colour\nb,2.5,blue\na,1,red\n",
        "\ufeffState;size;colour\r\nb;2,5;blue\r\na;1;red\r\n;;\r\n",
        {"size": [1, 2.5], "colour": ["red", "blue"]},
        pd.DataFrame({"size": [2.5, 1], "colour": ["blue", "red"]}, index=["b", "a"]),
    ],
)
def test_a_table_takes_variables(write, variables):
    given = write("variables.csv", variables) if isinstance(variables, str) else variables
    task = qrl.environment(kind="table", path=write("task.csv", TABLE), variables=given)
    assert task.variables["size"].tolist() == [1, 2.5]
    assert [task.shown("colour", each) for each in task.variables["colour"]] == ["red", "blue"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,size\na,1\n", "no size for the state 'b'"),
        ("state,size\na,1\na,2\nb,1\n", "line 3"),
        ("state;size\na;1\nb;1.200,5\n", "among numbers"),
    ],
)
def test_variables_must_cover_each_state_once(write, text, message):
    with pytest.raises(qrl.InputError, match=message):
        qrl.environment(kind="table", path=write("task.csv", TABLE), variables=write("variables.csv", text))


@pytest.mark.parametrize("kind", ["table", "log"])
def test_a_state_in_several_columns(tmp_path, kind):
    rows = [(1, "sad", "rest", 2.0, "glad", 1), (2, "glad", "work", 1, "sad", 5)]
    data = pd.DataFrame(rows, columns=["x", "mood", "action", "next_x", "next_mood", "reward"])
    data = data.assign(probability=1) if kind == "table" else data
    task = qrl.environment(kind=kind, data=data, columns=COLUMNS, criterion="average")
    assert task.states == 2
    assert qrl.evaluate(task, lambda state: "rest" if state == (1, "sad") else "work") == pytest.approx([3, 3])
    assert "x 1, mood sad" in visible_text(qrl.report(task, path=tmp_path))
    assert pd.read_csv(tmp_path / kind / "states.csv")["mood_text"].tolist() == ["sad", "glad"]
    again = qrl.environment(kind="table", path=tmp_path / kind / "model.npz")
    assert again.texts == task.texts and again.variables["x"].tolist() == [1, 2]


def test_gymnasiums_own_tasks_have_their_names(tmp_path):
    assert "in the taxi" in qrl.environment(kind="gymnasium", id="Taxi-v4").texts["passenger"]
    car = qrl.environment(kind="gymnasium", id="MountainCar-v0", bins=6, samples=3, tree=False)
    assert [*car.variables] == ["position", "velocity"] and car.action_names[0] == "push left"
    qrl.report(car, path=tmp_path)
    states = pd.read_csv(tmp_path / "gymnasium" / "states.csv", index_col="state")
    assert states.loc["(4,1)", ["bin_0", "bin_1"]].tolist() == [4, 1]


class Thermometer(gymnasium.Env):
    observation_space = gymnasium.spaces.Dict(warm=gymnasium.spaces.Discrete(2), level=gymnasium.spaces.Box(0, 1, (1,)))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return {"warm": 1, "level": np.float32([0.5])}, {}

    def step(self, action):
        return self.reset()[0], float(action), True, False, {}


def test_a_dict_is_named_by_its_keys_and_actions_by_the_user():
    task = qrl.environment(kind="gymnasium", env=Thermometer, names={"actions": ["off", "on"]}, episodes=5)
    assert task.settings.live_task.variable_names == ["level", "warm"]
    assert qrl.assess(task, lambda seen: "on" if seen["warm"] else 0).value == 1
    with pytest.raises(qrl.InputError, match="should list 2"):
        qrl.environment(kind="gymnasium", env=Thermometer, names={"actions": ["off"]})
