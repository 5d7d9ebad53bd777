"""The shape of a task: what can lead where, with no probability and no reward.

Three nested levels lie in flat arrays. State `s` has the *pairs* `first_pair[s]:first_pair[s + 1]`,
one for each legal action, and pair `p` has the *outcomes* `first_outcome[p]:first_outcome[p + 1]`.
An illegal action has no pair, so it can enter no maximum. A state with no pair is terminal.
Action values and policies are arrays over pairs.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints, mask, offsets, owners, reduce_rows, run_starts
from qrl.core.compiled import hot_loop, kernel

REDRAW = -1  # the successor of an outcome that draws the next state from the start distribution
UNREACHABLE = np.iinfo(np.int32).max


class GraphArrays(NamedTuple):
    """The parts of a graph that compiled code reads."""

    first_pair: Ints
    first_outcome: Ints
    successor: Ints
    ends: Bools
    intended: Bools
    wins: Bools


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    first_pair: Ints
    action: Ints  # of each pair
    first_outcome: Ints
    successor: Ints  # of each outcome, sorted within a pair
    ends: Bools  # whether an outcome ends the episode
    intended: Bools  # whether an outcome is the one that its action is meant to have, where the task says
    wins: Bools  # whether an outcome ends the episode in success
    goal: Bools  # of each state; every win leads to one
    starts: Bools  # whether an episode can begin in a state

    @classmethod
    def unmarked(cls, first_pair: Ints, action: Ints, first_outcome: Ints, successor: Ints, ends: Bools) -> "Graph":
        """Makes a graph as a learner finds one out, with no intended outcome, goal or start."""
        no_outcomes, no_states = np.zeros_like(ends), np.zeros(len(first_pair) - 1, bool)
        return cls(first_pair, action, first_outcome, successor, ends, no_outcomes, no_outcomes, no_states, no_states)

    @property
    def states(self) -> int:
        return len(self.first_pair) - 1

    @property
    def pairs(self) -> int:
        return len(self.action)

    @property
    def arrays(self) -> GraphArrays:
        return GraphArrays._make(getattr(self, name) for name in GraphArrays._fields)

    @cached_property
    def terminal(self) -> Bools:
        return np.diff(self.first_pair) == 0

    @cached_property
    def state_of_pair(self) -> Ints:
        return owners(self.first_pair)

    @cached_property
    def pair_of_outcome(self) -> Ints:
        return owners(self.first_outcome)

    @cached_property
    def origin(self) -> Ints:
        """The state that each outcome leaves."""
        return owners(self.first_outcome[self.first_pair])

    def pair_of(self, state: Ints, action: Ints) -> Ints:
        """Returns -1 where the action is illegal, or either number is -1."""
        width = np.int64(max(self.action.max(), action.max()) + 1)
        listed, wanted = self.state_of_pair * width + self.action, state * width + action
        pair = np.minimum(np.searchsorted(listed, wanted), self.pairs - 1)
        return np.where((listed[pair] == wanted) & (state >= 0) & (action >= 0), pair, -1)

    def enters(self, states: Bools) -> Bools:
        """Returns the outcomes that move into one of `states`."""
        return states[self.successor] & (self.successor != self.origin) & (self.successor != REDRAW)

    def any_outcome(self, marked: Bools) -> Bools:
        """Returns the pairs with a marked outcome."""
        return reduce_rows(np.logical_or, marked, self.first_outcome, False)

    def any_pair(self, marked: Bools) -> Bools:
        """Returns the states with a marked pair."""
        return reduce_rows(np.logical_or, marked, self.first_pair, False)

    def best_value(self, q: Floats) -> Floats:
        """Returns each state's greatest action value, and 0 in terminal states."""
        return reduce_rows(np.maximum, q, self.first_pair, 0.0)

    def greedy(self, q: Floats) -> Bools:
        """Returns the pairs that tie for their state's greatest value."""
        return q >= self.best_value(q)[self.state_of_pair]

    def evenly(self, chosen: Bools) -> Floats:
        """Returns the policy that splits each state's probability evenly over its chosen pairs."""
        ties = np.bincount(self.state_of_pair, chosen, self.states)
        return chosen / np.maximum(ties, 1)[self.state_of_pair]

    def without_repeats(self) -> "Graph":
        """Lists each successor once a pair, as a repeat would give away that the reward varies."""
        kept = np.flatnonzero(run_starts(self.pair_of_outcome, self.successor, self.ends))
        return replace(
            self,
            first_outcome=offsets(np.bincount(self.pair_of_outcome[kept], minlength=self.pairs)),
            successor=self.successor[kept],
            ends=self.ends[kept],
            intended=np.logical_or.reduceat(self.intended, kept),
            wins=np.logical_or.reduceat(self.wins, kept),
        )

    @cached_property
    def unrolled(self) -> "Graph":
        """The same graph with no `REDRAW`: one last state, whose one action leads to every start."""
        if not (self.successor == REDRAW).any():
            return self
        starts = np.flatnonzero(self.starts)
        no = np.zeros(len(starts), bool)
        successor = np.where(self.successor == REDRAW, self.states, self.successor)
        return Graph(
            first_pair=np.append(self.first_pair, np.int32(self.pairs + 1)),
            action=np.append(self.action, np.int32(0)),
            first_outcome=np.append(self.first_outcome, np.int32(len(successor) + len(starts))),
            successor=np.append(successor, starts.astype(np.int32)),
            ends=np.append(self.ends, no),
            intended=np.append(self.intended, no),
            wins=np.append(self.wins, no),
            goal=np.append(self.goal, False),
            starts=np.append(self.starts, False),
        )

    @cached_property
    def arrivals(self) -> tuple[Ints, Ints]:
        """The offsets and pairs that list, for each state of the unrolled graph, what leads there and goes on."""
        whole = self.unrolled
        return _arrivals(whole.states, whole.first_outcome, whole.successor, whole.ends)

    def steps_to(self, finishing: Bools, usable: Bools | None = None) -> Ints:
        """Returns the fewest possible steps until a `finishing` pair is done. Only `usable` pairs are taken."""
        whole = self.unrolled
        allowed = np.ones(whole.pairs, bool)
        if usable is not None:
            allowed[: self.pairs] = usable
        last = np.flatnonzero(mask(self.state_of_pair[finishing & allowed[: self.pairs]], self.states))
        return _search(*self.arrivals, whole.state_of_pair, allowed, last, 1)[: self.states]

    def closed(self, pairs: Bools) -> Bools:
        """Returns the largest subset of the pairs that never goes on to a state with no pair in the subset."""
        whole = self.unrolled
        kept = np.append(pairs, np.ones(whole.pairs - self.pairs, bool))
        left = np.bincount(whole.state_of_pair[kept], minlength=whole.states)
        _drop_dead_ends(*self.arrivals, whole.state_of_pair, kept, left, np.flatnonzero(left == 0))
        return kept[: self.pairs]

    @cached_property
    def goal_distance(self) -> Ints:
        return np.where(self.goal, 0, self.steps_to(self.any_outcome(self.wins)))

    @cached_property
    def start_distance(self) -> Ints:
        """The fewest steps after which an episode can be in each state and go on."""
        return self._steps_from_start(np.ones(self.pairs, bool))

    def reached_by(self, pairs: Bools) -> Bools:
        """Returns the states in which an episode can come to take an action, if it takes only these pairs."""
        return (self._steps_from_start(pairs) != UNREACHABLE) & ~self.terminal

    def _steps_from_start(self, pairs: Bools) -> Ints:
        first, outcomes = self.first_outcome[self.first_pair], np.arange(len(self.ends), dtype=np.int32)
        goes_on = ~self.ends & (self.successor != REDRAW) & pairs[self.pair_of_outcome]
        return _search(first, outcomes, self.successor, goes_on, np.flatnonzero(self.starts), 0)

    @cached_property
    def reachable(self) -> Bools:
        """The states that an episode can visit or end in."""
        visited = self.start_distance != UNREACHABLE
        return visited | mask(self.successor[self.ends & visited[self.origin]], self.states)

    @property
    def acting(self) -> Bools:
        """The states in which an episode can come to take an action."""
        return (self.start_distance != UNREACHABLE) & ~self.terminal

    @cached_property
    def runs_out(self) -> bool:
        """Whether an episode's length is fixed by its start, whatever is done."""
        left = self.steps_to(self.any_outcome(self.ends))
        return bool((np.where(self.ends, 0, left[self.successor]) == left[self.origin] - 1).all())


