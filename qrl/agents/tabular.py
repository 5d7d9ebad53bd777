"""Agents whose observations are states' numbers, and the compiled loop that is their fast path.

Inside, they speak of *pairs*: a state and one of its legal actions, numbered as in `qrl.core.graph`.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from qrl.agents.base import Agent
from qrl.agents.prior import PriorKnowledge, bounds_so_far
from qrl.agents.saving import Arrays, stored
from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import hot_loop, inline_methods
from qrl.core.policy import greedy_policy
from qrl.simulation.monitor import Monitor, monitored_step, running
from qrl.simulation.simulator import current_state


class TabularAgent(Agent):
    def __init__(self, prior: PriorKnowledge) -> None:
        self.prior = prior
        self._by_state: Floats | None = None  # its action values, until the next step

    @abstractmethod
    def pair_values(self) -> Floats | None:
        """Returns its estimate of Q for all pairs at once, unless it has only a policy."""

    def policy(self) -> Floats:
        """Returns each pair's probability in its state under the policy that is evaluated."""
        return greedy_policy(np.asarray(self.pair_values()), self.prior.first_pair)

    def groups(self) -> Ints | None:
        """Returns a label for each state, if some states share what they learn."""
        return None

    def action_values(self, observations: Ints) -> Floats:
        if self._by_state is None:
            q = self.pair_values()
            self._by_state = (self.policy() if q is None else q).reshape(-1, self.prior.actions)
        return self._by_state[observations]


@inline_methods
class Core(Protocol):
    """A named tuple of arrays and numbers, whose methods are compiled into the loop."""

    def act(self, state: int) -> int: ...

    def observe(
        self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool
    ) -> None: ...

    def paused(self) -> bool:
        """A core may stop the loop, for work that is better done in Python."""
        return False


@stored("offered masked reward_bounds=rewards_seen =core")
class CompiledAgent(TabularAgent):
    """On a table it runs in `interact`. Elsewhere every state has a pair for every action, and it finds out step by
    step which of them are legal and how large the rewards get."""

    def __init__(self, prior: PriorKnowledge, core: Any) -> None:
        super().__init__(prior)
        self.core, self.rewards_seen = core, np.array([np.inf, -np.inf])  # the least and the greatest

    @cached_property
    def offered(self) -> Bools:
        """Which actions have ever been legal in each state, once it is `masked`."""
        return np.ones((self.prior.states, self.prior.actions), bool)

    @cached_property
    def masked(self) -> Bools:
        return np.zeros(self.prior.states, bool)

    def interact(self, monitor: Monitor) -> None:
        """Steps for as long as the monitor allows."""
        while compiled_call(_interact, self.core, monitor):
            self.resume()

    def act(self, observation: int, legal: Bools | None) -> int:
        if legal is not None:
            self._offer(observation, legal)
        allowed = self.offered[observation] if legal is None else legal
        action = self.choose_pair(observation) - observation * self.prior.actions
        return action if allowed[action] else self.greedy_action(observation, allowed)

    def observe(
        self, observation: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        seen, pair, self._by_state = self.rewards_seen, observation * self.prior.actions + action, None
        if not self.offered[observation, action]:
            self._offer(observation, np.arange(self.prior.actions) == action)
        if not seen[0] <= reward <= seen[1]:
            seen[:] = min(seen[0], reward), max(seen[1], reward)
            self.bound_rewards(bounds_so_far(*seen))
        self.observe_pair(observation, pair, reward, after, terminated, truncated)

    def greedy_action(self, observation: int, legal: Bools | None) -> int:
        return super().greedy_action(observation, self.offered[observation] if legal is None else legal)

    def choose_pair(self, state: int) -> int:
        return compiled_call(_act, self.core, state)

    def observe_pair(self, *step: Any) -> None:
        if compiled_call(observe_and_pause, self.core, *step):
            self.resume()

    def resume(self) -> None:
        """Does the work for which the core has paused."""

    def restrict(self, state: int, legal: Bools) -> None:
        """Leaves the state's other actions out of its plans."""

    def bound_rewards(self, bounds: tuple[float, float]) -> None:
        self.prior = replace(self.prior, reward_bounds=bounds)

    def load_state(self, arrays: Arrays) -> None:
        self.bound_rewards(bounds_so_far(*arrays["reward_bounds"]))
        super().load_state(arrays)

    def _offer(self, state: int, offered: Bools) -> None:
        legal = offered | self.offered[state] if self.masked[state] else offered
        self.masked[state] = True
        if (legal != self.offered[state]).any():
            self.offered[state], self._by_state = legal, None
            self.restrict(state, legal)


def compiled_call(function: Callable[..., Any], core: Any, *arguments: Any) -> Any:
    """Calls the function as compiled for this kind of core."""
    return _compiled_for(function, type(core).__module__)(core, *arguments)


@cache
def _compiled_for(function: Callable[..., Any], module: str) -> Callable[..., Any]:
    return hot_loop(function, also=module)


def _interact(core: Core, monitor: Monitor) -> bool:
    state = current_state(monitor.simulator)
    while running(monitor) and not core.paused():
        pair = core.act(state)
        reward, next_state, terminated, truncated = monitored_step(monitor, pair)
        core.observe(state, pair, reward, next_state, terminated, truncated)
        state = current_state(monitor.simulator) if terminated or truncated else next_state
    return core.paused()


def _act(core: Core, state: int) -> int:
    return core.act(state)


def observe_and_pause(
    core: Core, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool
) -> bool:
    core.observe(state, pair, reward, next_state, terminated, truncated)
    return core.paused()
