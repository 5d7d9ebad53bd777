"""An agent that is shown the variables of each state that it reaches, in place of the state's number."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Self

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.errors import InputError
from qrl.learning.agent import Agent
from qrl.learning.discrete.points import numbers_in
from qrl.learning.matching import Matching
from qrl.learning.policy import greedy_policy
from qrl.learning.saved_state import Arrays
from qrl.learning.transitions import Transitions
from qrl.mdp import MDP


class Observer(ABC):
    """A *point* holds the variables of one state. Actions count from 0."""

    @abstractmethod
    def act(self, point: Floats, legal: Bools | None) -> int:
        """With no mask, all actions are legal."""

    @abstractmethod
    def observe(
        self, point: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None: ...

    @abstractmethod
    def action_values(self, points: Floats) -> Floats:
        """Its best guess, indexed [point, action]. Being asked teaches it nothing."""

    def best(self, point: Floats, legal: Bools | None) -> int:
        q = self.action_values(point[None])[0]
        choices = np.arange(len(q)) if legal is None else np.flatnonzero(legal)
        return int(choices[q[choices].argmax()])

    def running(self) -> AbstractContextManager[None]:
        """What must hold around its steps, as for the user's code."""
        return nullcontext()

    def policy_changed_since(self, step: int) -> bool:
        """If not, it need not be scored again."""
        return True

    def visited(self) -> Floats:
        """The points at which it has acted, if it keeps them."""
        raise NotImplementedError

    def effects(self, points: Floats) -> Floats | None:
        """The mean change that it expects, indexed [point, action, variable]."""
        return None

    def carry_over(self, earlier: Self, holds: Callable[[Transitions], Bools]) -> None:
        """Before its first step. `holds` says which earlier steps still stand, by the later task's legal actions."""
        raise NotImplementedError

    def state(self) -> Arrays | None:
        """All that it has learned, if it can be saved."""
        return None

    def load_state(self, arrays: Arrays) -> None:
        """Into a new agent with the same settings."""
        raise NotImplementedError


class TableObserver(Agent):
    """Shows an observer the states of a table by their variables, each only once it is reached."""

    def __init__(self, observer: Observer, mdp: MDP, points: Floats) -> None:
        self.observer, self.graph, self.points = observer, mdp.graph, points
        self.legal = np.zeros((mdp.states, len(mdp.action_names)), bool)
        self.legal[self.graph.state_of_pair, self.graph.action] = True

    def act(self, state: int) -> int:
        legal = self.legal[state]
        return self.graph.first_pair[state] + np.count_nonzero(legal[: self.observer.act(self.points[state], legal)])

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        point, after = self.points[state], self.points[next_state]
        after = point if np.isnan(after[0]) else after  # an ending may have no variables
        self.observer.observe(point, int(self.graph.action[pair]), reward, after, terminated, truncated)

    def running(self) -> AbstractContextManager[None]:
        return self.observer.running()

    def carry_over(self, earlier: Self, matching: Matching) -> None:
        kept = np.flatnonzero(~matching.changed & ~earlier.graph.terminal)
        same_actions = np.array_equal(matching.action, np.arange(self.legal.shape[1]))
        if not (same_actions and np.array_equal(earlier.points[kept], self.points[matching.state[kept]])):
            raise InputError("after: a learner that knows observations needs the same variables and actions in both")

        def holds(steps: Transitions) -> Bools:
            places = np.nan_to_num(earlier.points, nan=np.inf)
            state, successor = numbers_in(places, steps.before), numbers_in(places, steps.after)
            pair = earlier.graph.pair_of(state, steps.action)
            return matching.holds(pair, successor) & (pair >= 0)

        self.observer.carry_over(earlier.observer, holds)

    def groups(self) -> Ints | None:
        """The states in which it expects each action to do the same, to a tenth of a unit."""
        acting = ~self.graph.terminal
        if (effects := self.observer.effects(self.points[acting])) is None:
            return None
        described = np.full((self.graph.states, effects[0].size), np.inf)
        described[acting] = effects.reshape(len(effects), -1).round(1)
        return np.unique(described, axis=0, return_inverse=True)[1]

    def policy(self) -> Floats:
        return greedy_policy(self.action_values(), self.graph.first_pair)

    def action_values(self) -> Floats:
        acting = ~self.graph.terminal
        with self.running():
            return self.observer.action_values(self.points[acting])[self.legal[acting]]


def points_of(mdp: MDP) -> Floats:
    """Indexed [state, variable]."""
    if not mdp.variables:
        raise InputError("knows: observations needs a task whose states have variables")
    points = np.column_stack([*mdp.variables.values()]).astype(float)
    acting = points[~mdp.graph.terminal]
    if len(np.unique(acting, axis=0)) < len(acting):
        raise InputError("knows: observations needs variables that tell all states apart")
    return points
