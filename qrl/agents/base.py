"""The one interface of every learner's agent, in Gymnasium's terms."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np

from qrl.agents.common.matching import Matching
from qrl.agents.saving import Arrays, restored, state_of
from qrl.core.arrays import Bools, Floats
from qrl.core.errors import InputError

Observation = Any  # a state's number, or for a learner that knows observations the array of its variables


class Agent(ABC):
    """One run of a learner. Actions count from 0, and `legal` is a mask over them, or None if all are legal."""

    @abstractmethod
    def act(self, observation: Observation, legal: Bools | None) -> int: ...

    @abstractmethod
    def observe(
        self,
        observation: Observation,
        action: int,
        reward: float,
        after: Observation,
        terminated: bool,
        truncated: bool,
    ) -> None:
        """Learns from one step. After `terminated` the next state is worth nothing, and after `truncated` its value."""

    @abstractmethod
    def action_values(self, observations: np.ndarray) -> Floats:
        """Returns its estimate of Q, indexed [observation, action]. Being asked teaches it nothing."""

    def greedy_action(self, observation: Observation, legal: Bools | None) -> int:
        q = self.action_values(np.asarray(observation)[None])[0]
        choices = np.arange(len(q)) if legal is None else np.flatnonzero(legal)
        return int(choices[q[choices].argmax()])

    def policy_changed_since(self, step: int) -> bool:
        """An agent that knows its policy to be the same need not be evaluated again."""
        return True

    def running(self) -> AbstractContextManager[None]:
        """Returns the context that its steps need, as the user's code does."""
        return nullcontext()

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        """Takes, before its first step, what still holds from an agent that has learned in another task."""
        raise InputError("after: this learner cannot start from another task")

    def state(self) -> Arrays:
        return state_of(self)

    def load_state(self, arrays: Arrays) -> None:
        """Loads a saved state into a new agent with the same settings."""
        restored(self, arrays)
