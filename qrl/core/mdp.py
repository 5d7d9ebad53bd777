"""The one model of a task: a graph, and the numbers on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints, mask, offsets, renumber, run_starts
from qrl.core.errors import InputError
from qrl.core.graph import REDRAW, Graph
from qrl.core.termination import absorbing, default_wins
from qrl.core.words import whole_if_exact

MAX_STATES = 2_000_000
MAX_OUTCOMES = 50_000_000
MAX_REWARD = 1e100  # so that sums of squares stay finite
DEFAULT_DISCOUNT = 0.99
SUM_TOLERANCE = 0.0101  # readers take probabilities that sum this near to 1 as rounded, like 0.33 three times

StateName = str | int | tuple[int, int]  # a name, or [x, y] on a grid
Criterion = Literal["discounted", "average"]


class Outcomes(NamedTuple):
    """One outcome a row, in any order."""

    state: Ints
    action: Ints
    successor: Ints
    probability: Floats
    reward: Floats
    ends: Bools | None = None
    intended: Bools | None = None
    wins: Bools | None = None  # by default, every termination in a goal

    def where(self, kept: Bools) -> "Outcomes":
        return self if kept.all() else Outcomes._make(None if column is None else column[kept] for column in self)

    def terminating_in(self, states: Bools) -> "Outcomes":
        """Marks each outcome that enters one of the states as a termination."""
        ends = states[self.successor] if self.ends is None else states[self.successor] | self.ends
        return self._replace(ends=ends & (self.successor != REDRAW))


@dataclass(frozen=True, eq=False)
class Layout:
    """Where states lie on a grid, for tables and pictures only."""

    cells: Floats  # x and y of each state; NaN for one that has no place
    width: int
    height: int
    arrows: Floats | None = None  # x and y of each action's move
    corner: int = 0  # x and y of the top left cell
    axes: Sequence[str] = ("x", "y")
    picture: Ints | None = None  # the task's own, indexed [row, column, colour]

    @property
    def variables(self) -> dict[str, Floats]:
        return dict(zip("xy", self.cells.T.copy(), strict=True))


@dataclass(frozen=True, eq=False)
class Trajectories:
    """A log's steps, in the order in which they happened."""

    outcome: Ints  # with a horizon, that of the first layer
    episode: Ints  # counted from 0
    propensity: Floats  # the chance that the step's action had


@dataclass(frozen=True, eq=False)
class Logged:
    """What a model that is counted from a log rests on."""

    counts: Floats  # of each outcome
    unlogged: Bools  # the states in which the log merely stops
    episodes: int  # from which the start distribution is counted; 0 if it is given
    edges: dict[str, list[float]] = field(default_factory=dict)  # between the bins of each variable that was cut
    trajectories: Trajectories | None = None  # if it has propensities


