"""`qualitative` on simulators that it is only told the spaces of, with one set of defaults.

    python -m benchmarks.live [seeds] [names…]

The tasks of bsuite need `pip install bsuite shimmy==2.0.0`, and LunarLander `pip install box2d`.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates

import benchmarks.simulators  # noqa: F401 (it registers them)
import qrl
from benchmarks.timing import heading, row
from qrl.analysis.scoring import ScoreScale
from qrl.analysis.statistics import median
from qrl.core.words import count, number
from qrl.policies.evaluation import assess_live
from qrl.study.learner_results import LearnerResults


def bsuite(module: str, name: str, **settings: Any) -> Any:
    from shimmy.bsuite_compatibility import BSuiteCompatibilityV0

    return BSuiteCompatibilityV0(getattr(import_module(f"bsuite.environments.{module}"), name)(**settings))


# bsuite's targets are 90% of the optimum, and that of lost sales is 5% above its least cost.
TASKS: dict[str, dict[str, Any]] = {
    "MountainCar": {"id": "MountainCar-v0", "steps": 2500},
    "CartPole": {"id": "CartPole-v1", "steps": 2500},
    "Acrobot": {"id": "Acrobot-v1", "steps": 3300},
    "Pendulum": {"id": "Pendulum-v1", "steps": 2000},
    "MountainCarContinuous": {"id": "MountainCarContinuous-v0", "steps": 2500},
    "Heating": {"id": "Heating-v0", "steps": 3300, "target": -18},
    "LostSales": {"id": "LostSales-v0", "steps": 5000, "target": -492, "episodes": 100},
    "catch": {"env": partial(bsuite, "catch", "Catch"), "steps": 1500, "target": 0.9},
    "deep_sea": {
        "env": partial(bsuite, "deep_sea", "DeepSea", size=10, mapping_seed=0),
        "steps": 1500,
        "target": 0.891,
    },
    "umbrella": {
        "env": partial(bsuite, "umbrella_chain", "UmbrellaChain", chain_length=10, n_distractor=20),
        **{"steps": 5000, "target": 0.9, "episodes": 4000},
    },
    "cartpole": {"env": partial(bsuite, "cartpole", "Cartpole"), "steps": 20_000, "target": 900, "episodes": 10},
    "LunarLander": {"id": "LunarLander-v3", "steps": 50_000},
    **{name: {"id": f"{name}-v0", "steps": 3000} for name in ("Fishery", "Puck", "Fleet")},
}


def pendulum_by_value_iteration(cells: int = 201) -> Callable[[Any], Any]:
    """Returns the greedy policy of values on a grid of angles and speeds, with the simulator's own equations."""
    torque = np.linspace(-2, 2, 9)

    def q(values: np.ndarray, angle: Any, speed: Any) -> np.ndarray:
        after = np.clip(speed + 0.75 * np.sin(angle) + 0.15 * torque, -8, 8)
        place = np.array([(angle + 0.05 * after + np.pi) % (2 * np.pi) / (2 * np.pi), (after + 8) / 16]) * (cells - 1)
        return map_coordinates(values, place, order=1) - angle**2 - 0.1 * speed**2 - 0.001 * torque**2

    values, grid = (
        np.zeros((cells, cells)),
        np.meshgrid(*np.outer([np.pi, 8], np.linspace(-1, 1, cells)), indexing="ij"),
    )
    for _ in range(100):
        values = q(values, grid[0][..., None], grid[1][..., None]).max(axis=-1)
    return lambda seen: [torque[q(values, np.arctan2(seen[1], seen[0]), seen[2]).argmax()]]


def behind_value_iteration(task: Any, found: LearnerResults) -> LearnerResults:
    """Scores Pendulum by how far each run is behind value iteration on its own starts, with a target of 10."""
    policy = pendulum_by_value_iteration()
    runs = [replace(run, curve=run.curve.copy()) for run in found.runs]
    for run in runs:
        run.curve["value"] -= assess_live(policy, task.settings, run.seed).value
    return replace(found, runs=runs, scale=ScoreScale.up_to(-10, np.mean([run.curve["value"][0] for run in runs])))


def main(seeds: int, names: list[str]) -> None:
    columns = "Target", "Steps to solve", "Seeds solved", "Budget", "Random", "Final return", "Ended near their best"
    heading("Live tasks", "Task", *columns, "CPU seconds")
    for name in names or TASKS:
        task = qrl.environment(kind="gymnasium", **{"episodes": 30} | TASKS[name])
        found = qrl.learn(task, seeds=seeds, progress=False).results
        found = behind_value_iteration(task, found) if name == "Pendulum" else found
        scale, final, best = found.scale, found.values[:, -1], found.values.max(axis=1)
        steady = (best - final <= 0.05 * (best - scale.random)).sum()
        solving = [number(scale.optimal), count(median(found.steps_to_solve)), f"{found.solved.sum()} of {seeds}"]
        returns = number(scale.random), number(np.median(final))
        seconds = number(median(found.at(found.budget, "seconds")), 2)
        row(name, *solving if scale.has_scores else [""] * 3, count(found.budget), *returns, steady, seconds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10, sys.argv[2:])
