"""Backward induction, for a task with a horizon H (Puterman, Markov Decision Processes, 1994, section 4.5).

    V_H(s) = 0
    V_t(s) = max_a Σ p(s', r | s, a) [r + discount × V_{t+1}(s')]     for t = H - 1, ..., 0

The states are numbered by time, so that is one sweep in place, from the last state to the first.
"""

import numpy as np

from qrl.core.mdp import MDP
from qrl.planning.backups import arrange
from qrl.planning.optimum import Optimum
from qrl.planning.sweeps import Sweeper
from qrl.planning.value_iteration import bellman_backup


def backward_induction(mdp: MDP) -> Optimum:
    assert mdp.horizon is not None
    values = np.zeros(mdp.states)
    Sweeper(arrange(mdp, np.arange(mdp.states)[::-1].copy(), solve_loops=False)).improve(values, values)
    return Optimum(mdp, values[::-1].copy(), 0.0, mdp.horizon, "backward_induction", mdp.horizon)


def best_return(mdp: MDP, steps: int) -> float:
    """Returns the greatest mean undiscounted return within so many steps, in a task that has no horizon of its own."""
    undiscounted, values = mdp.with_discount(1.0), np.zeros(mdp.states)
    for _ in range(steps):
        values = bellman_backup(undiscounted, values)
    return mdp.start_value(values)
