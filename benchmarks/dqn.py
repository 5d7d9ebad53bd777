"""Stable-Baselines3's DQN on the live tasks, with the settings and budgets of RL Baselines3 Zoo, for one seed.

It runs as a learner that owns its loop, so it is scored like any other. It needs `pip install stable-baselines3`.
"""

from pathlib import Path

import numpy as np

import qrl
from benchmarks.timing import heading, row

EXAMPLE = Path(__file__).parents[1] / "docs" / "examples" / "sb3_dqn.py"
KEYS = (
    *("learning_rate", "batch_size", "buffer_size", "learning_starts", "gamma", "target_update_interval"),
    *("train_freq", "gradient_steps", "exploration_fraction", "exploration_final_eps"),
)
ZOO = {
    "MountainCar-v0": (120_000, (4e-3, 128, 10_000, 1000, 0.98, 600, 16, 8, 0.2, 0.07)),
    "CartPole-v1": (50_000, (2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.16, 0.04)),
    "Acrobot-v1": (100_000, (6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1)),
}


def main() -> None:
    heading("DQN", "Task", "First at the target", "CPU seconds until then", "For good", "Budget", "Final return")
    for name, (budget, settings) in ZOO.items():
        learner = {
            "method": "python",
            "path": EXAMPLE,
            "class": "Dqn",
            "options": dict(zip(KEYS, settings, strict=True), steps=budget),
        }
        found = qrl.learn(qrl.environment(kind="gymnasium", id=name), steps=budget, seeds=1, **learner).results
        reached = found.curves[0][found.scale.solved(found.values[0])]
        first = reached[["step", "seconds"]][0].tolist() if len(reached) else (np.inf, np.inf)
        figures = *first, found.steps_to_solve[0], budget, found.values[0, -1]
        row(name, *(f"{figure:,.0f}".replace("inf", "never") for figure in figures))


if __name__ == "__main__":
    main()
