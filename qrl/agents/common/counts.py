"""Transition counts: the outcomes that a learner has seen or was told of, in lists by pair and by successor."""

from typing import NamedTuple

import numpy as np

from qrl.agents.saving import stored
from qrl.core.arrays import Bools, Floats, Ints, totals
from qrl.core.compiled import inline, kernel
from qrl.core.graph import REDRAW, Graph

NONE = -1

OUTCOME = np.dtype(
    [
        ("pair", np.uint32),
        ("state", np.uint32),
        ("successor", np.uint32),
        ("terminated", np.bool_),
        ("sibling", np.int32),  # the next outcome of the same pair
        ("arrival", np.int32),  # the next outcome that goes on to the same successor
        ("prior", np.float64),  # its count before any step
        ("count", np.float64),
        ("total", np.float64),  # of its rewards
        ("squares", np.float64),
    ],
    align=True,
)


@stored("outcomes size steps tries prior_counts latest_of_pair latest_arrival")
class TransitionCounts(NamedTuple):
    outcomes: np.ndarray
    size: Ints  # one number: how many of them are in use
    steps: Ints  # one number
    latest_of_pair: Ints
    latest_arrival: Ints  # of each state
    tries: Floats  # of each pair
    prior_counts: Floats  # of each pair, in all

    @classmethod
    def empty(cls, states: int, pairs: int, room: int = 0) -> "TransitionCounts":
        heads = np.full(pairs, NONE, np.int32), np.full(states, NONE, np.int32)
        size, steps = np.zeros((2, 1), np.int64)
        return cls(np.zeros(room or pairs, OUTCOME), size, steps, *heads, np.zeros(pairs), np.zeros(pairs))

    @classmethod
    def of(cls, graph: Graph, prior: Floats, room: int = 1) -> tuple["TransitionCounts", Ints]:
        """Also returns where each outcome of the graph lies in the counts, or `NONE` if its prior count is 0."""
        counts, pair = cls.empty(graph.states, graph.pairs, len(prior) + room), graph.pair_of_outcome
        successor = np.where(graph.successor == REDRAW, graph.starts.argmax(), graph.successor)  # until it is seen
        index = _expect(counts, graph.origin, pair, successor, graph.ends, prior)
        return counts._replace(prior_counts=totals(pair, prior)), index

    @property
    def listed(self) -> np.ndarray:
        return self.outcomes[: self.size[0]]

    def plus(self, outcomes: np.ndarray) -> "TransitionCounts":
        """Returns a copy that also counts these records, though not as steps."""
        total = TransitionCounts._make(part.copy() for part in self)
        total = total._replace(outcomes=np.concatenate([self.outcomes, np.zeros(len(outcomes), OUTCOME)]))
        _add(total, outcomes)
        return total

    def with_room(self) -> "TransitionCounts":
        if self.size[0] < len(self.outcomes):
            return self
        return self._replace(outcomes=np.concatenate([self.outcomes, np.zeros_like(self.outcomes)]))


@inline
def is_full(counts: TransitionCounts) -> bool:
    return counts.size[0] == len(counts.outcomes)


@inline
def record(counts: TransitionCounts, state: int, pair: int, reward: float, successor: int, terminated: bool) -> int:
    """Counts one step, and returns its outcome's index."""
    index = _find(counts, state, pair, successor, terminated)
    outcome = counts.outcomes[index]
    counts.steps[0] += 1
    counts.tries[pair] += 1
    outcome.count += 1
    outcome.total += reward
    outcome.squares += reward * reward
    return index


@inline
def _find(counts: TransitionCounts, state: int, pair: int, successor: int, terminated: bool) -> int:
    """Adds the outcome if it is new."""
    outcomes = counts.outcomes
    index = counts.latest_of_pair[pair]
    while index != NONE and (outcomes[index].successor != successor or outcomes[index].terminated != terminated):
        index = outcomes[index].sibling
    return _append(counts, state, pair, successor, terminated) if index == NONE else index


@inline
def _append(counts: TransitionCounts, state: int, pair: int, successor: int, terminated: bool) -> int:
    index = counts.size[0]
    counts.size[0] += 1
    new = counts.outcomes[index]
    new.state, new.pair, new.successor, new.terminated = state, pair, successor, terminated
    new.sibling, counts.latest_of_pair[pair] = counts.latest_of_pair[pair], index
    if not terminated:
        new.arrival, counts.latest_arrival[successor] = counts.latest_arrival[successor], index
    return index


@kernel
def _expect(counts: TransitionCounts, state: Ints, pair: Ints, successor: Ints, ends: Bools, prior: Floats) -> Ints:
    """A successor above all of its pair's so far is surely new, which spares sorted rows the search."""
    index, highest = np.full(len(pair), NONE), np.full(len(counts.tries), NONE)
    for row in range(len(pair)):
        if prior[row] > 0:
            if successor[row] > highest[pair[row]]:
                index[row] = _append(counts, state[row], pair[row], successor[row], ends[row])
            else:
                index[row] = _find(counts, state[row], pair[row], successor[row], ends[row])
            highest[pair[row]] = max(highest[pair[row]], successor[row])
            counts.outcomes[index[row]].prior += prior[row]
    return index


@kernel
def _add(counts: TransitionCounts, outcomes: np.ndarray) -> None:
    for added in outcomes:
        outcome = counts.outcomes[_find(counts, added.state, added.pair, added.successor, added.terminated)]
        counts.tries[added.pair] += added.count
        outcome.count += added.count
        outcome.total += added.total
        outcome.squares += added.squares


def counts_of(
    states: int, actions: int, state: Ints, action: Ints, reward: Floats, successor: Ints, terminated: Bools
) -> TransitionCounts:
    """Counts the steps, where every state has every action. There is room for some more outcomes."""
    counts = TransitionCounts.empty(states, states * actions, len(state) + states * actions)
    _record_all(counts, state, state * actions + action, reward, successor, terminated)
    return counts._replace(outcomes=counts.outcomes[: counts.size[0] + states * actions].copy())


@kernel
def _record_all(
    counts: TransitionCounts, state: Ints, pair: Ints, reward: Floats, successor: Ints, terminated: Bools
) -> None:
    for step in range(len(state)):
        record(counts, state[step], pair[step], reward[step], successor[step], terminated[step])
