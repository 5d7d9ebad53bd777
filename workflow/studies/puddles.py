"""A noisy walk to the top right corner of a square, past a puddle that costs more the deeper one steps into it."""

import gymnasium
import numpy as np

MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])


class Puddles(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1, (2,), np.float64)
    action_space = gymnasium.spaces.Discrete(4)

    def __init__(self, puddles=((0.5, 0.5, 0.25),)):
        self.puddles = np.array(puddles)  # x, y and radius

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = self.np_random.uniform(0, 0.3, 2)
        return self.at, {}

    def step(self, action):
        self.at = np.clip(self.at + 0.05 * MOVES[action] + self.np_random.normal(0, 0.01, 2), 0, 1)
        depth = np.maximum(self.puddles[:, 2] - np.linalg.norm(self.at - self.puddles[:, :2], axis=1), 0).sum()
        return self.at, -1 - 50 * depth, bool(self.at.sum() > 1.85), False, {}


gymnasium.register("Puddles-v0", Puddles, max_episode_steps=200)
