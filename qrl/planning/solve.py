"""Choosing the solver."""

from qrl.core.mdp import MDP
from qrl.core.settings import Solver
from qrl.planning.average_reward import average_reward, can_be_swept
from qrl.planning.backward_induction import backward_induction
from qrl.planning.modified_policy_iteration import modified_policy_iteration
from qrl.planning.optimum import Optimum
from qrl.planning.policy_iteration import policy_iteration
from qrl.planning.value_iteration import has_error_bound, value_iteration


def solve(mdp: MDP, solver: Solver | None = None, tolerance: float = 0.0) -> Optimum:
    """By default it takes the fastest."""
    if mdp.criterion == "average":
        return average_reward(mdp, solver, tolerance)
    if solver == "value_iteration":
        return value_iteration(mdp, tolerance)
    if solver == "policy_iteration":
        return policy_iteration(mdp)
    if solver is None and mdp.horizon is not None:
        return backward_induction(mdp)
    return modified_policy_iteration(mdp, tolerance)


def needs_policy_iteration(mdp: MDP, solver: Solver | None) -> bool:
    """Returns whether that is certain beforehand."""
    can_sweep = can_be_swept(mdp.graph) if mdp.criterion == "average" else bool(mdp.horizon) or has_error_bound(mdp)
    return solver == "policy_iteration" or not can_sweep
