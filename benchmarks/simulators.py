"""Simulators as people write them. The last three were written before the learner's design, and not used for it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class Simple(gymnasium.Env[Any, Any]):
    def begin(self) -> None:
        raise NotImplementedError

    def seen(self) -> Any:
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.begin()
        return self.seen(), {}


class Heating(Simple):
    """A room over a day of 48 half hours. Heat costs three times as much from 16 to 20, and discomfort its square."""

    observation_space = spaces.Dict(
        warmth=spaces.Box(5, 35, (1,), np.float64), hour=spaces.Box(0, 24, (1,), np.float64)
    )
    action_space = spaces.Box(0, 1, (1,), np.float64)

    def begin(self) -> None:
        self.warmth, self.hour = self.np_random.uniform(18, 22), 0.0

    def seen(self) -> Any:
        return {"warmth": np.array([self.warmth]), "hour": np.array([self.hour])}

    def step(self, action: Any) -> Step:
        outside, price = 5 + 4 * np.sin(np.pi * (self.hour - 9) / 12), 1.5 if 16 <= self.hour < 20 else 0.5
        change = (outside - self.warmth) / 20 + 1.6 * action[0] + 0.1 * self.np_random.normal()
        self.warmth, self.hour = min(max(self.warmth + change, 5), 35), (self.hour + 0.5) % 24
        return self.seen(), -price * action[0] - (self.warmth - 21) ** 2 / 2, False, False, {}


class LostSales(Simple):
    """Zipkin's (2008) inventory with lead time 2 and penalty 4. Over 100 periods from empty, the optimum costs 469."""

    observation_space, action_space = spaces.MultiDiscrete([41, 11]), spaces.Discrete(11)

    def begin(self) -> None:
        self.on_hand = self.in_transit = 0

    def seen(self) -> Any:
        return np.array([self.on_hand, self.in_transit])

    def step(self, action: Any) -> Step:
        left = self.on_hand - self.np_random.poisson(5)
        self.on_hand, self.in_transit = min(max(left, 0) + self.in_transit, 40), int(action)
        return self.seen(), -float(max(left, -4 * left)), False, False, {}


class Fishery(Simple):
    """A stock that grows logistically with noise. The action is the share that is caught, and the catch pays."""

    observation_space, action_space = spaces.Box(0, 2, (1,), np.float64), spaces.Box(0, 1, (1,), np.float64)

    def begin(self) -> None:
        self.stock = self.np_random.uniform(0.2, 0.9)

    def seen(self) -> Any:
        return np.array([self.stock])

    def step(self, action: Any) -> Step:
        catch = self.stock * action[0]
        left = self.stock - catch
        self.stock = min((left + 0.6 * left * (1 - left)) * self.np_random.lognormal(0, 0.05), 2)
        return self.seen(), catch, self.stock < 0.02, False, {}


class Puck(Simple):
    """A puck with friction is pushed in two directions toward a mark that moves between episodes."""

    observation_space, action_space = (
        spaces.Box(-np.inf, np.inf, (3, 2), np.float64),
        spaces.Box(-1, 1, (2,), np.float64),
    )

    def begin(self) -> None:
        self.place, self.mark = self.np_random.uniform(-1, 1, (2, 2))
        self.speed = np.zeros(2)

    def seen(self) -> Any:
        return np.array([self.place, self.speed, self.mark])

    def step(self, action: Any) -> Step:
        self.speed = 0.8 * self.speed + 0.05 * np.asarray(action)
        self.place = np.clip(self.place + self.speed, -2, 2)
        return self.seen(), -float(np.linalg.norm(self.place - self.mark)), False, False, {}


class Fleet(Simple):
    """Three machines wear at random, and earn less as they do. Any of them may be serviced, at a cost."""

    observation_space, action_space = spaces.MultiDiscrete([8] * 3), spaces.MultiBinary(3)

    def begin(self) -> None:
        self.wear = self.np_random.integers(4, size=3)

    def seen(self) -> Any:
        return self.wear.copy()

    def step(self, action: Any) -> Step:
        reward = float(np.where(action, -1, 1 - self.wear / 7).sum())
        self.wear = np.where(action, 0, np.minimum(self.wear + (self.np_random.random(3) < 0.3), 7))
        return self.seen(), reward, False, False, {}


for simulator, limit in {Heating: 48, LostSales: 100, Fishery: 50, Puck: 40, Fleet: 50}.items():
    gymnasium.register(f"{simulator.__name__}-v0", simulator, max_episode_steps=limit)
