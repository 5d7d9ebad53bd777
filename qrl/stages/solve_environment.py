"""Finds the optimum, and the yardstick for scores."""

from pathlib import Path

from qrl.environments.registry import parse_environment
from qrl.planning.value_iteration import value_iteration
from qrl.stages.script import Order, run
from qrl.study.results import Solution, Task
from qrl.study.scoring import Yardstick
from qrl.study.store import save


def solve_environment(order: Order, output: Path) -> None:
    optimum = value_iteration(Task(order).mdp)
    real = None
    if "simulator" in order:
        (real,) = parse_environment(order["simulator"]).real_returns(optimum.mdp, [optimum.best])
    save(
        output,
        Solution(optimum.values, optimum.remainder, optimum.horizon, optimum.attaining, Yardstick.of(optimum), real),
    )


if __name__ == "__main__":
    run(solve_environment)
