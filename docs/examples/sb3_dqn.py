"""Stable-Baselines3's DQN as a learner that owns its loop. It needs `pip install stable-baselines3`."""

import torch
from stable_baselines3 import DQN


class Dqn:
    def __init__(self, task, rng, steps=100_000, **settings):
        torch.set_num_threads(1)
        self.steps, self.settings = steps, {"gamma": task.discount, "seed": int(rng.integers(2**31))} | settings

    def train(self, env):
        self.model = DQN("MlpPolicy", env, policy_kwargs={"net_arch": [256, 256]}, **self.settings)
        self.model.learn(self.steps)  # which also sets the pace at which it stops exploring

    def predict(self, observation):
        return self.model.predict(observation, deterministic=True)[0]
