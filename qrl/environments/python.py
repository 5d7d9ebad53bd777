"""A task given as the user's own function, enumerated from its start states."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.core.errors import InputError
from qrl.core.mdp import MAX_STATES, MDP
from qrl.core.reads import RunsFile
from qrl.core.settings import Callee, PythonObject, name_of
from qrl.core.user_code import load_callee
from qrl.environments.base import Environment, Size, in_costs_if_nothing_pays, source_of
from qrl.environments.enumeration import enumerate_rules
from qrl.environments.variables import variables_of


class PythonTask(RunsFile, Environment):
    kind: Literal["python"] = "python"
    function: Callee = "outcomes"
    """Takes a state and returns {action: [(probability, next_state, reward), ...]}."""
    max_states: Annotated[int, Field(ge=1, le=MAX_STATES)] = 200_000
    starts: PythonObject = None  # these two in place of the file's names, beside a function that is an object
    is_goal: PythonObject = None
    _named: list[dict[str, Any]] = []  # the states and the actions by their names, once it is built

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
            states, actions, rows = enumerate_rules(partial(self._choices, function), weights, self._limit, self.title)
            goal = np.array([bool(names["is_goal"](state)) for state in states]) if "is_goal" in names else None
            self._named = [{str(each): each for each in own} for own in (states, actions)]
            variables = variables_of(states, np.bincount(rows.state, minlength=len(states)) > 0)
        if [*map(len, self._named)] != [len(states), len(actions)]:
            raise InputError(f"{self.title}: two states or actions print the same, so tables could not name them")
        start = np.array([weights.get(state, 0.0) for state in states])
        labels = {"names": [*self._named[0]], "action_names": [*self._named[1]], **variables._asdict()}
        rows = rows if goal is None else rows.terminating_in(goal)
        return in_costs_if_nothing_pays(MDP.from_outcomes(rows, start, goal, **labels))

    def states_as_given(self, mdp: MDP) -> Sequence[Any]:
        return self._objects(0, mdp.state_names[: mdp.layer_size])

    def actions_as_given(self, mdp: MDP) -> Sequence[Any]:
        return self._objects(1, mdp.action_names)

    def _objects(self, kind: int, names: Sequence[str]) -> list[Any]:
        """No file holds them, so a job that was handed the model lists them again."""
        if not self._named:
            self.build()
        if not self._named[kind].keys() >= {*names}:
            raise InputError(f"{self.title} lists other states or actions than before; seed its random numbers")
        return [self._named[kind][name] for name in names]

    def _starts(self, given: Any) -> dict[Hashable, float]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise InputError(f"{self.title} should define STARTS, the list of states where episodes begin")
        listed = sorted(given, key=str) if isinstance(given, Set) else list(given)  # a set's order varies
        weights = {state: float(given[state]) if isinstance(given, Mapping) else 1.0 for state in listed}
        if len(weights) < len(listed) or not all(0 <= weight < math.inf for weight in weights.values()):
            raise InputError(f"{self.title}: STARTS should list each state once, or be a dict of states' weights")
        return weights

    def _choices(self, function: Callable[..., Any], state: Hashable) -> Mapping[Hashable, Any]:
        choices = function(state, **self.options)
        if not isinstance(choices, Mapping):
            raise InputError(
                f"{self.title}: {name_of(self.function)}({state!r}) should return a dict, {{}} in a terminal state"
            )
        return choices

    def _limit(self, states: list[Hashable]) -> None:
        if len(states) > self.max_states:
            raise InputError(
                f"max_states: {self.title} leads to more than {self.max_states:,} states, such as "
                f"{states[-1]!r}. Bound what a state holds, or raise max_states (at most {MAX_STATES:,})"
            )
