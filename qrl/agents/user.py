"""The user's own object as an agent. It sees plain numbers and tuples, and its mistakes are named."""

import inspect
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np

from qrl.agents.base import Agent
from qrl.agents.common.counts import NONE
from qrl.agents.common.matching import Matching
from qrl.agents.prior import GraphKnowledge, PriorKnowledge
from qrl.agents.tabular import TabularAgent
from qrl.core.arrays import Bools, Floats, Ints, owners, totals
from qrl.core.errors import InputError
from qrl.core.policy import greedy_policy
from qrl.core.user_code import Code


class UserAgent(Agent):
    """Shows the object each observation as a tuple of its variables."""

    def __init__(self, learner: Any, actions: int, code: Code, file: str) -> None:
        self.learner, self.code, self.file = learner, code, file
        self.action = list(range(actions))  # the number by which the object knows each action
        self._tuples: dict[bytes, tuple[int, ...]] = {}  # of the masks so far

    def running(self) -> AbstractContextManager[None]:
        return self.code.running(self.file)

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        self.learner, self.code = earlier.learner, earlier.code

    def act(self, observation: Any, legal: Bools | None) -> int:
        return self._ask(tuple(observation.tolist()), self._listed(legal))

    def observe(
        self, observation: Any, action: int, reward: float, after: Any, terminated: bool, truncated: bool
    ) -> None:
        self.learner.observe(tuple(observation.tolist()), action, reward, tuple(after.tolist()), terminated, truncated)

    def action_values(self, observations: np.ndarray) -> Floats:
        values = np.array([self.learner.action_values(tuple(each)) for each in observations.tolist()], float)
        if values.shape[1:] != (len(self.action),) or np.isnan(values).any():
            raise InputError(f"{self.file}: action_values(observation) should give {len(self.action)} numbers")
        return values

    def _ask(self, state: Any, legal: tuple[int, ...]) -> int:
        if (action := self.learner.act(state, legal)) not in legal:
            raise InputError(f"{self.file}: act chose {action!r} in state {state}, not one of {legal}")
        return self.action.index(action)

    def _listed(self, legal: Bools | None) -> tuple[int, ...]:
        if legal is None:
            return tuple(self.action)
        if (key := legal.tobytes()) not in self._tuples:
            self._tuples[key] = tuple(self.action[action] for action in np.flatnonzero(legal))
        return self._tuples[key]


class TabularUserAgent(TabularAgent, UserAgent):
    """Shows the object each state's number, which after another task is the number that it had there."""

    def __init__(self, learner: Any, prior: PriorKnowledge, code: Code, file: str) -> None:
        TabularAgent.__init__(self, prior)
        UserAgent.__init__(self, learner, prior.actions, code, file)
        if _offers(learner, "action_values", 1) and not _offers(learner, "action_values", 0):
            raise InputError(f"{file}: its action_values takes an observation, so it needs knows: observations")
        self.has_end_episode, self.has_policy = _offers(learner, "end_episode", 2), _offers(learner, "policy", 0)
        self.shape = prior.states, prior.actions
        self._renumber(np.arange(prior.states), np.arange(prior.actions))

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        """Calls the object's own `carry_over`. Without one, the earlier object goes on."""
        states = _inverse(matching.state, earlier.number, self.prior.states)
        known = np.where(np.bincount(earlier.prior.action) > 0, earlier.action, NONE)
        actions = _inverse(matching.action, known, self.prior.actions)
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
        self._renumber(states, actions)

    def act(self, observation: int, legal: Bools | None) -> int:
        self.legal[observation] = self._listed(legal)
        return self._ask(self.number[observation], self.legal[observation])

    def observe(
        self, observation: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        onward, self._by_state = () if terminated else self.legal[after], None
        self.learner.observe(self.number[observation], self.action[action], reward, self.number[after], onward)
        if (terminated or truncated) and self.has_end_episode:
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

    def pair_values(self) -> Floats | None:
        return self._by_pair("action_values") if hasattr(self.learner, "action_values") else None

    def _renumber(self, state: Ints, action: Ints) -> None:
        self.number, self.action = state.tolist(), action.tolist()
        self.legal = [tuple(own.tolist()) for own in np.split(action[self.prior.action], self.prior.first_pair[1:-1])]
        self._cells = state[owners(self.prior.first_pair)], action[self.prior.action]

    def _by_pair(self, method: str) -> Floats:
        with self.running():
            table = np.asarray(getattr(self.learner, method)(), float)
        if table.shape != self.shape:
            problem = f"should be indexed [state, action] and have the shape {self.shape}, not {table.shape}"
            raise InputError(f"{self.file}: {method} {problem}")
        return table[self._cells]


def _inverse(later: Ints, shown: Ints | list[int], size: int) -> Ints:
    """Returns, for each later number, what the earlier object called it, or `NONE`."""
    earlier = np.full(size, NONE)
    matched = np.flatnonzero((later[: len(shown)] != NONE) & (later[: len(shown)] < size))
    earlier[later[matched]] = np.asarray(shown)[matched]
    return earlier


def _offers(learner: Any, method: str, arguments: int) -> bool:
    """Returns whether it has this optional method, and not another by that name, such as `policy(state)`."""
    try:
        inspect.signature(getattr(learner, method)).bind(*range(arguments))
    except (AttributeError, TypeError):
        return False
    return True
