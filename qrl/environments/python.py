"""A task given as the user's own function, enumerated from its start states."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.core.errors import InputError
from qrl.core.mdp import MAX_STATES, MDP, SUM_TOLERANCE
from qrl.core.reads import RunsFile
from qrl.core.settings import Callee, PythonObject, name_of
from qrl.core.user_code import load_callee
from qrl.environments.base import Environment, Size, source_of
from qrl.environments.enumeration import enumerate_rules
from qrl.environments.variables import variables_of


class PythonTask(RunsFile, Environment):
    kind: Literal["python"] = "python"
    function: Callee = "outcomes"
    """Takes a state and returns {action: [(probability, next_state, reward), ...]}."""
    max_states: Annotated[int, Field(ge=1, le=MAX_STATES)] = 200_000
    starts: PythonObject = None  # these two in place of the file's names, beside a function that is an object
    is_goal: PythonObject = None

    @model_validator(mode="after")
    def _has_starts(self) -> Self:
        if self.path is None and self.starts is None and callable(self.function):
            raise ValueError("starts: is required, as a list of the states where episodes begin")
        return self

    @property
    def callee(self) -> str | Callable[..., Any]:
        return self.function

    def describe(self) -> str:
        return f"The rules of the function {name_of(self.function)}, from {source_of(self.path)}"

    def size(self) -> Size:
        return Size(self.max_states // 20, self.max_states)

    def build(self) -> MDP:
        code, names, function = load_callee(self.path, self.function)
        names |= {
            key: given for key, given in (("STARTS", self.starts), ("is_goal", self.is_goal)) if given is not None
        }
        with code.running(self.title):
            weights = self._starts(names.get("STARTS"))
            states, actions, rows = enumerate_rules(partial(self._choices, function), weights, self._limit)
            goal = np.array([bool(names["is_goal"](state)) for state in states]) if "is_goal" in names else None
            labels = {"names": [*map(str, states)], "action_names": [*map(str, actions)]}
            variables = variables_of(states, np.bincount(rows.state, minlength=len(states)) > 0)
        if any(len(set(texts)) < len(texts) for texts in labels.values()):
            raise InputError(f"{self.title}: two states or actions print the same, so tables could not name them")
        start = np.array([weights.get(state, 0.0) for state in states])
        return MDP.from_outcomes(
            rows if goal is None else rows.terminating_in(goal), start, goal, variables=variables, **labels
        )

    def _starts(self, given: Any) -> dict[Hashable, float]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise InputError(f"{self.title} should define STARTS, the list of states where episodes begin")
        listed = sorted(given, key=str) if isinstance(given, Set) else list(given)  # a set's order varies
        weights = {state: float(given[state]) if isinstance(given, Mapping) else 1.0 for state in listed}
        if len(weights) < len(listed) or not all(0 <= weight < math.inf for weight in weights.values()):
            raise InputError(f"{self.title}: STARTS should list each state once, or be a dict of states' weights")
        return weights

    def _choices(self, function: Callable[..., Any], state: Hashable) -> dict[Hashable, list[Any]]:
        choices = function(state, **self.options)
        if not isinstance(choices, Mapping):
            raise InputError(
                f"{self.title}: {name_of(self.function)}({state!r}) should return a dict, {{}} in a terminal state"
            )
        return {action: self._checked(state, action, list(listed)) for action, listed in choices.items()}

    def _limit(self, states: list[Hashable]) -> None:
        if len(states) > self.max_states:
            raise InputError(
                f"max_states: {self.title} leads to more than {self.max_states:,} states, such as "
                f"{states[-1]!r}. Bound what a state holds, or raise max_states (at most {MAX_STATES:,})"
            )

    def _checked(self, state: Hashable, action: Hashable, outcomes: list[Any]) -> list[Any]:
        if not all(isinstance(outcome, tuple | list) and len(outcome) in (3, 4) for outcome in outcomes):
            problem = "expected a list of (probability, next_state, reward)"
        elif not all(flag in (False, True) for outcome in outcomes for flag in outcome[3:]):
            problem = "an outcome's fourth item should be True or False"
        elif not all(outcome[0] >= 0 and math.isfinite(outcome[2]) for outcome in outcomes):
            problem = "a probability is negative, or a number is not finite"
        elif abs((total := sum(outcome[0] for outcome in outcomes)) - 1) > SUM_TOLERANCE:
            problem = f"the probabilities sum to {total:.6g}, not 1"
        else:
            return outcomes
        raise InputError(f"{self.title}, state {state!r}, action {action!r}: {problem}")
