import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import qrl
from qrl.planning.backups import action_values


def real_returns(task, policies):
    return task.settings.real_returns(task, policies)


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
        ("Blackjack-v1", {"live": False}, "no transition table"),
        ("CartPole-v1", {"bins": 3}, "bounds: give a finite"),
        ("MountainCar-v0", {"bins": [3, 3, 3]}, "bins: the observation has 2 dimensions"),
        ("Pendulum-v1", {"bins": 3}, "needs Discrete actions"),
        ("Acrobot-v1", {"bins": 2}, "can be set"),
    ],
)
def test_what_has_no_true_table_is_refused(name, keys, message):
    with pytest.raises(qrl.InputError, match=message):
        gym(name, **keys)


WALK = """
import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.spaces import Discrete

class Walk(gymnasium.Env):
    observation_space, action_space = Discrete(3, start=1), Discrete(2, start=1)
    P = {s: {1: [(1, s, -1, False)], 2: [(0.5, s, -1, False), (0.5, s + 1, -1, s == 2)]} for s in (1, 2)}
    P[3] = {a: [(1, 3, 0, True)] for a in (1, 2)}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.s = 1
        return self.s, {}

    def step(self, action):
        self.s += action == 2 and self.np_random.random() < 0.5
        return self.s, -1, self.s == 3, False, {}

class Tiring(CartPoleEnv):
    def reset(self, **keys):
        self.age = 0
        return super().reset(**keys)

    def step(self, action):
        self.age += 1
        observation, reward, fell, *rest = super().step(action)
        return observation, reward, fell or self.age == 400, *rest

gymnasium.register("Mine-v0", lambda: Walk())
"""
POLE = {"bins": 2, "bounds": [[-2.4, 2.4], [-2, 2], [-0.21, 0.21], [-2, 2]]}


@pytest.fixture
def mine(write):
    return lambda text, **keys: gym("my_env:Mine-v0", folder=write("my_env.py", text).parent, **keys)


def test_the_users_module_with_spaces_that_start_at_one(mine):
    task = mine(WALK, discount=1)
    assert (task.state_names, task.action_names, qrl.solve(task).start_value) == (["1", "2", "3"], ["1", "2"], -4)
    assert not task.estimated


def test_a_start_distribution_that_is_only_counted_is_an_estimate(mine):
    assert "counted" in mine(WALK.replace("self.s = 1", "self.s = int(self.np_random.integers(1, 3))")).estimated


@pytest.mark.parametrize(
    ("old", "new", "keys", "message"),
    [
        (": Walk()", ": gymnasium.wrappers.TransformReward(Walk(), abs)", {}, "wrapped in TransformReward"),
        (": Walk()", ": gymnasium.wrappers.StickyAction(Walk(), 0.5)", {}, "wrapped in StickyAction"),
        (": Walk()", ": gymnasium.wrappers.NormalizeObservation(CartPoleEnv())", POLE, "wrapped in NormalizeObs"),
        ("random() < 0.5", "random() < 0.7", {}, "does not do what its table lists"),
        ("    P[3] =", "    initial_state_distrib = [0.5, 0.5, 0]\n    P[3] =", {}, "does not start where"),
        ("(0.5, s, -1", "(0.4, s, -1", {}, r"P\[1\]\[2\] is no probability distribution"),
        (": Walk()", ": Tiring()", POLE, "hidden state"),
        ("self.s = 1", "self.s = 1 / 0", {}, "my_env.py, line 13: ZeroDivisionError"),
    ],
)
def test_a_table_that_would_not_be_true_to_the_simulator_is_refused(mine, old, new, keys, message):
    with pytest.raises(qrl.InputError, match=message):
        mine(WALK.replace(old, new), **keys)


def test_falling_is_a_danger_and_no_goal_whatever_it_pays():
    task = gym("CartPole-v1", options={"sutton_barto_reward": True}, **POLE)
    assert not task.graph.goal.any()
    assert qrl.learn(task, method="sarsa", steps=2000, seeds=1).summary.loc[0, "bad_entries"] > 0


def test_a_wrong_action_or_task_gets_a_clear_error():
    simulator = qrl.to_gymnasium(qrl.environment(kind="hanoi"))
    simulator.reset()
    with pytest.raises(qrl.InputError, match="from 0 to 5, not 99"):
        simulator.step(99)
    with pytest.raises(qrl.InputError, match=r"should come from qrl\.environment"):
        qrl.learn(simulator)


def test_impossible_outcomes_are_no_edges():
    lake = gym("FrozenLake-v1", options={"success_rate": 1.0})
    assert len(lake.reward) == lake.graph.pairs


def test_a_random_lake_is_fixed_by_the_layout_seed():
    holes = [gym("FrozenLake-v1", options={"map_name": None}, layout_seed=s).graph.terminal for s in (1, 1, 2)]
    assert (holes[0] == holes[1]).all()
    assert (holes[0] != holes[2]).any()


def test_mountain_car_is_solved_in_the_real_simulator():
    task = gym("MountainCar-v0", bins=60)
    assert real_returns(task, [task.graph.evenly(qrl.solve(task).best)])[0] >= -110
    assert qrl.learn(task, steps=300_000, seeds=1).summary.loc[0, "real_return"] >= -110


def test_cart_pole_has_no_goal_and_balances():
    task = gym("CartPole-v1", bins=[1, 1, 12, 12], bounds=[[-2.4, 2.4], [-2, 2], [-0.21, 0.21], [-2, 2]])
    assert not task.graph.goal.any()
    assert real_returns(task, [task.graph.evenly(qrl.solve(task).best)])[0] > 150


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
