"""A Gymnasium environment that is only stepped, through all its wrappers."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from qrl.core.errors import InputError
from qrl.core.spaces import ActionSpace, Bins, Space

DEFAULT_EPISODE_LIMIT = 1000  # steps, for a simulator that sets none
MAX_BUDGET = 10**8  # steps: hours of a fast simulator
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


@dataclass(frozen=True)
class LiveTask:
    """All that is known of a live task before any step."""

    states: Space
    actions: ActionSpace
    bins: Bins | None
    discount: float
    target: float | None  # the mean return that solves it
    episodes: int  # that score a policy
    episode_limit: int
    is_threshold: bool  # whether the target is the environment's own, and not the user's
    no_target: str  # why there is none
    variable_names: list[str]
    action_names: list[str]


class LiveSimulator:
    def __init__(self, environment: Any, task: LiveTask) -> None:
        self.environment, self.task, self._left = environment, task, 0
        self._mask = mask_reader(environment)

    def reset(self, seed: int | None = None) -> tuple[Any, Any]:
        """Returns the observation, and the mask of legal actions if the simulator gives one."""
        observation, info = self.environment.reset() if seed is None else seeded_reset(self.environment, seed)
        self._left = self.task.episode_limit
        return deepcopy(observation), self._mask(info)

    def step(self, action: Any) -> tuple[Any, Any, float, bool, bool]:
        """Returns what `reset` does, and then the reward, `terminated` and `truncated`."""
        observation, reward, terminated, truncated, info = self.environment.step(action)
        self._left -= 1
        if not np.isfinite(reward := float(reward)):
            raise InputError(f"the simulator paid a reward of {reward}")
        # A copy, as some simulators change their one array in place.
        mask = None if terminated else self._mask(info)
        return deepcopy(observation), mask, reward, bool(terminated), truncated or not self._left


def require_live_budget(steps: int | None) -> None:
    if (steps or 0) > MAX_BUDGET:
        raise InputError(f"steps: on a live task the limit is {MAX_BUDGET:,}")


def mask_reader(environment: Any) -> Callable[[dict[str, Any]], Any]:
    """Returns a function from `info` to the actions that it and any method `action_masks` allow, or None for all."""
    method = environment.get_wrapper_attr("action_masks") if environment.has_wrapper_attr("action_masks") else None

    def read(info: dict[str, Any]) -> Any:
        given = [info.get("action_mask"), method() if callable(method) else None]
        masks = [np.hstack(own) if isinstance(own, tuple) else np.array(own) for own in given if own is not None]
        return np.logical_and(*masks) if masks[1:] else next(iter(masks), None)

    return read


def with_reset_options(environment: Any, options: dict[str, Any]) -> Any:
    """Makes every reset pass them, of whichever layer."""

    def reset(own: Callable[..., Any], *, seed: int | None = None, **given: Any) -> Any:
        return own(seed=seed, options=given.get("options") or deepcopy(options))

    for layer in layers(environment) if options else []:
        layer.reset = partial(reset, layer.reset)
    return environment


def layers(environment: Any) -> list[Any]:
    """Returns its wrappers from the outside in, and last the environment itself."""
    return [environment] if environment is environment.unwrapped else [environment, *layers(environment.env)]


def seeded_reset(environment: Any, seed: int) -> Any:
    """Also seeds the generators that `reset` often misses: the global ones, and any in the environment's attributes."""
    seed_global_generators(seed)
    own = (part for layer in layers(environment) for part in vars(layer).values() if isinstance(part, GENERATORS))
    for number, generator in enumerate(own, 1):
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)([seed, number]).state
        else:
            generator.seed(int(np.random.SeedSequence([seed, number]).generate_state(1)[0]))
    return environment.reset(seed=seed)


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
