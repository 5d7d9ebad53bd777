"""A tabular agent on a live simulator, where each point of a discrete space, or each bin, is a state."""

from contextlib import AbstractContextManager

import numpy as np

from qrl.arrays import Bools, Floats
from qrl.learning.agent import CompiledAgent
from qrl.learning.base import Learner
from qrl.learning.observer import Observer
from qrl.learning.prior import PriorKnowledge, bounds_so_far
from qrl.learning.saved_state import Arrays, restored, state_of, stored
from qrl.mdp import MAX_OUTCOMES, refuse_oversize
from qrl.spaces import Bins


@stored("offered masked reward_bounds=rewards =agent")
class IndexedObserver(Observer):
    """It finds out which actions are legal, and how large rewards get, as it goes."""

    def __init__(self, learner: Learner, cells: Bins, actions: int, discount: float, rng: np.random.Generator) -> None:
        refuse_oversize(cells.cells, min(cells.cells * actions, MAX_OUTCOMES + 1))
        self.cells, self.actions = cells, actions
        self.offered = np.ones((cells.cells, actions), bool)  # what has ever been legal, once a mask is given
        self.masked = np.zeros(cells.cells, bool)
        self.rewards = np.array([np.inf, -np.inf])  # the least and the greatest so far
        # Only a built-in learner is told of new bounds.
        bounds = bounds_so_far(*self.rewards) if learner.code_folder() is None else (-np.inf, np.inf)
        self.agent = learner.agent(PriorKnowledge.dense(cells.cells, actions, discount, bounds), rng)
        self._merit: Floats | None = None  # until the next step

    def act(self, point: Floats, legal: Bools | None) -> int:
        state = self.cells.index(point)
        if legal is not None:
            self._offer(state, legal)
        allowed = self.offered[state] if legal is None else legal
        action = self.agent.act(state) - state * self.actions
        return action if allowed[action] else self.best(point, allowed)

    def observe(
        self, point: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        state, self._merit = self.cells.index(point), None
        if not self.offered[state, action]:
            self._offer(state, np.arange(self.actions) == action)
        if not self.rewards[0] <= reward <= self.rewards[1]:
            self.rewards[:] = min(self.rewards[0], reward), max(self.rewards[1], reward)
            self.agent.bound_rewards(bounds_so_far(*self.rewards))
        self.agent.observe(state, state * self.actions + action, reward, self.cells.index(after), terminated, truncated)

    def action_values(self, points: Floats) -> Floats:
        if self._merit is None:
            q = self.agent.action_values()
            self._merit = (self.agent.policy() if q is None else q).reshape(-1, self.actions)
        return self._merit[[*map(self.cells.index, points)]]

    def best(self, point: Floats, legal: Bools | None) -> int:
        return super().best(point, self.offered[self.cells.index(point)] if legal is None else legal)

    def running(self) -> AbstractContextManager[None]:
        return self.agent.running()

    def state(self) -> Arrays | None:
        return state_of(self) if isinstance(self.agent, CompiledAgent) else None

    def load_state(self, arrays: Arrays) -> None:
        self.agent.bound_rewards(bounds_so_far(*arrays["reward_bounds"]))
        restored(self, arrays)

    def _offer(self, state: int, offered: Bools) -> None:
        legal = offered | self.offered[state] if self.masked[state] else offered
        self.masked[state] = True
        if (legal != self.offered[state]).any():
            self.offered[state], self._merit = legal, None
            self.agent.restrict(state, legal)
