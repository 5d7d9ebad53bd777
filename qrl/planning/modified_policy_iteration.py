"""Modified policy iteration (Puterman and Shin, 1978), the default solver.

Each round is one Bellman backup over all actions, and then a few cheap ones over the actions that won:

    π, V <- greedy(V), T V;   V <- (T_π)^k V

It stops by value iteration's rule, and has the same error bound. Tasks that end are swept in place
(Gauss-Seidel), outward from the goal and upward from a low start, so that one sweep carries good news
across the whole task. Tasks that never end converge in their differences long before their level, so
they are swept from a copy and bounded after MacQueen, 1966.
"""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.planning.backups import arrange, outward_order
from qrl.planning.optimum import Optimum
from qrl.planning.policy_iteration import policy_iteration
from qrl.planning.sweeps import PRECISION, Sweeper
from qrl.planning.value_iteration import concluded, effective_horizon, has_error_bound, lost_for_ever

_MAX_ROUNDS = 750


class Sweeps(NamedTuple):
    values: Floats
    bound: float  # on their error; inf if they have not settled
    rounds: int


def modified_policy_iteration(mdp: MDP, tolerance: float = 0.0) -> Optimum:
    """Finds values within `tolerance` of the optimum, or as near as rounding allows."""
    graph = mdp.graph
    if not has_error_bound(mdp):
        return policy_iteration(mdp)
    if mdp.discount == 1 or graph.ends.any() or (graph.successor == REDRAW).any():
        found = sweep_in_order(mdp, outward_order(graph), low_values(mdp), tolerance, _MAX_ROUNDS)
    else:
        found = _sweep_differences(mdp, tolerance)
    return concluded(mdp, found.values, found.bound, "modified_policy_iteration", found.rounds)


def low_values(mdp: MDP) -> Floats:
    low = min(mdp.reward_bounds[0], 0.0) / max(1 - mdp.discount, 0.1 / mdp.states)
    return np.where(mdp.graph.terminal, 0.0, low + lost_for_ever(mdp))


def sweep_in_order(mdp: MDP, order: Ints, guess: Floats, tolerance: float, rounds: int) -> Sweeps:
    """Sweeps in place, for at most so many rounds."""
    sweeper = Sweeper(arrange(mdp, order, solve_loops=True))
    values = guess[order]
    if mdp.graph.unrolled is not mdp.graph:
        values = np.append(values, mdp.start_value(guess))
    horizon, bound, done = effective_horizon(mdp), np.inf, 0
    while done < rounds:
        done += 1
        change, unsettled = sweeper.improve(values, values, tolerance / horizon(values))
        if unsettled == len(values):
            bound = change * horizon(values)
            break
        sweeper.follow(values, values, unsettled)
    result = np.empty(mdp.states)
    result[order] = values[: mdp.states]
    return Sweeps(result, bound, done)


def _sweep_differences(mdp: MDP, tolerance: float) -> Sweeps:
    sweeper = Sweeper(arrange(mdp, np.arange(mdp.states), solve_loops=False))
    later = mdp.discount / (1 - mdp.discount)
    values, improved = np.zeros(mdp.states), np.empty(mdp.states)
    # The rounding of a pair's sum grows with its outcomes, of which a log has thousands.
    precision = PRECISION * max(np.diff(mdp.graph.first_outcome).max() ** 0.5 / 4, 1)
    for done in range(1, _MAX_ROUNDS + 1):
        sweeper.improve(values, improved)
        change = improved - values
        low, high = change.min(), change.max()
        values = improved + later * (high + low) / 2
        if later * (high - low) / 2 <= tolerance or high - low <= precision * np.abs(values).max():
            return Sweeps(values, later * (high - low) / 2, done)
        sweeper.follow(values, improved)
    return Sweeps(values, np.inf, _MAX_ROUNDS)
