"""Any task as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.simulation.rng import new_rng_state
from qrl.simulation.simulator import Simulator, reset, step


class TaskEnv(gymnasium.Env[Any, Any]):
    """Observations are state numbers. `info` holds the state's name and a mask of its legal actions.

    Gymnasium offers every action everywhere, so an illegal one acts as the state's first legal one.
    That adds no choice, and the optimum stays the task's.
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.state = mdp, 0
        self.observation_space = gymnasium.spaces.Discrete(mdp.states)
        self.action_space = gymnasium.spaces.Discrete(len(mdp.action_names))
        self._simulator = Simulator.of(mdp).seeded(self.np_random)
        self._terminated = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        for rng_state in (self._simulator.rng_state, self._simulator.start_rng_state):
            rng_state[:] = new_rng_state(self.np_random)
        self.state, self._terminated = reset(self._simulator), False
        return self.state, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._terminated:
            raise gymnasium.error.ResetNeeded("The episode is over; call reset.")
        if not (np.ndim(action) == 0 and action in range(len(self.mdp.action_names))):
            raise InputError(f"action: should be a number from 0 to {len(self.mdp.action_names) - 1}, not {action!r}")
        pair = int(self.mdp.graph.first_pair[self.state] + np.argmax(self._legal() == action))
        reward, self.state, self._terminated, _ = step(self._simulator, pair)
        return self.state, reward, self._terminated, False, self._info()

    def _legal(self) -> np.ndarray:
        graph = self.mdp.graph
        return graph.action[graph.first_pair[self.state] : graph.first_pair[self.state + 1]]

    def _info(self) -> dict[str, Any]:
        legal = np.bincount(self._legal(), minlength=len(self.mdp.action_names)).astype(np.int8)
        return {"state": self.mdp.state_names[self.state], "action_mask": legal}