@dataclass(frozen=True, eq=False, repr=False)
class MDP:
    graph: Graph
    probability: Floats  # of each outcome
    reward: Floats  # of each outcome
    start: Floats  # the probability that an episode begins in each state
    action_names: Sequence[str]
    names: Sequence[str] | None = None  # of the states; cells or numbers name them otherwise
    layout: Layout | None = None
    discount: float = DEFAULT_DISCOUNT  # under the average criterion it only guides the learners
    criterion: Criterion = "discounted"
    in_costs: bool = False  # whether its author speaks of costs, which are the rewards negated
    source: dict[str, Any] = field(default_factory=dict)  # the settings that built it
    variables: dict[str, Floats] = field(default_factory=dict)  # named numbers that describe each state
    texts: dict[str, list[str]] = field(default_factory=dict)  # what a variable's numbers stand for, if it holds text
    landmarks: dict[str, dict[str, float]] = field(default_factory=dict)  # named places, by some variables' values
    estimated: str = ""  # why the numbers are only estimates, if they are
    logged: Logged | None = None
    remarks: Sequence[str] = ()  # for the report, on how the task was read
    horizon: int | None = None  # if set, the states are that many layers, one for each step of an episode
    untimed: Graph | None = None  # the graph that each layer repeats

    @classmethod
    def from_outcomes(cls, rows: Outcomes, start: Floats, goal: Bools | None = None, **rest: Any) -> "MDP":
        """Takes a task as its author wrote it, and works out its terminations and, unless named, its goals.

        `start` holds weights. An absorbing state keeps its actions only if an episode can begin in it.
        """
        states = len(start)
        rows = rows.where(rows.probability > 0)
        sinks = absorbing(states, rows.state, rows.successor, rows.reward)
        rows = rows.terminating_in(sinks).where((~sinks | (start > 0))[rows.state])
        mdp = cls.as_listed(rows, start, np.zeros(states, bool) if goal is None else goal, **rest)
        if goal is not None:
            return mdp
        wins = default_wins(mdp.graph, mdp.probability, mdp.reward)
        return replace(mdp, graph=replace(mdp.graph, wins=wins, goal=mask(mdp.graph.successor[wins], states)))

    @classmethod
    def as_listed(cls, rows: Outcomes, start: Floats, goal: Bools, **rest: Any) -> "MDP":
        """Sorts the rows, drops impossible ones, joins equal ones and makes each pair sum to 1."""
        states, actions = len(start), len(rest["action_names"])
        refuse_oversize(states, len(rows.state))
        terminal = np.bincount(rows.state, minlength=states) == 0
        if not start[~terminal].any() or start[terminal].any():
            raise InputError("start: an episode must begin in a state that has an action")
        ends = np.asarray(rows.terminating_in(terminal).ends)
        wins = ends & goal[rows.successor] & (True if rows.wins is None else rows.wins)

        pair = rows.state.astype(np.int64) * actions + rows.action
        move = 2 * (rows.successor - REDRAW) + ends
        order = np.argsort(renumber(pair) * np.int64(2 * states + 2) + move, kind="stable")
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
            wins=np.logical_or.reduceat(wins[order], kept),
            goal=goal,
            starts=start > 0,
        )
        return cls(graph, probability, reward, start / start.sum(), **rest)

    @property
    def states(self) -> int:
        return self.graph.states

    @property
    def layer_size(self) -> int:
        """The states of one step of a horizon, and without one all states."""
        return self.states // (self.horizon or 1)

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

    @property
    def timeless_variables(self) -> dict[str, Floats]:
        """With a horizon, the last variable is the time."""
        return dict([*self.variables.items()][: -1 if self.horizon else None])

    def shown(self, variable: str, number: float) -> str | float:
        """Returns a value of a variable as its author wrote it: as text, as a whole number, or else as it is."""
        if variable in self.texts and number >= 0:
            return self.texts[variable][int(number)]
        return whole_if_exact(number)

    @property
    def tries(self) -> Ints | None:
        """How often each pair was logged."""
        return None if self.logged is None else np.bincount(self.graph.pair_of_outcome, self.logged.counts).astype(int)

    def outcomes(self) -> Outcomes:
        graph = self.graph
        moves = graph.origin, graph.action[graph.pair_of_outcome], graph.successor
        return Outcomes(*moves, self.probability, self.reward, graph.ends, graph.intended, graph.wins)

    def restricted(self, pairs: Bools, outcomes: Bools | None = None) -> "MDP":
        """Keeps only these pairs, at least one in each state that has any, and only these of their outcomes."""
        graph, kept = self.graph, pairs[self.graph.pair_of_outcome] & (True if outcomes is None else outcomes)
        smaller = replace(
            graph,
            first_pair=offsets(np.bincount(graph.state_of_pair[pairs], minlength=self.states)),
            action=graph.action[pairs],
            first_outcome=offsets(np.bincount(graph.pair_of_outcome[kept], minlength=graph.pairs)[pairs]),
            **{name: getattr(graph, name)[kept] for name in ("successor", "ends", "intended", "wins")},
        )
        return replace(
            self, graph=smaller, probability=self.probability[kept], reward=self.reward[kept], untimed=None, logged=None
        )

    def first_name(self, states: Bools) -> str:
        """Names the first of the marked states, for a message."""
        return self.state_names[int(states.argmax())]

    def find(self, names: Sequence[StateName], key: str) -> Ints:
        """Returns the states with these names or at these cells. `key` is the setting to blame."""
        return find_states(self.state_names, self.layout, names, key)

    def expected(self, per_outcome: Floats | Bools) -> Floats:
        """Returns the mean, for each pair, of something that depends on the outcome."""
        return np.add.reduceat(self.probability * per_outcome, self.graph.first_outcome[:-1])

    def start_value(self, values: Floats) -> float:
        starts = self.graph.starts
        return float((self.start[starts] * values[starts]).sum())

    def with_redraw(self, values: Floats) -> Floats:
        """Returns the states' values and then that of a redraw, which the successor `REDRAW` indexes."""
        return np.append(values, self.start_value(values))

    def with_discount(self, discount: float | None) -> "MDP":
        if discount is not None and not 0 <= discount <= 1:
            raise InputError(f"discount: should be from 0 to 1, not {discount!r}")
        return self if discount is None else replace(self, discount=discount)

    def __repr__(self) -> str:
        criterion = "average reward" if self.criterion == "average" else f"discount {self.discount}"
        return f"MDP({self.states:,} states, {len(self.action_names)} actions, {criterion})"


def refuse_oversize(states: int, outcomes: int) -> None:
    for count, limit, what in ((states, MAX_STATES, "states"), (outcomes, MAX_OUTCOMES, "outcomes")):
        if count > limit:
            raise InputError(f"the task would have {count:,} {what}; the limit is {limit:,}")


def find_states(all_names: Sequence[str], layout: Layout | None, names: Sequence[StateName], key: str) -> Ints:
    known = {normalize("NFC", name): state for state, name in enumerate(all_names)}
    found: list[int] = []
    for name in names:
        if isinstance(name, tuple | list):  # a cell may hold several states
            matches = [] if layout is None else np.flatnonzero((layout.cells == name).all(axis=1)).tolist()
        else:
            matches = [known[text]] if (text := normalize("NFC", str(name))) in known else []
        if not matches:
            raise InputError(
                f"{key}: the task has no state {tuple(name) if isinstance(name, tuple | list) else str(name)!r}"
            )
        found += matches
    return np.array(found, np.int32)
