"""Takes an agent through a live simulator, and scores its policy by rollouts in a second copy.

Each seed has rollouts of its own, so that their luck shows in the spread over seeds. They are the same for every
learner and checkpoint of that seed, and no learner observes them.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from qrl.arrays import Floats
from qrl.environments.live import LiveSimulator, LiveTask, keeping_global_generators
from qrl.learning.base import Learner
from qrl.learning.online import OnlineAgent
from qrl.learning.runner import CURVE, Run, blaming_step, checkpoints
from qrl.simulation.monitor import EpisodeStatistics
from qrl.simulation.rng import Stream, generator
from qrl.user_code import Code

DEFAULT_BUDGET = 10_000
_SCORING_SEEDS = 2**30, 2**31  # far beyond those of any run
_WARMING_STEPS = 80


def roll_out(simulator: LiveSimulator, choose: Callable[[Any, Any], int], seed: int) -> Floats:
    """Indexed [undiscounted return or length, episode]. `choose` takes an observation, and a mask or None."""
    found = np.zeros((2, simulator.task.episodes))
    with keeping_global_generators():
        for episode, own in enumerate(
            generator(seed, Stream.SCORING).integers(*_SCORING_SEEDS, found.shape[1]).tolist()
        ):
            (observation, legal), over = simulator.reset(own), False
            earned = length = 0.0
            while not over:
                observation, legal, reward, terminated, truncated = simulator.step(choose(observation, legal))
                earned, length, over = earned + reward, length + 1, terminated or truncated
            found[:, episode] = earned, length
    return found


def warm_up(learner: Learner, task: LiveTask) -> None:
    """Compiles a built-in learner on made-up steps, so that no run's CPU time includes that."""
    if learner.is_built_in:
        observer = OnlineAgent(learner, task.states, task.actions, task.discount, 0, task.bins).observer
        point = np.array(task.states.starts, float)
        for step in range(_WARMING_STEPS):
            observer.observe(point, observer.act(point, None), 0.0, point, step == _WARMING_STEPS // 2 + 1, False)


def run_live(
    learner: Learner,
    simulator: LiveSimulator,
    copy: LiveSimulator,
    budget: int,
    seed: int,
    keep_agent: bool,
    ratio: float,
) -> Run:
    task, steps, seconds = simulator.task, 0, 0.0
    rewards, ends = np.zeros(budget), []
    points: list[tuple[int, float, float, int, float, float]] = []
    errors = []
    agent = OnlineAgent(learner, task.states, task.actions, task.discount, seed, task.bins)
    with blaming_step(seed, lambda: steps), Code().running("the simulator"), agent.observer.running():
        observation, legal = simulator.reset(seed)
        for checkpoint in checkpoints(budget, ratio).tolist():
            began = time.process_time()
            while steps < checkpoint:
                action = agent.act(observation, legal=legal)
                after, legal, rewards[steps], terminated, truncated = simulator.step(action)
                agent.observe(observation, action, rewards[steps], after, terminated, truncated)
                steps += 1
                if terminated or truncated:
                    ends.append(steps)
                    after, legal = simulator.reset()
                observation = after
            seconds += time.process_time() - began
            if checkpoint == 0 or agent.observer.policy_changed_since(points[-1][0]):
                returns, lengths = roll_out(copy, lambda seen, mask: agent.act(seen, explore=False, legal=mask), seed)
            points.append((checkpoint, returns.mean(), lengths.mean(), 0, np.nan, seconds))
            errors.append(returns.std(ddof=1) / np.sqrt(len(returns)))
    saved = np.frombuffer(file, np.uint8) if keep_agent and (file := agent.saved()) else None
    statistics = EpisodeStatistics.of(rewards, np.array(ends, int))
    return Run(seed, np.array(points, CURVE), statistics, standard_errors=np.array(errors), agent=saved)
