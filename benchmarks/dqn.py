"""Stable-Baselines3's DQN on the live tasks, with the settings and budgets of RL Baselines3 Zoo, for one seed.

It is scored as qrl scores: at checkpoints 1.3 apart, on the same 100 episodes, and with that time left out.
It needs `pip install stable-baselines3`, and nothing of qrl.
"""

import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN

from benchmarks.timing import heading, row

KEYS = (
    *("learning_rate", "batch_size", "buffer_size", "learning_starts", "gamma", "target_update_interval"),
    *("train_freq", "gradient_steps", "exploration_fraction", "exploration_final_eps"),
)
ZOO = {
    "MountainCar-v0": (120_000, (4e-3, 128, 10_000, 1000, 0.98, 600, 16, 8, 0.2, 0.07)),
    "CartPole-v1": (50_000, (2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.16, 0.04)),
    "Acrobot-v1": (100_000, (6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1)),
}
EPISODES, FIRST_SCORING_SEED = 100, 2_000_000_000


def mean_return(model: DQN, name: str) -> float:
    copies = gymnasium.make_vec(name, EPISODES, vectorization_mode="sync")
    observations, _ = copies.reset(seed=FIRST_SCORING_SEED)
    going, total = np.ones(EPISODES, bool), 0.0
    while going.any():
        observations, rewards, terminated, truncated, _ = copies.step(
            model.predict(observations, deterministic=True)[0]
        )
        total, going = total + rewards[going].sum(), going & ~(terminated | truncated)
    return total / EPISODES


def curve(name: str) -> np.ndarray:
    """The step, the mean return and the CPU seconds so far, at each checkpoint from step 1,000."""
    budget, settings = ZOO[name]
    model = DQN(
        "MlpPolicy", name, policy_kwargs={"net_arch": [256, 256]}, seed=0, **dict(zip(KEYS, settings, strict=True))
    )
    checkpoints = {round(10 * 1.3**power) for power in range(18, 40)} | {budget}
    points, began = [], time.process_time()

    def score(*_: object) -> bool:
        nonlocal began
        if model.num_timesteps in checkpoints and model.num_timesteps <= budget:
            paused = time.process_time()
            points.append((model.num_timesteps, mean_return(model, name), paused - began))
            began += time.process_time() - paused
        return True

    model.learn(budget, callback=score)
    return np.array(points)


def main() -> None:
    torch.set_num_threads(1)
    heading(
        "DQN",
        "Task",
        "First at the target",
        "For good",
        "CPU seconds until first",
        "Final return",
        "Budget",
        "CPU seconds",
    )
    for name in ZOO:
        steps, returns, seconds = curve(name).T
        reached = returns >= gymnasium.spec(name).reward_threshold
        first = reached.argmax() if reached.any() else len(steps)
        for_good, never = np.flatnonzero(~reached).max(initial=-1) + 1, np.append(steps, np.inf)
        figures = never[first], never[for_good], np.append(seconds, np.inf)[first], returns[-1], steps[-1], seconds[-1]
        row(name, *(f"{figure:,.0f}".replace("inf", "never") for figure in figures))


if __name__ == "__main__":
    main()
