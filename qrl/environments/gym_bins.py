"""A table estimated from a continuous simulator, and policies for that table run in the simulator."""

from itertools import product
from typing import Any

import numpy as np

from qrl.core.arrays import Bools, Floats
from qrl.core.mdp import MDP, Layout, Outcomes, refuse_oversize
from qrl.core.policy import TabularPolicy
from qrl.core.spaces import Bins
from qrl.environments.gym_checks import actions_of
from qrl.environments.gym_names import Names

REAL_EPISODES = 100
_RESETS = 2000
_REAL_EPISODE_LIMIT = 10_000  # steps, for a simulator that sets none


def estimate_model(simulator: Any, bins: Bins, samples: int, seed: int, names: Names) -> MDP:
    """Steps the simulator from points spread over each cell. One last state stands for every termination."""
    actions, cells = actions_of(simulator), bins.cells
    refuse_oversize(cells, cells * samples * len(actions))
    simulator.reset(seed=seed)
    start = np.bincount(bins.cell_of(np.array([simulator.reset()[0] for _ in range(_RESETS)])), minlength=cells + 1)

    corners = np.indices(tuple(bins.counts)).reshape(len(bins.counts), -1).T
    rng = np.random.default_rng(seed)
    strata = rng.permuted(np.broadcast_to(np.arange(samples)[:, None], (cells, samples, len(bins.low))), axis=1)
    within = (strata + rng.random(strata.shape)) / samples  # a Latin hypercube in each cell
    shares = ((corners[:, None] + within) / bins.counts).reshape(-1, len(bins.low))
    points = bins.low + shares * np.subtract(bins.high, bins.low)
    after, reward, ends = _step_from(simulator, points, actions)

    rows = Outcomes(
        state=np.arange(cells).repeat(samples * len(actions)),
        action=np.tile(np.arange(len(actions)), len(points)),
        successor=np.where(ends, cells, bins.cell_of(after)),
        probability=np.ones(len(reward)),
        reward=reward,
    )
    layout, axes = None, names.of_variables(simulator)
    if len(bins.counts) == 2:
        layout = Layout(np.vstack([corners, [(np.nan, np.nan)]]), int(bins.counts[0]), int(bins.counts[1]), axes=axes)
    return MDP.from_outcomes(
        rows,
        start.astype(float),
        action_names=names.of_actions(simulator),
        names=[f"({','.join(map(str, corner))})" for corner in corners.tolist()] + ["ended"],
        layout=layout,
        variables={name: np.append(own, np.nan) for name, own in zip(axes, bins.centres.T, strict=True)},
        estimated="The model is estimated from the simulator",
    )


def real_return(simulator: Any, bins: Bins, mdp: MDP, policy: Floats) -> float:
    """Returns a policy's mean undiscounted return in the simulator, from the same starts for every policy."""
    actions, total, table = actions_of(simulator), 0.0, TabularPolicy(mdp, policy)
    for episode in range(REAL_EPISODES):
        observation, _ = simulator.reset(seed=10**6 + episode)
        for time in range(mdp.horizon or _REAL_EPISODE_LIMIT):
            action = actions[table.choose(time * mdp.layer_size % mdp.states + bins.cell_of(observation))]
            observation, reward, terminated, truncated, _ = simulator.step(action)
            total += reward
            if terminated or truncated:
                break
    return total / REAL_EPISODES


def _step_from(simulator: Any, points: Floats, actions: range) -> tuple[Floats, Floats, Bools]:
    after = np.empty((len(points) * len(actions), points.shape[1]))
    reward, ends = np.empty(len(after)), np.empty(len(after), bool)
    for row, (point, action) in enumerate(product(points, actions)):
        simulator.state = point.copy()
        after[row], reward[row], ends[row], truncated, _ = simulator.step(action)
        if ends[row] or truncated:
            simulator.reset()  # some remember that they have ended
    return after, reward, ends
