"""Finds the optimum, and the scale of the scores."""

from qrl.environments.base import Environment
from qrl.mdp import MDP
from qrl.planning.solve import solve
from qrl.settings import Solver
from qrl.study.problem import Solution


def solve_environment(
    model: MDP, discount: float | None, solver: Solver | None, simulator: Environment | None
) -> Solution:
    optimum = solve(model.with_discount(discount), solver)
    real = None if simulator is None else simulator.real_returns(model, [model.graph.evenly(optimum.best)])[0]
    return Solution.of(optimum, real)
