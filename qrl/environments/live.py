"""A Gymnasium environment that is only stepped, through all its wrappers."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from qrl.errors import InputError
from qrl.spaces import Bins, Space

DEFAULT_EPISODE_LIMIT = 1000  # steps, for a simulator that sets none


@dataclass(frozen=True)
class LiveTask:
    """All that is known of a live task before any step."""

    states: Space
    actions: Space
    bins: Bins | None
    discount: float
    target: float | None  # the mean return that solves it
    episodes: int  # that score a policy
    episode_limit: int


class LiveSimulator:
    def __init__(self, environment: Any, task: LiveTask) -> None:
        self.environment, self.task, self._left = environment, task, 0

    def reset(self, seed: int | None = None) -> tuple[Any, Any]:
        """The observation, and the mask of legal actions if the simulator gives one."""
        if seed is not None:
            seed_global_generators(seed)
        observation, info = self.environment.reset(seed=seed)
        self._left = self.task.episode_limit
        return deepcopy(observation), info.get("action_mask")

    def step(self, action: int) -> tuple[Any, Any, float, bool, bool]:
        """As `reset`, and then the reward, `terminated` and `truncated`."""
        observation, reward, terminated, truncated, info = self.environment.step(action)
        self._left -= 1
        if not np.isfinite(reward := float(reward)):
            raise InputError(f"the simulator paid a reward of {reward}")
        # A copy, as some simulators change their one array in place.
        return deepcopy(observation), info.get("action_mask"), reward, bool(terminated), truncated or not self._left


def seed_global_generators(seed: int) -> None:
    """Some environments draw from those, and not from their own."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


@contextmanager
def keeping_global_generators() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
