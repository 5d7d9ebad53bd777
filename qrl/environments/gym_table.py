"""The model of a Gymnasium environment that publishes its transition table, `P`."""

from typing import Any

import numpy as np

from qrl.core.errors import InputError
from qrl.core.mdp import MDP, SUM_TOLERANCE, Layout, Outcomes, refuse_oversize
from qrl.environments.gym_checks import actions_of, require_no_masks, require_true_table
from qrl.environments.gym_names import Names

_RESETS = 10_000
_ARROWS = {"FrozenLakeEnv": [(-1, 0), (0, 1), (1, 0), (0, -1)], "CliffWalkingEnv": [(0, -1), (1, 0), (0, 1), (-1, 0)]}
_TAXI_STOPS = ["red", "green", "yellow", "blue"]


def has_table(simulator: Any) -> bool:
    return hasattr(simulator, "P") and hasattr(simulator.observation_space, "n")


def read_model(simulator: Any, name: str, names: Names) -> MDP:
    if not has_table(simulator):
        raise InputError(f"live: {name} has no transition table. Leave live out, or give bins to estimate one")
    if getattr(simulator, "fickle_passenger", False):
        raise InputError(
            "options: Taxi's table leaves out fickle_passenger, so its optimum would be wrong. Set live: true"
        )
    require_no_masks(simulator, name)
    space, actions = simulator.observation_space, actions_of(simulator)
    states = range(int(space.start), int(space.start + space.n))
    refuse_oversize(len(states), len(states) * len(actions))
    rows = _rows(simulator.P, states, actions, name)

    start, estimated = getattr(simulator, "initial_state_distrib", None), ""
    require_true_table(simulator, name, None if start is None else dict(zip(states, start, strict=True)))
    if start is None:
        start = np.bincount([simulator.reset()[0] - states.start for _ in range(_RESETS)], minlength=len(states))
        estimated = f"The start distribution is counted from {_RESETS:,} resets" if np.count_nonzero(start) > 1 else ""
    goal = simulator.desc.ravel() == b"G" if type(simulator).__name__ == "FrozenLakeEnv" else None
    labels = _labels(simulator, states, names)
    return MDP.from_outcomes(rows, np.asarray(start, float), goal, estimated=estimated, **labels)


def _rows(table: Any, states: range, actions: range, name: str) -> Outcomes:
    try:
        listed = [
            (state - states.start, action - actions.start, after - states.start, probability, reward, terminated)
            for state in states
            for action in actions
            for probability, after, reward, terminated in table[state][action]
        ]
        columns = np.array(listed, float).T
        state, action, successor = columns[:3].astype(np.int32)
    except (LookupError, TypeError, ValueError):
        shape = "a list of (probability, next_state, reward, terminated)"
        raise InputError(f"id: in {name}, P[state][action] should be {shape} for every state and action") from None
    pair = state.astype(np.int64) * len(actions) + action
    wrong = (np.abs(np.bincount(pair, columns[3])[pair] - 1) > SUM_TOLERANCE) | ~(columns[3] >= 0)
    if (wrong := wrong | (successor < 0) | (successor >= len(states))).any():
        where = f"P[{states[state[wrong.argmax()]]}][{actions[action[wrong.argmax()]]}]"
        raise InputError(f"id: in {name}, {where} is no probability distribution over its states")
    return Outcomes(state, action, successor, columns[3], columns[4], columns[5] > 0)


def _labels(simulator: Any, states: range, names: Names) -> dict[str, Any]:
    kind, layout, texts = type(simulator).__name__, None, {}
    variables = {"observation": np.array(states, float)}
    if kind in _ARROWS:
        height, width = simulator.desc.shape if kind == "FrozenLakeEnv" else simulator.shape
        cells = np.indices((height, width), float).reshape(2, -1).T[:, ::-1]
        layout = Layout(cells, int(width), int(height), np.array(_ARROWS[kind], float))
        variables = layout.variables
    elif kind == "TaxiEnv":
        decoded = np.array([[*simulator.decode(state)] for state in states], float).T.copy()
        variables = dict(zip(["row", "column", "passenger", "destination"], decoded, strict=True))
        texts = {"passenger": [*_TAXI_STOPS, "in the taxi"], "destination": _TAXI_STOPS}
    renamed = dict(zip(variables, names.of_variables(simulator, [*variables]), strict=True))
    return {
        "names": [*map(str, states)],
        "action_names": names.of_actions(simulator),
        "layout": layout,
        "landmarks": {
            name: {renamed["row"]: row, renamed["column"]: column}
            for name, (row, column) in zip(_TAXI_STOPS, simulator.locs if texts else [], strict=False)
        },
        "variables": {renamed[name]: own for name, own in variables.items()},
        "texts": {renamed[name]: own for name, own in texts.items()},
    }
