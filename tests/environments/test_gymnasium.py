import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import qrl
from qrl.environments.gym import real_returns
from qrl.planning.backups import action_values


def gym(name, **keys):
    return qrl.environment(kind="gymnasium", id=name, **keys)


@pytest.mark.parametrize(
    ("name", "discounted", "undiscounted"),
    [
        ("FrozenLake-v1", 0.54202593, 0.82352941),
        ("FrozenLake8x8-v1", 0.41464036, 1),
        ("CliffWalking-v1", -12.2478977, -13),
        ("CliffWalkingSlippery-v1", -46.35267218, -64.70917591),
        ("Taxi-v4", 6.32746431, 7.93),
    ],
)
def test_optimal_values(name, discounted, undiscounted):
    assert qrl.solve(gym(name)).start_value == pytest.approx(discounted, abs=1e-7)
    assert qrl.solve(gym(name, discount=1)).start_value == pytest.approx(undiscounted, abs=1e-7)


def test_frozen_lake_within_its_step_limit():
    lake, values = gym("FrozenLake-v1", discount=1), np.zeros(16)
    for _ in range(100):
        values = lake.graph.best_value(action_values(lake, values))
    assert values[0] == pytest.approx(0.74419, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("Taxi-v3", {}, "v4"),
        ("Taxi-v4", {"options": {"fickle_passenger": True}}, "leaves out fickle_passenger"),
        ("Taxi-v4", {"options": {"rainy": True}}, "options: .*rainy"),
        ("Blackjack-v1", {}, "no transition table"),
        ("CartPole-v1", {"bins": 3}, "bounds: give a finite"),
        ("MountainCar-v0", {"bins": [3, 3, 3]}, "bins: the observation has 2 dimensions"),
        ("Pendulum-v1", {"bins": 3}, "must be discrete"),
        ("Acrobot-v1", {"bins": 2}, "can be set"),
    ],
)
def test_what_has_no_true_table_is_refused(name, keys, message):
    with pytest.raises(qrl.InputError, match=message):
        gym(name, **keys)


def test_impossible_outcomes_are_no_edges():
    lake = gym("FrozenLake-v1", options={"success_rate": 1.0})
    assert len(lake.reward) == lake.graph.pairs


def test_a_random_lake_is_fixed_by_the_layout_seed():
    holes = [gym("FrozenLake-v1", options={"map_name": None}, layout_seed=s).graph.terminal for s in (1, 1, 2)]
    assert (holes[0] == holes[1]).all()
    assert (holes[0] != holes[2]).any()


def test_mountain_car_is_solved_in_the_real_simulator():
    task = gym("MountainCar-v0", bins=60)
    assert real_returns(task, [qrl.solve(task).best])[0] >= -110
    assert qrl.learn(task, steps=300_000, seeds=1).summary.loc[0, "real_return"] >= -110


def test_cart_pole_has_no_goal_and_balances():
    task = gym("CartPole-v1", bins=[1, 1, 12, 12], bounds=[[-2.4, 2.4], [-2, 2], [-0.21, 0.21], [-2, 2]])
    assert not task.graph.goal.any()
    assert real_returns(task, [qrl.solve(task).best])[0] > 150


@pytest.mark.parametrize(
    "keys", [{"kind": "rooms", "slip": 0.2}, {"kind": "hanoi"}, {"kind": "pursuit", "size": 3, "predators": 2}]
)
def test_any_task_is_a_gymnasium_environment_with_the_same_value(keys):
    task = qrl.environment(**keys, discount=0.9)
    simulator, optimum = qrl.to_gymnasium(task), qrl.solve(task)
    check_env(simulator, skip_render_check=True)
    returns = np.zeros(300)
    for episode in range(len(returns)):
        state, ended, weight = simulator.reset(seed=episode)[0], False, 1.0
        while not ended:
            state, reward, ended, _, _ = simulator.step(optimum.policy[state])
            returns[episode], weight = returns[episode] + weight * reward, 0.9 * weight
    assert returns.mean() == pytest.approx(optimum.start_value, abs=4 * returns.std() / 300**0.5 + 1e-9)
