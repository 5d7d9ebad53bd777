"""Checks that a table is true to the Gymnasium simulator that it stands for."""

import copy
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from qrl.environments.live import seed_global_generators
from qrl.errors import InputError

Chances = dict[Hashable, float]

_TABLE_STEPS = 6000
_TWIN_STEPS = 1200
_FALSE_ALARM = 1e-9  # for each count
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_HARMLESS_WRAPPERS = (
    *("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"),
    *("HumanRendering", "RenderCollection", "RecordVideo"),
)


def unwrapped(simulator: Any, name: str) -> Any:
    """The simulator inside its wrappers, none of which may change the task."""
    while simulator is not simulator.unwrapped:
        wrapper = type(simulator)
        if not (wrapper.__module__.startswith("gymnasium.") and wrapper.__name__ in _HARMLESS_WRAPPERS):
            raise InputError(
                f"id: {name} is wrapped in {wrapper.__name__}, which a table of the inner environment would leave out."
                " Set live: true"
            )
        simulator = simulator.env
    if not hasattr(simulator.action_space, "n"):
        raise InputError(f"id: the actions must be discrete, not {simulator.action_space}")
    return simulator


def actions_of(simulator: Any) -> range:
    space = simulator.action_space
    return range(int(space.start), int(space.start + space.n))


def require_true_table(simulator: Any, name: str, start: Chances | None) -> None:
    """Walks at random, and compares what happens, and how often, with the table `P`."""
    steps: dict[tuple[int, int], Counter[Hashable]] = defaultdict(Counter)
    state, _ = simulator.reset(seed=0)
    for action in np.random.default_rng(0).choice(actions_of(simulator), _TABLE_STEPS).tolist():
        after, reward, terminated, truncated, _ = simulator.step(action)
        steps[int(state), action][_outcome(after, reward, terminated)] += 1
        state = simulator.reset()[0] if terminated or truncated else after

    for (state, action), seen in steps.items():
        listed: Chances = defaultdict(float)
        for probability, *outcome in simulator.P[state][action]:
            listed[_outcome(*outcome)] += probability
        if not _fits(seen, listed):
            raise InputError(f"id: {name} does not do what its table lists, on action {action} in state {state}")
    if start is not None and not _fits(Counter(int(simulator.reset()[0]) for _ in range(_TABLE_STEPS // 10)), start):
        raise InputError(f"id: {name} does not start where its initial_state_distrib says")


def require_no_hidden_state(simulator: Any, twin: Any) -> None:
    """A twin that is given only the simulator's `state` and its random numbers must make each of its steps.

    First the simulator runs freely. Then it is put back at a start before each step, so that its episode
    lasts long enough for a step counter to show.
    """
    rng = np.random.default_rng(0)
    twin.reset(seed=1)
    for held_back in (False, True):
        observation, _ = simulator.reset(seed=0)
        for seed, action in enumerate(rng.choice(actions_of(simulator), _TWIN_STEPS).tolist()):
            inner = np.asarray(getattr(simulator, "state", None))
            if inner.shape != np.shape(observation) or not np.allclose(inner, observation, atol=1e-5):
                raise InputError(
                    "bins: they need a simulator whose `state` attribute is its observation and can be set"
                )
            twin.reset()
            if held_back:
                simulator.state = twin.state
            twin.state = copy.deepcopy(simulator.state)
            own = {name: part for name, part in vars(simulator).items() if isinstance(part, _GENERATORS)}
            vars(twin).update(copy.deepcopy(own))
            theirs, ours = (_seeded(each.step, action, seed) for each in (twin, simulator))
            if not all(map(np.allclose, ours[:3], theirs[:3])):
                raise InputError(
                    "bins: the simulator has hidden state, such as a step counter, so no table of its observations "
                    "can be true to it. Put that in the observation"
                )
            observation = simulator.reset()[0] if ours[2] or ours[3] else ours[0]


def _seeded(step: Callable[[int], Any], action: int, seed: int) -> Any:
    seed_global_generators(seed)
    return step(action)


def _outcome(after: int, reward: float, terminated: bool) -> Hashable:
    return int(after), float(np.float32(reward)), bool(terminated)


def _fits(seen: Counter[Hashable], chances: Chances) -> bool:
    """Whether no count lies absurdly far in a tail of its binomial distribution."""
    counts = np.array([seen[outcome] for outcome in chances])
    chance = np.array(list(chances.values())) / sum(chances.values())
    tails = np.minimum(bdtr(counts, seen.total(), chance), bdtrc(counts - 1, seen.total(), chance))
    return seen.keys() <= chances.keys() and bool((tails > _FALSE_ALARM).all())
