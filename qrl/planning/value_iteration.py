"""Value iteration, as the thesis and Valenti and Hageloh give it (Sutton and Barto, 2018, section 4.4).

    V(s) <- max_a Σ p(s', r | s, a) [r + discount × V(s')]

If a sweep changes no value by more than d, every value is within d × H of the optimum. The effective
horizon H is 1 / (1 - discount). At discount 1, if each step that goes on costs at least c and a
termination pays at most g, a policy worth v lasts at most H = 1 + (g - v) / c steps. Without such a bound,
or if the sweeps are too slow, policy iteration takes over, and the result says so.
"""

from collections.abc import Callable

import numpy as np

from qrl.core.arrays import Floats
from qrl.core.mdp import MDP
from qrl.planning.backups import action_values
from qrl.planning.end_components import surely_finishing
from qrl.planning.optimum import Optimum
from qrl.planning.policy_iteration import policy_iteration
from qrl.planning.sweeps import PRECISION

_MAX_SWEEPS = 100_000
_LONGEST_HORIZON = 1e7  # beyond it, ties within rounding could lose much, and policy iteration checks them


def bellman_backup(mdp: MDP, values: Floats) -> Floats:
    return mdp.graph.best_value(action_values(mdp, values))


def value_iteration(mdp: MDP, tolerance: float = 0.0) -> Optimum:
    """Finds values within `tolerance` of the optimum, or as near as rounding allows."""
    if not has_error_bound(mdp):
        return policy_iteration(mdp)
    values, horizon = lost_for_ever(mdp), effective_horizon(mdp)
    finite = np.isfinite(values)
    for sweeps in range(1, _MAX_SWEEPS + 1):
        values, before = bellman_backup(mdp, values), values
        change = np.abs(values[finite] - before[finite]).max(initial=0)
        if change * horizon(values) <= tolerance or change <= PRECISION * np.abs(values[finite]).max(initial=0):
            return concluded(mdp, values, change * horizon(values), "value_iteration", sweeps)
    return concluded(mdp, values, np.inf, "value_iteration", _MAX_SWEEPS)


def has_error_bound(mdp: MDP) -> bool:
    return mdp.discount < 1 or bool((mdp.reward[~mdp.graph.ends] < 0).all())


def effective_horizon(mdp: MDP) -> Callable[[Floats], float]:
    """H, for a policy with the given values."""
    if mdp.discount < 1:
        return lambda _: 1 / (1 - mdp.discount)
    cost, prize = -mdp.reward[~mdp.graph.ends].max(initial=-np.inf), mdp.reward[mdp.graph.ends].max(initial=0)
    return lambda values: 1 + (prize - values[np.isfinite(values)].min(initial=0)) / cost


def lost_for_ever(mdp: MDP) -> Floats:
    """Returns -inf where, at discount 1, no policy surely ends, and 0 elsewhere. Sweeps would never get there."""
    graph = mdp.graph
    if mdp.discount < 1:
        return np.zeros(mdp.states)
    return np.where(graph.any_pair(surely_finishing(graph, np.zeros(graph.pairs, bool))) | graph.terminal, 0, -np.inf)


def concluded(mdp: MDP, values: Floats, bound: float, method: str, iterations: int) -> Optimum:
    """Returns the result of sweeps, or that of policy iteration from there if they have not settled the matter."""
    horizon = effective_horizon(mdp)(values)
    if np.isinf(bound) or horizon > _LONGEST_HORIZON:
        return policy_iteration(mdp, guess=values)
    return Optimum(mdp, values, bound, horizon, method, iterations)
