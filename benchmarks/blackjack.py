"""The steps until a policy stays within 0.01 of Blackjack's exact optimum.

`qualitative` plays the live simulator. Q-learning plays the same rules as a table, which is far quicker to tune.
"""

from itertools import product

import gymnasium
import numpy as np

import qrl
from benchmarks.timing import heading, row
from qrl.analysis.statistics import median
from qrl.core.mdp import MDP
from qrl.runs.run import checkpoints
from tests import models

SEEDS, TOLERANCE, LIVE_STEPS, TABLE_STEPS = 10, 0.01, 60_000, 2_000_000


def staying_from(steps: np.ndarray, close: np.ndarray) -> float:
    return np.append(steps, np.inf)[np.flatnonzero(~close).max(initial=-1) + 1]


def live_values(task: MDP, seed: int) -> np.ndarray:
    game = gymnasium.make("Blackjack-v1")
    agent, values = qrl.agent(game.observation_space, game.action_space, discount=1, seed=seed), []
    hand, _ = game.reset(seed=seed)
    for steps in np.diff(checkpoints(LIVE_STEPS), prepend=0):
        for _ in range(steps):
            action = agent.act(hand)
            after, reward, terminated, truncated, _ = game.step(action)
            agent.observe(hand, action, reward, after, terminated, truncated)
            hand = game.reset()[0] if terminated else after
        values.append(models.blackjack_value(task, agent))
    return np.array(values)


def main() -> None:
    task = models.blackjack()
    enough = qrl.solve(task).start_value - TOLERANCE

    def q_learning(**settings: float) -> float:
        entry = qrl.learn(task, method="q_learning", steps=TABLE_STEPS, seeds=SEEDS, progress=False, **settings).results
        return median(np.array([staying_from(entry.steps, values >= enough) for values in entry.values]))

    heading(f"Median steps over {SEEDS} seeds", "Learner", "Steps")
    # The best of these on the reported seeds themselves, which can only flatter it.
    candidates = product((0.1, 0.3, 1.0), (0.1, 0.3, 1.0), (0, 1))
    best = min(q_learning(alpha=1, alpha_decay=d, epsilon=e, initial_value=v) for d, e, v in candidates)
    row("Q-learning", f"{best:,.0f}")
    ours = [staying_from(checkpoints(LIVE_STEPS), live_values(task, seed) >= enough) for seed in range(SEEDS)]
    row("qualitative", f"{median(np.array(ours)):,.0f}")


if __name__ == "__main__":
    main()
