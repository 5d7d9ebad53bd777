"""Between qrl's own agents and an object of the user's, which is stepped one transition at a time."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np

from qrl.arrays import Bools, Floats, Ints, owners, totals
from qrl.errors import InputError
from qrl.learning.agent import Agent
from qrl.learning.counts import NONE
from qrl.learning.matching import Matching
from qrl.learning.observer import Observer
from qrl.learning.policy import greedy_policy
from qrl.learning.prior import GraphKnowledge, PriorKnowledge
from qrl.learning.transitions import Transitions
from qrl.user_code import Code


class Adapter(Agent):
    """Speaks to the user's object in states and actions, where qrl's own learners use pairs."""

    def __init__(self, learner: Any, prior: PriorKnowledge, code: Code, file: str) -> None:
        self.learner, self.prior, self.code, self.file = learner, prior, code, file
        if _offers(learner, "action_values", 1) and not _offers(learner, "action_values", 0):
            raise InputError(f"{file}: its action_values takes an observation, so it needs knows: observations")
        self.hears_endings, self.has_policy = _offers(learner, "end_episode", 2), _offers(learner, "policy", 0)
        self.first_pair, self.shape = prior.first_pair.tolist(), (prior.states, prior.actions)
        self._show(np.arange(prior.states), prior.action)

    def carry_over(self, earlier: Self, matching: Matching) -> None:
        """By its own `carry_over`. Else the earlier object goes on, and is shown the numbers that it knows."""
        states = _inverse(matching.state, earlier.state, self.prior.states)
        actions = _inverse(matching.action, earlier.shown_action, self.prior.actions)
        if _offers(self.learner, "carry_over", 3):
            with self.running():
                self.learner.carry_over(earlier.learner, states, actions)
            return
        if isinstance(self.prior, GraphKnowledge) or (states < 0).any() or (actions[self.prior.action] < 0).any():
            raise InputError(
                f"after: the class in {self.file} needs a method carry_over(earlier, states, actions), "
                "since the later task has another graph to tell it, or new states or actions"
            )
        self.learner, self.code, self.shape = earlier.learner, earlier.code, earlier.shape
        self._show(states, actions[self.prior.action])

    def _show(self, state: Ints, action: Ints) -> None:
        """The numbers by which the user's object knows each state, and each pair's action."""
        self.state, self.action = state.tolist(), action.tolist()
        self.legal = [tuple(actions.tolist()) for actions in np.split(action, self.first_pair[1:-1])]
        self.shown_action = np.full(self.prior.actions, NONE)
        self.shown_action[self.prior.action] = action

    def running(self) -> AbstractContextManager[None]:
        return self.code.running(self.file)

    def restrict(self, state: int, legal: Bools) -> None:
        self.legal[state] = tuple(np.flatnonzero(legal).tolist())

    def act(self, state: int) -> int:
        legal = self.legal[state]
        action = self.learner.act(self.state[state], legal)
        if action not in legal:
            raise InputError(f"{self.file}: act chose {action!r} in state {self.state[state]}, not one of {legal}")
        return self.action.index(action, self.first_pair[state])

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        onward = () if terminated else self.legal[next_state]
        self.learner.observe(self.state[state], self.action[pair], reward, self.state[next_state], onward)
        if (terminated or truncated) and self.hears_endings:
            self.learner.end_episode(terminated, truncated)

    def policy(self) -> Floats:
        if not self.has_policy:
            return greedy_policy(self._by_pair("action_values"), self.prior.first_pair)
        weights, state = self._by_pair("policy"), owners(self.prior.first_pair)
        total = totals(state, weights)[state]
        if (wrong := (weights < 0) | ~(total > 0) | np.isinf(total)).any():
            problem = f"gives no probabilities over the legal actions of state {state[wrong.argmax()]}"
            raise InputError(f"{self.file}: policy {problem}")
        return weights / total

    def action_values(self) -> Floats | None:
        return self._by_pair("action_values") if hasattr(self.learner, "action_values") else None

    def _by_pair(self, method: str) -> Floats:
        with self.code.running(self.file):
            table = np.asarray(getattr(self.learner, method)(), float)
        if table.shape != self.shape:
            problem = f"should be indexed [state, action] and have the shape {self.shape}, not {table.shape}"
            raise InputError(f"{self.file}: {method} {problem}")
        return table[np.repeat(self.state, np.diff(self.first_pair)), self.action]


class ObservingAdapter(Observer):
    """Shows the user's object each state as a tuple of its variables."""

    def __init__(self, learner: Any, actions: int, code: Code, file: str) -> None:
        self.learner, self.actions, self.code, self.file = learner, actions, code, file

    def running(self) -> AbstractContextManager[None]:
        return self.code.running(self.file)

    def carry_over(self, earlier: Self, holds: Callable[[Transitions], Bools]) -> None:
        self.learner, self.code = earlier.learner, earlier.code

    def act(self, point: Floats, legal: Bools | None) -> int:
        choices = tuple(range(self.actions) if legal is None else np.flatnonzero(legal).tolist())
        action = self.learner.act(tuple(point.tolist()), choices)
        if action not in choices:
            raise InputError(
                f"{self.file}: act chose {action!r} in state {tuple(point.tolist())}, not one of {choices}"
            )
        return int(action)

    def observe(
        self, point: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        self.learner.observe(tuple(point.tolist()), action, reward, tuple(after.tolist()), terminated, truncated)

    def action_values(self, points: Floats) -> Floats:
        values = np.array([self.learner.action_values(tuple(point)) for point in points.tolist()], float)
        if values.shape[1:] != (self.actions,) or np.isnan(values).any():
            raise InputError(f"{self.file}: action_values(observation) should give {self.actions} numbers")
        return values


def _inverse(later: Ints, shown: Ints | list[int], size: int) -> Ints:
    """For each later number, what the earlier object called it, or `NONE`."""
    earlier = np.full(size, NONE)
    matched = np.flatnonzero((later[: len(shown)] != NONE) & (later[: len(shown)] < size))
    earlier[later[matched]] = np.asarray(shown)[matched]
    return earlier


def _offers(learner: Any, method: str, arguments: int) -> bool:
    """Whether it has this optional method, and not just something else by that name, such as `policy(state)`."""
    try:
        inspect.signature(getattr(learner, method)).bind(*range(arguments))
    except (AttributeError, TypeError):
        return False
    return True
