"""The settings of the user's own learner, which is a plain Python class."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from qrl.agents.learner import Learner
from qrl.agents.prior import Knows, ObservationKnowledge, PriorKnowledge
from qrl.agents.user import TabularUserAgent, UserAgent
from qrl.core.reads import RunsFile
from qrl.core.settings import Callee
from qrl.core.user_code import Code, load_callee


class PythonLearner(RunsFile, Learner):
    cost = 1000
    is_built_in = False
    description = "The class {class}{features} is the user's own code"

    method: Literal["python"]
    name: Annotated[Callee, Field(alias="class")]
    """Made as Class(task, rng, **options), with the methods act, observe, and action_values or policy."""
    knows: Knows = "nothing"
    """Decides what `task` holds."""

    @property
    def callee(self) -> str | Callable[..., Any]:
        return self.name

    @property
    def uses_subgoals(self) -> bool:
        return self.knows in ("graph", "model")

    def agent(self, prior: PriorKnowledge | ObservationKnowledge, rng: np.random.Generator) -> UserAgent:
        code, _, users_class = self._loaded
        with code.running(self.title):
            learner = users_class(prior, rng, **self.options)
            if isinstance(prior, ObservationKnowledge):
                return UserAgent(learner, prior.actions, code, self.title)
            return TabularUserAgent(learner, prior, code, self.title)

    @cached_property
    def _loaded(self) -> tuple[Code, dict[str, Any], Any]:
        return load_callee(self.path, self.name)
