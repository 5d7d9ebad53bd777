import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import qrl
from benchmarks.simulators import Heating


def stepped(agent, env, steps):
    seen, _ = env.reset(seed=0)
    for _ in range(steps):
        after, reward, ended, cut, _ = env.step(action := agent.act(seen))
        agent.observe(seen, action, reward, after, ended, cut)
        seen = env.reset()[0] if ended or cut else after
    return agent


class Lock(gymnasium.Env):
    """Six right choices in a row pay 1. Beside its place, in any unit, it shows bits that are mere noise."""

    action_space, code = spaces.Discrete(2), (1, 0, 0, 1, 1, 0)

    def __init__(self, unit, noise):
        self.unit, self.noise = unit, noise
        self.observation_space = spaces.Box(0, 10, (2 + noise,), type(unit))

    def seen(self):
        place = self.unit * np.array([1 + self.time, self.is_right])
        return np.append(place, self.np_random.integers(2, size=self.noise))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.is_right = 0, True
        return self.seen(), {}

    def step(self, action):
        self.is_right &= action == self.code[self.time]
        self.time += 1
        return self.seen(), float(self.is_right and self.time == 6), self.time == 6, False, {}


@pytest.mark.parametrize(("unit", "noise"), [(1, 0), (1 / 7, 0), (1.0, 12)])
def test_neither_the_type_nor_noise_keeps_it_from_a_lock(tmp_path, unit, noise):
    env = Lock(unit, noise)
    stepped(qrl.agent(env.observation_space, env.action_space), env, 800).save(tmp_path / "agent.npz")
    agent = qrl.load_agent(tmp_path / "agent.npz")
    assert qrl.assess(qrl.environment(kind="gymnasium", env=env, episodes=10), agent).value == 1
    assert agent.agent.kept.tolist() == [True, True] + [False] * noise


def test_it_heats_a_room_better_than_a_switch():
    task = qrl.environment(kind="gymnasium", id="Heating-v0", episodes=20)
    env = gymnasium.wrappers.TimeLimit(Heating(), 48)
    agent = stepped(qrl.agent(env.observation_space, env.action_space), env, 600)
    assert qrl.assess(task, agent).value > qrl.assess(task, lambda seen: [float(seen["warmth"][0] < 21)]).value + 2
