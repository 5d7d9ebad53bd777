"""A task given as the user's own function, enumerated from its start states."""

import math
from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from qrl.arrays import mask
from qrl.environments.base import Environment, Size
from qrl.errors import InputError
from qrl.mdp import MAX_STATES, MDP, SUM_TOLERANCE, Outcomes, refuse_oversize
from qrl.settings import InputFile, Options
from qrl.user_code import blamed_on, files_used, run_file

Rules = Callable[[Any], Mapping[Hashable, Iterable[tuple[Any, ...]]] | None]


class Python(Environment):
    kind: Literal["python"] = "python"
    path: InputFile
    function: str = "outcomes"
    """Takes a state and returns {action: [(probability, next_state, reward), ...]}."""
    options: Options = {}
    """Keyword arguments for the function."""
    reads: list[InputFile] = []
    """Files that the function reads and whose names its source does not spell out."""
    max_states: Annotated[int, Field(ge=1, le=MAX_STATES)] = 200_000

    def files(self) -> list[Path]:
        return files_used(self.path, self.options) + self.reads

    def size(self) -> Size:
        return Size(self.max_states // 20, self.max_states)

    def build(self) -> MDP:
        names = run_file(self.path, self.function)
        if "STARTS" not in names:
            raise InputError(f"{self.path.name} does not define STARTS, the list of states where episodes begin")
        with blamed_on(self.path):
            starts = list(dict.fromkeys(names["STARTS"]))
            states, actions, rows = self._enumerate(partial(names[self.function], **self.options), starts)
            goal = np.array([bool(names["is_goal"](state)) for state in states]) if "is_goal" in names else None
        labels = [str(state) for state in states]
        if len(set(labels)) < len(labels):
            raise InputError(f"{self.path.name}: two different states print the same, so tables could not name them")
        start = mask(list(range(len(starts))), len(states)).astype(float)
        if goal is not None:
            rows = rows._replace(ends=goal[rows.successor] | rows.ends)
        return MDP.from_outcomes(rows, start, goal, action_names=[str(action) for action in actions], names=labels)

    def _enumerate(self, rules: Rules, starts: list[Hashable]) -> tuple[list[Hashable], list[Hashable], Outcomes]:
        states = list(starts)
        numbers = {state: number for number, state in enumerate(states)}
        actions: dict[Hashable, int] = {}
        table = array("d")
        for number, state in enumerate(states):  # which grows as successors turn up
            choices = rules(state) or {}
            if not isinstance(choices, Mapping):
                raise InputError(f"{self.path.name}: {self.function}({state!r}) should return a dict of actions")
            for action, listed in choices.items():
                for probability, after, reward, *ends in self._checked(state, action, list(listed)):
                    if after not in numbers:
                        numbers[after] = len(states)
                        states.append(after)
                    move = number, actions.setdefault(action, len(actions)), numbers[after]
                    table.extend((*move, probability, reward, any(ends)))
            if len(states) > self.max_states:
                raise InputError(
                    f"max_states: {self.path.name} leads to more than {self.max_states:,} states, such as "
                    f"{states[-1]!r}. Bound what a state holds, or raise max_states (at most {MAX_STATES:,})"
                )
            refuse_oversize(len(states), len(table) // 6)
        columns = np.frombuffer(table).reshape(-1, 6).T
        state, action, successor = columns[:3].astype(np.int32)
        return (
            states,
            list(actions),
            Outcomes(state, action, successor, columns[3], columns[4], columns[5] > 0),
        )

    def _checked(self, state: Hashable, action: Hashable, outcomes: list[Any]) -> list[Any]:
        if not all(isinstance(outcome, tuple | list) and len(outcome) in (3, 4) for outcome in outcomes):
            problem = "expected a list of (probability, next_state, reward)"
        elif not all(outcome[0] >= 0 and math.isfinite(outcome[2]) for outcome in outcomes):
            problem = "a probability is negative, or a number is not finite"
        elif abs((total := sum(outcome[0] for outcome in outcomes)) - 1) > SUM_TOLERANCE:
            problem = f"the probabilities sum to {total:.6g}, not 1"
        else:
            return [outcome for outcome in outcomes if outcome[0] > 0]
        raise InputError(f"{self.path.name}, state {state!r}, action {action!r}: {problem}")
