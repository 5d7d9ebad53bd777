"""What the agents that know observations have in common."""

from abc import abstractmethod

import numpy as np

from qrl.agents.base import Agent
from qrl.agents.common.transitions import StepLog
from qrl.agents.saving import Arrays
from qrl.core.arrays import Floats


class LoggingAgent(Agent):
    """An agent that keeps all of its steps, and learns from them what each action does to the variables."""

    def __init__(self, variables: int, rng: np.random.Generator) -> None:
        self.seed, self.log = int(rng.integers(2**62)), StepLog(np.zeros((0, 2 * variables + 4)))

    @abstractmethod
    def effects(self, observations: Floats) -> Floats | None:
        """Returns the mean change that it expects, indexed [observation, action, variable], once it has a model."""

    def state(self) -> Arrays:
        return {**super().state(), "log": self.log.rows}
