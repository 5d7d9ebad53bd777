"""Runs policies in the simulator that their model was estimated from."""

from qrl.environments.base import Environment
from qrl.learning.runner import Run
from qrl.study.problem import Problem


def run_simulator(simulator: Environment, problem: Problem, runs: list[Run] | None) -> list[float]:
    """The final policy of each run, or with no runs the optimal one."""
    if runs is None:
        return simulator.real_returns(problem.model, [problem.model.graph.evenly(problem.optimum.best)])
    return simulator.real_returns(problem.model, [finished.policy for finished in runs if finished.policy is not None])
