"""Checks that a table is true to the Gymnasium simulator that it stands for."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from qrl.core.errors import InputError
from qrl.environments.live import GENERATORS, layers, mask_reader, seed_global_generators
from qrl.environments.live_checks import is_harmless

Chances = dict[Hashable, float]
Seen = dict[tuple[int, int], Counter[Hashable]]  # the outcomes of each state and action

_TABLE_STEPS = 6000
_TWIN_STEPS = 1200
_FALSE_ALARM = 1e-9  # for each count
_MOST_PLACED_STEPS = 1_000_000


def unwrapped(simulator: Any, name: str) -> Any:
    """Returns the simulator inside its wrappers, none of which may change the task."""
    *wrappers, simulator = layers(simulator)
    for wrapper in wrappers:
        if not is_harmless(wrapper):
            raise InputError(
                f"id: {name} is wrapped in {type(wrapper).__name__}, which a table of the inner environment would "
                "leave out. Set live: true"
            )
    return simulator


def require_no_masks(simulator: Any, name: str) -> None:
    """A table offers every action everywhere. Taxi's mask only marks the actions that do nothing."""
    offers_masks = mask_reader(simulator)(simulator.reset(seed=0)[1]) is not None
    if offers_masks and not any(kind.__name__ == "TaxiEnv" for kind in type(simulator).__mro__):
        raise InputError(f"id: {name} masks its actions, which a table of it would leave out. Set live: true")


def actions_of(simulator: Any) -> range:
    from gymnasium.spaces import Discrete

    if not isinstance(space := simulator.action_space, Discrete):
        raise InputError(f"id: a table needs Discrete actions, not {space!s:.80}. Set live: true")
    return range(space.start, space.start + space.n)


def require_true_table(simulator: Any, name: str, start: Chances | None) -> None:
    """Walks at random, and compares what happens, and how often, with the table `P`.

    A class that overrides an inherited `step` has probably changed something, so it must show every outcome.
    """
    from gymnasium import Env

    steps: Seen = defaultdict(Counter)
    state, _ = simulator.reset(seed=0)
    starts, has_place = {int(state)}, True
    for action in np.random.default_rng(0).choice(actions_of(simulator), _TABLE_STEPS).tolist():
        after, reward, terminated, truncated, _ = simulator.step(action)
        steps[int(state), action][_outcome(after, reward, terminated)] += 1
        has_place &= np.array_equal(getattr(simulator, "s", np.nan), after)
        state = simulator.reset()[0] if terminated or truncated else after
        starts.add(int(state))

    owners = [owner for owner in (simulator, *type(simulator).__mro__) if owner is not Env and "step" in vars(owner)]
    pairs = _reachable_pairs(simulator, starts | {state for state in start or {} if start and start[state]})
    is_whole = not owners[1:] or _show_every_outcome(simulator, pairs, steps, has_place)
    for (state, action), seen in steps.items():
        if not _fits(seen, _listed(simulator, state, action)):
            raise InputError(f"id: {name} does not do what its table lists, on action {action} in state {state}")
    if not is_whole:
        raise InputError(
            f"id: {name} overrides step, and not every outcome of the table P that it inherits could be checked. "
            "Put the change into P, or set live: true"
        )
    if start is not None and not _fits(Counter(int(simulator.reset()[0]) for _ in range(_TABLE_STEPS // 10)), start):
        raise InputError(f"id: {name} does not start where its initial_state_distrib says")


def _listed(simulator: Any, state: int, action: int) -> Chances:
    listed: Chances = defaultdict(float)
    for probability, *outcome in simulator.P[state][action]:
        if probability > 0:
            listed[_outcome(*outcome)] += probability
    return listed


def _reachable_pairs(simulator: Any, starts: set[Any]) -> Iterator[tuple[int, int]]:
    found, pending = set(starts), list(starts)
    for state in pending:
        for action in actions_of(simulator):
            yield state, action
            onward = {int(after) for chance, after, _, ends in simulator.P[state][action] if chance > 0 and not ends}
            pending += onward - found
            found |= onward


def _show_every_outcome(simulator: Any, pairs: Iterator[tuple[int, int]], steps: Seen, has_place: bool) -> bool:
    """Returns whether all were seen. If `s` holds its state, as in Gymnasium's tasks, it is put where needed."""
    left = _MOST_PLACED_STEPS * has_place
    for state, action in pairs:
        listed, seen = _listed(simulator, state, action).keys(), steps[state, action]
        while seen.keys() < listed and left:
            simulator.reset()
            simulator.s, left = state, left - 1
            seen[_outcome(*simulator.step(action)[:3])] += 1
        if seen.keys() != listed:
            return False
    return True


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
            own = {name: part for name, part in vars(simulator).items() if isinstance(part, GENERATORS)}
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
    """Returns whether no count lies absurdly far in a tail of its binomial distribution."""
    counts = np.array([seen[outcome] for outcome in chances])
    chance = np.array(list(chances.values())) / sum(chances.values())
    tails = np.minimum(bdtr(counts, seen.total(), chance), bdtrc(counts - 1, seen.total(), chance))
    return seen.keys() <= chances.keys() and bool((tails > _FALSE_ALARM).all())
