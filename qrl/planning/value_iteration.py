"""Value iteration with a guaranteed error.

If a sweep changes no value by more than d, every value is within d × H of the optimum, where the
horizon H is 1 / (1 - discount). At discount 1, if each step that goes on costs at least c and an
ending pays at most g, a policy worth v lasts at most H = 1 + (g - v) / c steps.

Tasks that end are swept in place (Gauss-Seidel), outward from the goal and upward from a low start,
so that one sweep carries good news across the whole task. Tasks that never end converge in their
differences long before their level, so they are swept from a copy and bounded after MacQueen.
Each full sweep is followed by cheap ones over the actions that won it. Where sweeps give no bound
or converge too slowly, policy iteration takes over.
"""

from collections.abc import Callable

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.graph import REDRAW
from qrl.mdp import MDP
from qrl.planning.backups import arrange, outward_order
from qrl.planning.endless import surely_finishing
from qrl.planning.optimum import Optimum
from qrl.planning.policy_iteration import policy_iteration
from qrl.planning.sweeps import Sweeper

_MAX_ROUNDS = 600
_LONGEST_HORIZON = 1e7  # beyond it, ties within rounding could lose much, and policy iteration checks them
_PRECISION = 1e-14  # a spread below this share of the values is rounding


def value_iteration(mdp: MDP, tolerance: float = 0.0) -> Optimum:
    """Values within `tolerance` of the optimum, or as near as rounding allows."""
    graph = mdp.graph
    if mdp.discount == 1 and (mdp.reward[~graph.ends] >= 0).any():
        return policy_iteration(mdp)
    if mdp.discount == 1 or graph.ends.any() or (graph.successor == REDRAW).any():
        values, bound = sweep_in_order(mdp, outward_order(graph), low_values(mdp), tolerance, _MAX_ROUNDS)
    else:
        values, bound = _sweep_differences(mdp, tolerance)
    steps = _horizon(mdp)(values)
    if np.isinf(bound) or steps > _LONGEST_HORIZON:
        return policy_iteration(mdp, guess=values)
    return Optimum(mdp, values, bound, steps)


def low_values(mdp: MDP) -> Floats:
    graph = mdp.graph
    values = np.full(mdp.states, min(mdp.reward_bounds[0], 0.0) / max(1 - mdp.discount, 0.1 / mdp.states))
    if mdp.discount == 1:
        values[~graph.any_pair(surely_finishing(graph, np.zeros(graph.pairs, bool)))] = -np.inf
    return np.where(graph.terminal, 0.0, values)


def sweep_in_order(mdp: MDP, order: Ints, guess: Floats, tolerance: float, rounds: int) -> tuple[Floats, float]:
    """The values after at most so many rounds, and their error bound, which is inf if they have not settled."""
    sweeper = Sweeper(arrange(mdp, order, solve_loops=True))
    values = guess[order]
    if mdp.graph.unrolled is not mdp.graph:
        values = np.append(values, mdp.start_value(guess))
    horizon, bound = _horizon(mdp), np.inf
    for _ in range(rounds):
        change, unsettled = sweeper.improve(values, values, tolerance / horizon(values))
        if unsettled == len(values):
            bound = change * horizon(values)
            break
        sweeper.follow(values, values, unsettled)
    result = np.empty(mdp.states)
    result[order] = values[: mdp.states]
    return result, bound


def _horizon(mdp: MDP) -> Callable[[Floats], float]:
    """H, for a policy with the given values."""
    if mdp.discount < 1:
        return lambda _: 1 / (1 - mdp.discount)
    cost, prize = -mdp.reward[~mdp.graph.ends].max(initial=-np.inf), mdp.reward[mdp.graph.ends].max(initial=0)
    return lambda values: 1 + (prize - values[np.isfinite(values)].min(initial=0)) / cost


def _sweep_differences(mdp: MDP, tolerance: float) -> tuple[Floats, float]:
    sweeper = Sweeper(arrange(mdp, np.arange(mdp.states), solve_loops=False))
    later = mdp.discount / (1 - mdp.discount)
    values, improved = np.zeros(mdp.states), np.empty(mdp.states)
    for _ in range(_MAX_ROUNDS):
        sweeper.improve(values, improved)
        change = improved - values
        low, high = change.min(), change.max()
        values = improved + later * (high + low) / 2
        if later * (high - low) / 2 <= tolerance or high - low <= _PRECISION * np.abs(values).max():
            return values, later * (high - low) / 2
        sweeper.follow(values, improved)
    return values, np.inf
