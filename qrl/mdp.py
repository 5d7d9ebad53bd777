"""The one model of a task: a graph, and the numbers on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints, offsets, run_starts
from qrl.errors import InputError
from qrl.graph import REDRAW, Graph

MAX_STATES = 2_000_000
MAX_OUTCOMES = 50_000_000
DEFAULT_DISCOUNT = 0.99
SUM_TOLERANCE = 0.0101  # readers take probabilities that sum this near to 1 as rounded, like 0.33 three times

StateName = str | int | tuple[int, int]  # a name, or [x, y] on a grid


class Outcomes(NamedTuple):
    """One outcome a row, in any order."""

    state: Ints
    action: Ints
    successor: Ints
    probability: Floats
    reward: Floats
    ends: Bools | None = None
    intended: Bools | None = None


@dataclass(frozen=True, eq=False)
class Layout:
    """Where states lie on a grid, for tables and pictures only."""

    cells: Floats  # x and y of each state; NaN for one that has no place
    width: int
    height: int
    arrows: Floats | None = None  # x and y of each action's move
    corner: int = 0  # x and y of the top left cell
    axes: Sequence[str] = ("x", "y")


@dataclass(frozen=True, eq=False, repr=False)
class MDP:
    graph: Graph
    probability: Floats  # of each outcome
    reward: Floats  # of each outcome
    start: Floats  # the probability that an episode begins in each state
    action_names: Sequence[str]
    names: Sequence[str] | None = None  # of the states; cells or numbers name them otherwise
    layout: Layout | None = None
    discount: float = DEFAULT_DISCOUNT
    source: dict[str, Any] = field(default_factory=dict)  # the settings that built it

    @classmethod
    def from_outcomes(cls, rows: Outcomes, start: Floats, goal: Bools | None = None, **rest: Any) -> "MDP":
        """Sorts the rows, drops impossible ones, joins equal ones and makes each pair sum to 1.

        `start` holds weights. The goals default to the endings that pay best.
        """
        states, actions = len(start), len(rest["action_names"])
        refuse_oversize(states, len(rows.state))
        terminal = np.bincount(rows.state, minlength=states) == 0
        if not start[~terminal].any() or start[terminal].any():
            raise InputError("start: an episode must begin in a state that has an action")
        ends = terminal[rows.successor] if rows.ends is None else terminal[rows.successor] | rows.ends
        ends &= rows.successor != REDRAW

        pair = rows.state.astype(np.int64) * actions + rows.action
        order = np.lexsort((2 * rows.successor + ends, pair))
        order = order[rows.probability[order] > 0]
        pair, successor, ends, reward = pair[order], rows.successor[order], ends[order], rows.reward[order]
        kept = np.flatnonzero(run_starts(pair, successor, ends, reward))
        probability = np.add.reduceat(rows.probability[order], kept, dtype=float)
        intended = np.zeros(len(order), bool) if rows.intended is None else rows.intended[order]
        pair, successor, ends, reward = pair[kept], successor[kept], ends[kept], reward[kept].astype(float)

        first = np.flatnonzero(run_starts(pair))
        sizes = np.diff(first, append=len(pair))
        probability /= np.repeat(np.add.reduceat(probability, first), sizes)
        graph = Graph(
            first_pair=offsets(np.bincount(pair[first] // actions, minlength=states)),
            action=(pair[first] % actions).astype(np.int32),
            first_outcome=offsets(sizes),
            successor=successor.astype(np.int32),
            ends=ends,
            intended=np.logical_or.reduceat(intended, kept),
            goal=_best_paying(states, successor[ends], reward[ends]) if goal is None else goal,
            starts=start > 0,
        )
        return cls(graph, probability, reward, start / start.sum(), **rest)

    @property
    def states(self) -> int:
        return self.graph.states

    @cached_property
    def reward_bounds(self) -> tuple[float, float]:
        return float(self.reward.min()), float(self.reward.max())

    @cached_property
    def state_names(self) -> Sequence[str]:
        if self.names is not None:
            return self.names
        if self.layout is None:
            return [str(state) for state in range(self.states)]
        return [f"({x},{y})" for x, y in self.layout.cells.astype(int).tolist()]

    def outcomes(self) -> Outcomes:
        graph = self.graph
        action = graph.action[graph.pair_of_outcome]
        return Outcomes(
            graph.origin, action, graph.successor, self.probability, self.reward, graph.ends, graph.intended
        )

    def first_name(self, states: Bools) -> str:
        """Of the marked states, for a message."""
        return self.state_names[int(states.argmax())]

    def find(self, names: Sequence[StateName], key: str) -> Ints:
        """The states with these names or at these cells. `key` is the setting to blame."""
        known: dict[object, int] = {name: state for state, name in enumerate(self.state_names)}
        if self.layout is not None:
            known |= {(x, y): state for state, (x, y) in enumerate(self.layout.cells.tolist())}
        wanted = [name if isinstance(name, tuple) else str(name) for name in names]
        for name in wanted:
            if name not in known:
                raise InputError(f"{key}: the task has no state {name!r}")
        return np.array([known[name] for name in wanted], np.int32)

    def expected(self, per_outcome: Floats | Bools) -> Floats:
        """The mean, for each pair, of something that depends on the outcome."""
        return np.add.reduceat(self.probability * per_outcome, self.graph.first_outcome[:-1])

    def start_value(self, values: Floats) -> float:
        starts = self.graph.starts
        return float((self.start[starts] * values[starts]).sum())

    def with_redraw(self, values: Floats) -> Floats:
        """The states' values and then that of a redraw, which the successor `REDRAW` indexes."""
        return np.append(values, self.start_value(values))

    def with_discount(self, discount: float) -> "MDP":
        return replace(self, discount=discount)

    def __repr__(self) -> str:
        return f"MDP({self.states:,} states, {len(self.action_names)} actions, discount {self.discount})"


def refuse_oversize(states: int, outcomes: int) -> None:
    for count, limit, what in ((states, MAX_STATES, "states"), (outcomes, MAX_OUTCOMES, "outcomes")):
        if count > limit:
            raise InputError(f"the task would have {count:,} {what}; the limit is {limit:,}")


def _best_paying(states: int, ending: Ints, reward: Floats) -> Bools:
    pay = np.full(states, -np.inf)
    np.maximum.at(pay, ending, reward)
    return np.isfinite(pay) & (pay == pay.max())
