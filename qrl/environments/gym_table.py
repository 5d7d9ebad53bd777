"""The model of a Gymnasium environment that publishes its transition table, `P`."""

from typing import Any

import numpy as np

from qrl.arrays import Floats
from qrl.errors import InputError
from qrl.mdp import MDP, Layout, Outcomes

_TRIAL_STEPS = 2000
_RESETS = 10_000
_GRID_ACTIONS = {
    "FrozenLakeEnv": {"left": (-1, 0), "down": (0, 1), "right": (1, 0), "up": (0, -1)},
    "CliffWalkingEnv": {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)},
}


def read_model(simulator: Any, name: str) -> MDP:
    if not hasattr(simulator, "P"):
        raise InputError(f"id: {name} has no transition table. If its observation is continuous, give bins")
    if getattr(simulator, "fickle_passenger", False):
        raise InputError("options: Taxi's table leaves out fickle_passenger, so its optimum would be wrong")
    _compare_with_simulator(simulator, name)
    table, states = simulator.P, len(simulator.P)
    listed = np.array(
        [
            (state, action, after, probability, reward, ends)
            for state in range(states)
            if not _is_absorbing(state, table[state])
            for action in range(len(table[state]))
            for probability, after, reward, ends in table[state][action]
        ],
        float,
    ).T
    state, action, successor = listed[:3].astype(np.int32)
    rows = Outcomes(state, action, successor, listed[3], listed[4], listed[5] > 0)
    goal = simulator.desc.ravel() == b"G" if type(simulator).__name__ == "FrozenLakeEnv" else None
    return MDP.from_outcomes(rows, _start(simulator, states), goal, **_labels(simulator, states))


def _is_absorbing(state: int, actions: dict[int, list[tuple[Any, ...]]]) -> bool:
    return all(tuple(outcome[1:]) == (state, 0, True) for outcomes in actions.values() for outcome in outcomes)


def _start(simulator: Any, states: int) -> Floats:
    if hasattr(simulator, "initial_state_distrib"):
        return np.asarray(simulator.initial_state_distrib, float)
    return np.bincount([simulator.reset()[0] for _ in range(_RESETS)], minlength=states).astype(float)


def _compare_with_simulator(simulator: Any, name: str) -> None:
    rng = np.random.default_rng(0)
    state, _ = simulator.reset(seed=0)
    for action in rng.integers(simulator.action_space.n, size=_TRIAL_STEPS).tolist():
        after, reward, ends, *_ = simulator.step(action)
        if (after, reward, ends) not in [tuple(outcome[1:]) for outcome in simulator.P[state][action]]:
            raise InputError(f"id: {name} did what its table does not list, on action {action} in state {state}")
        state = simulator.reset()[0] if ends else after


def _labels(simulator: Any, states: int) -> dict[str, Any]:
    kind = type(simulator).__name__
    labels: dict[str, Any] = {"names": [str(state) for state in range(states)]}
    if kind in _GRID_ACTIONS:
        height, width = simulator.desc.shape if kind == "FrozenLakeEnv" else simulator.shape
        cells = np.indices((height, width), float).reshape(2, -1).T[:, ::-1]
        arrows = np.array(list(_GRID_ACTIONS[kind].values()), float)
        return labels | {
            "action_names": list(_GRID_ACTIONS[kind]),
            "layout": Layout(cells, int(width), int(height), arrows),
        }
    if kind == "TaxiEnv":
        return labels | {"action_names": ["south", "north", "east", "west", "pickup", "dropoff"]}
    return labels | {"action_names": [str(action) for action in range(simulator.action_space.n)]}
