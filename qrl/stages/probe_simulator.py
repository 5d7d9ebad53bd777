"""Reads a live simulator's spaces, and estimates the random policy's return."""

from typing import Any

import numpy as np

from qrl.environments.base import Environment
from qrl.learning.live import roll_out
from qrl.study.live import LiveProblem


def probe_simulator(simulator: Environment) -> LiveProblem:
    rng = np.random.default_rng(0)
    with simulator.live_simulators(1) as (live,):
        actions = live.task.actions

        def at_random(_: Any, legal: Any) -> int:
            return actions.starts[0] + int(rng.choice(actions.count if legal is None else np.flatnonzero(legal)))

        return LiveProblem(live.task, float(roll_out(live, at_random)[0].mean()))
