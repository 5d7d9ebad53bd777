"""Any task as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from qrl.errors import InputError
from qrl.graph import REDRAW
from qrl.mdp import MDP


class TaskEnv(gymnasium.Env[Any, Any]):
    """Observations are state numbers. `info` holds the state's name and a mask of its legal actions.

    Gymnasium offers every action everywhere, so an illegal one acts as the state's first legal one.
    That adds no choice, and the optimum stays the task's.
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.state = mdp, 0
        self.observation_space = gymnasium.spaces.Discrete(mdp.states)
        self.action_space = gymnasium.spaces.Discrete(len(mdp.action_names))
        self._start_up_to = np.cumsum(mdp.start)
        self._over = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self._over = self._draw(self._start_up_to), False
        return self.state, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise gymnasium.error.ResetNeeded("The episode is over; call reset.")
        if not (np.ndim(action) == 0 and action in range(len(self.mdp.action_names))):
            raise InputError(f"action: should be a number from 0 to {len(self.mdp.action_names) - 1}, not {action!r}")
        graph = self.mdp.graph
        pair = graph.first_pair[self.state] + np.argmax(self._legal() == action)
        first, last = graph.first_outcome[pair : pair + 2]
        outcome = first + self._draw(np.cumsum(self.mdp.probability[first:last]))
        after = int(graph.successor[outcome])
        self.state = self._draw(self._start_up_to) if after == REDRAW else after
        self._over = bool(graph.ends[outcome])
        return self.state, float(self.mdp.reward[outcome]), self._over, False, self._info()

    def _draw(self, up_to: np.ndarray) -> int:
        return int(np.searchsorted(up_to, self.np_random.random() * up_to[-1], side="right"))

    def _legal(self) -> np.ndarray:
        graph = self.mdp.graph
        return graph.action[graph.first_pair[self.state] : graph.first_pair[self.state + 1]]

    def _info(self) -> dict[str, Any]:
        legal = np.bincount(self._legal(), minlength=len(self.mdp.action_names)).astype(np.int8)
        return {"state": self.mdp.state_names[self.state], "action_mask": legal}
