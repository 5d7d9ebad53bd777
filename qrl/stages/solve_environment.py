"""Finds the optimum, and the scale of the scores."""

from qrl.abstraction.solving import solve
from qrl.core.mdp import MDP
from qrl.core.settings import Solver
from qrl.study.problem import Solution


def solve_environment(model: MDP, discount: float | None, solver: Solver | None) -> Solution:
    return Solution.of(solve(model.with_discount(discount), solver))
