"""Checks a live simulator, estimates the random policy's return, and tests whether the target means anything."""

from dataclasses import replace

import numpy as np

from qrl.core.policy import RandomPolicy
from qrl.environments.gym import Gymnasium
from qrl.planning.backward_induction import best_return
from qrl.runs.evaluators import RolloutEvaluator
from qrl.study.problem import LiveProblem

_MOST_BACKUPS = 10**9  # a few seconds


def probe_simulator(simulator: Gymnasium) -> LiveProblem:
    table = simulator.check_live()
    with simulator.live_simulators(1) as (live,):
        task, random = live.task, float(RolloutEvaluator(live, 0).evaluate(RandomPolicy(live.task.actions)).value)
    if task.target is None:
        return LiveProblem(task, random)
    if task.is_threshold and random >= task.target:
        reason = f"The environment's reward_threshold of {task.target:g} does not hold, as random actions reach it"
        return LiveProblem(replace(task, target=None, no_target=reason), random)
    if table is None or table.estimated or len(table.reward) * task.episode_limit > _MOST_BACKUPS:
        return LiveProblem(task, random)
    if (best := best_return(table, task.episode_limit)) < task.target and not np.isclose(best, task.target):
        reason = f"The target of {task.target:g} is above the optimum, which by the simulator's own table is {best:.4g}"
        return LiveProblem(replace(task, target=None, no_target=reason), random)
    return LiveProblem(task, random)