@kernel
def _arrivals(states: int, first_outcome: Ints, successor: Ints, ends: Bools) -> tuple[Ints, Ints]:
    first = np.zeros(states + 2, np.int32)
    for outcome in range(len(successor)):
        first[successor[outcome] + 2] += not ends[outcome]
    for state in range(states):
        first[state + 2] += first[state + 1]
    pairs = np.empty(first[-1], np.int32)
    for pair in range(len(first_outcome) - 1):
        for outcome in range(first_outcome[pair], first_outcome[pair + 1]):
            if not ends[outcome]:
                pairs[first[successor[outcome] + 1]] = pair
                first[successor[outcome] + 1] += 1
    return first[:-1], pairs


def _search(first: Ints, edges: Ints, head: Ints, allowed: Bools, sources: Ints, initial: int) -> Ints:
    """Searches breadth first. Node n has the `edges[first[n]:first[n + 1]]`, each of which leads to its `head`."""
    steps = np.full(len(first) - 1, UNREACHABLE, np.int32)
    queue = np.empty(len(steps) + len(sources), np.int32)
    steps[sources], queue[: len(sources)] = initial, sources
    _spread(first, edges, head, allowed, steps, queue, len(sources))
    return steps


@hot_loop
def _spread(first: Ints, edges: Ints, head: Ints, allowed: Bools, steps: Ints, queue: Ints, size: int) -> None:
    done = 0
    while done < size:
        node, done = queue[done], done + 1
        for edge in edges[first[node] : first[node + 1]]:
            if allowed[edge] and steps[head[edge]] == UNREACHABLE:
                steps[head[edge]], queue[size] = steps[node] + 1, head[edge]
                size += 1


@kernel
def _drop_dead_ends(first: Ints, arriving: Ints, state_of_pair: Ints, kept: Bools, left: Ints, dead: Ints) -> None:
    pending = list(dead)
    while pending:
        state = pending.pop()
        for pair in arriving[first[state] : first[state + 1]]:
            if kept[pair]:
                kept[pair] = False
                left[state_of_pair[pair]] -= 1
                if left[state_of_pair[pair]] == 0:
                    pending.append(np.int64(state_of_pair[pair]))
