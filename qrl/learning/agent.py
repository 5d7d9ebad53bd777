"""An agent, and the one loop in which every agent meets its simulator.

Agents speak of *pairs*: a state and one of its legal actions, numbered as in `qrl.graph`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, Generic, Protocol, Self, TypeVar

from qrl.arrays import Bools, Floats, Ints
from qrl.compiled import hot_loop, inline_methods, specialised
from qrl.learning.matching import Matching
from qrl.simulation.monitor import Monitor, monitored_step, running
from qrl.simulation.simulator import current_state


class Agent(ABC):
    """One run of a learner."""

    @abstractmethod
    def act(self, state: int) -> int: ...

    @abstractmethod
    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        """After `terminated` the next state is worth nothing. After `truncated` it keeps its value."""

    @abstractmethod
    def policy(self) -> Floats:
        """Each pair's probability in its state: the agent's best guess, which is what gets scored."""

    def action_values(self) -> Floats | None:
        return None

    def groups(self) -> Ints | None:
        """Which states share what they learn, if any do."""
        return None

    def restrict(self, state: int, legal: Bools) -> None:
        """For a caller that finds out only as it goes which of a state's actions are legal."""
        raise NotImplementedError

    def bound_rewards(self, bounds: tuple[float, float]) -> None:  # noqa: B027 (most have no use for them)
        """For a caller that finds out only as it goes how large rewards can be."""

    def carry_over(self, earlier: Self, matching: Matching) -> None:
        """Before its first step, it takes what still holds from an agent that has learned in another task."""
        raise NotImplementedError

    def running(self) -> AbstractContextManager[None]:
        """What must hold around its steps, as for the user's code."""
        return nullcontext()

    def interact(self, monitor: Monitor) -> None:
        """Steps for as long as the monitor allows."""
        advance = specialised(_advance, monitor, 0)
        state, going = current_state(monitor.simulator), monitor.is_running
        with self.running():
            while going:
                pair = self.act(state)
                transition, now, going = advance(monitor, pair)
                self.observe(state, pair, *transition)
                state = now


@inline_methods
class Core(Protocol):
    """A named tuple of arrays and numbers, whose `act` and `observe` are compiled into the loop."""

    def act(self, state: int) -> int: ...

    def observe(
        self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool
    ) -> None: ...


@inline_methods
class Pausing(Protocol):
    def paused(self) -> bool:
        """A core may stop the loop, for work that is better done in Python."""
        return False


C = TypeVar("C", bound=Core)


class CompiledAgent(Agent, Generic[C]):
    def __init__(self, core: C) -> None:
        self.core = core

    def resume(self) -> None:
        """Does the work for which the core has paused."""
        raise NotImplementedError

    def act(self, state: int) -> int:
        return self._call(_act, state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        if self._call(_observe, state, pair, reward, next_state, terminated, truncated):
            self.resume()

    def interact(self, monitor: Monitor) -> None:
        while self._call(_interact, monitor):
            self.resume()

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        compiled = _compiled_for(function, type(self.core).__module__)
        return compiled(self.core, *arguments)


@cache
def _compiled_for(function: Callable[..., Any], module: str) -> Callable[..., Any]:
    return hot_loop(function, also=module)


def _interact(core: Any, monitor: Monitor) -> bool:
    """`Agent.interact`, compiled for one kind of core. Returns whether that has paused."""
    state = current_state(monitor.simulator)
    while running(monitor) and not core.paused():
        pair = core.act(state)
        reward, next_state, terminated, truncated = monitored_step(monitor, pair)
        core.observe(state, pair, reward, next_state, terminated, truncated)
        state = current_state(monitor.simulator) if terminated or truncated else next_state
    return core.paused()


def _act(core: Any, state: int) -> int:
    return core.act(state)


def _observe(
    core: Any, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool
) -> bool:
    core.observe(state, pair, reward, next_state, terminated, truncated)
    return core.paused()


@hot_loop
def _advance(monitor: Monitor, pair: int) -> tuple[tuple[float, int, bool, bool], int, bool]:
    return monitored_step(monitor, pair), current_state(monitor.simulator), running(monitor)
