"""Finds the optimum, and the yardstick for scores."""

from pathlib import Path

from qrl.environments.gym import real_returns
from qrl.planning.value_iteration import value_iteration
from qrl.stages.script import Order, run
from qrl.study.results import Solution, Task
from qrl.study.scoring import Yardstick
from qrl.study.store import save


def solve_environment(order: Order, output: Path) -> None:
    optimum = value_iteration(Task(order).mdp)
    real = real_returns(optimum.mdp, [optimum.best])[0] if optimum.mdp.source.get("bins") else None
    save(
        output,
        Solution(optimum.values, optimum.remainder, optimum.horizon, optimum.attaining, Yardstick.of(optimum), real),
    )


if __name__ == "__main__":
    run(solve_environment)
