"""The settings of the user's own learner, which is a plain Python class."""

import ast
import inspect
from collections.abc import Callable
from contextlib import suppress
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
from qrl.environments.base import Environment


class PythonLearner(RunsFile, Learner):
    cost = 1000
    is_built_in = False
    description = "The class {class}{features} is the user's own code"

    method: Literal["python"]
    name: Annotated[Callee, Field(alias="class")]
    """Made as Class(task, rng, **options). It has act, observe, and action_values or policy; or train and predict."""
    knows: Knows = "nothing"
    """Decides what `task` holds."""

    @property
    def callee(self) -> str | Callable[..., Any]:
        return self.name

    @cached_property
    def owns_loop(self) -> bool:
        """Whether it has `train` and no `observe`. Planning must not run the user's file, so that is only read."""
        if not isinstance(self.name, str):
            return hasattr(self.name, "train") and not hasattr(self.name, "observe")
        assert self.path is not None
        with suppress(SyntaxError, ValueError):  # which running it will report
            found = {
                node.name: node
                for node in ast.walk(ast.parse(self.path.read_bytes()))
                if isinstance(node, ast.ClassDef)
            }
            classes = [found.pop(self.name)] if self.name in found else []
            for each in classes:  # which grows by its bases in the same file
                classes += [found.pop(name) for name in map(ast.unparse, each.bases) if name in found]
            methods = {getattr(part, "name", "") for each in classes for part in each.body}
            return "train" in methods and "observe" not in methods
        return False

    @property
    def knowledge(self) -> Knows:
        return "observations" if self.owns_loop else self.knows

    @property
    def uses_subgoals(self) -> bool:
        return self.knows in ("graph", "model")

    def unmet_need(self, environment: Environment) -> str | None:
        if self.owns_loop and (environment.live_task is None or self.knows in ("graph", "model")):
            return "a live task, and no more than its observations, as the class has a loop of its own"
        return super().unmet_need(environment)

    def agent(self, prior: PriorKnowledge | ObservationKnowledge, rng: np.random.Generator) -> UserAgent:
        code, learner = self.made(prior, rng)
        with code.running(self.title):
            if isinstance(prior, ObservationKnowledge):
                return UserAgent(learner, prior.actions, code, self.title)
            return TabularUserAgent(learner, prior, code, self.title)

    def made(self, prior: PriorKnowledge | ObservationKnowledge, rng: np.random.Generator) -> tuple[Code, Any]:
        """Returns the user's object, and the code that it runs in. One with its own loop need take no task and rng."""
        code, _, users_class = self._loaded
        with code.running(self.title):
            if self.owns_loop and "rng" not in inspect.signature(users_class).parameters:
                return code, users_class(**self.options)
            return code, users_class(prior, rng, **self.options)

    @cached_property
    def _loaded(self) -> tuple[Code, dict[str, Any], Any]:
        return load_callee(self.path, self.name)
