"""Runs policies in the simulator that their model was estimated from."""

from qrl.environments.gym import Gymnasium
from qrl.runs.run import Run
from qrl.study.problem import TableProblem


def run_simulator(simulator: Gymnasium, problem: TableProblem, runs: list[Run] | None) -> list[float]:
    """Returns the mean return of each run's final policy, or with no runs of the optimal one."""
    if runs is None:
        return simulator.real_returns(problem.model, [problem.model.graph.evenly(problem.optimum.best)])
    return simulator.real_returns(problem.model, [finished.policy for finished in runs if finished.policy is not None])
