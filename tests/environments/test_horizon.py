import numpy as np
import pytest

import qrl
from qrl.planning.value_iteration import bellman_backup


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "rooms", "room_size": 3, "slip": 0.2, "goal_reward": 20},
        {"kind": "pursuit", "size": 3, "predators": 2, "capture": "supported", "discount": 0.9},
    ],
)
@pytest.mark.parametrize("horizon", [1, 6])
def test_each_layer_holds_the_values_of_so_many_backups(keys, horizon):
    plain, timed = qrl.environment(**keys), qrl.environment(**keys, horizon=horizon)
    optimum, values = qrl.solve(timed), np.zeros(plain.states)
    assert (optimum.method, optimum.iterations) == ("backward_induction", horizon)
    for layer in optimum.values.reshape(horizon, -1)[::-1]:
        values = bellman_backup(plain, values)
        assert layer == pytest.approx(values)
    assert qrl.solve(timed, "policy_iteration").values == pytest.approx(optimum.values)


def test_frozen_lake_within_its_own_step_limit():
    lake = qrl.environment(kind="gymnasium", id="FrozenLake-v1", discount=1, horizon=100)
    assert qrl.solve(lake).start_value == pytest.approx(0.74419, abs=1e-5)


@pytest.mark.parametrize("method", ["q_learning", "qualitative"])
def test_the_best_action_depends_on_the_time_left(write, method):
    """A tree pays 1 if it is cut, and a grown one 5 for each step that it is left standing."""
    rows = (
        "young,cut,young,1,1\nyoung,wait,grown,1,0\ngrown,cut,young,1,2\ngrown,wait,grown,0.5,5\ngrown,wait,young,0.5,5"
    )
    path = write("t.csv", f"state,action,next_state,probability,reward\n{rows}")
    task = qrl.environment(kind="table", path=path, start="young", discount=1, horizon=3)
    actions = qrl.solve(task).policy[task.find(["young", "young at step 2"], "")]
    assert [task.action_names[action] for action in actions] == ["wait", "cut"]
    summary = qrl.learn(task, method=method, steps=3000, seeds=3).summary.iloc[0]
    assert (summary.solved, summary.mean_steps, summary.bad_entries) == (3, 3, 0)


def test_running_out_of_time_is_no_danger_and_the_doors_stay_doors():
    task = qrl.environment(kind="rooms", room_size=3, horizon=5)
    assert qrl.learn(task, method="sarsa", steps=500, seeds=1).summary.loc[0, "bad_entries"] == 0
    assert qrl.modify(task).subgoal.sum() == 7 * 5


def test_a_horizon_past_the_limit_of_size_is_refused():
    with pytest.raises(qrl.InputError, match="the limit is"):
        qrl.environment(kind="rooms", horizon=10**9)
