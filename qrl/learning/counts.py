"""The outcomes that a learner has seen, with their counts: its model of a task whose graph it was not given."""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.compiled import inline

NONE = -1

_OUTCOME = np.dtype(
    [
        ("pair", np.uint32),
        ("state", np.uint32),
        ("successor", np.uint32),
        ("terminated", np.bool_),
        ("sibling", np.int32),  # the next outcome of the same pair
        ("arrival", np.int32),  # the next outcome that goes on to the same successor
        ("count", np.float64),
        ("total", np.float64),  # of its rewards
        ("squares", np.float64),
    ],
    align=True,
)


class TransitionCounts(NamedTuple):
    outcomes: np.ndarray
    size: Ints  # one number: how many of them are in use
    latest_of_pair: Ints
    latest_arrival: Ints  # of each state
    tries: Floats  # of each pair

    @classmethod
    def empty(cls, states: int, pairs: int) -> "TransitionCounts":
        heads = np.full(pairs, NONE, np.int32), np.full(states, NONE, np.int32)
        return cls(np.zeros(pairs, _OUTCOME), np.zeros(1, np.int64), *heads, np.zeros(pairs))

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
    outcomes = counts.outcomes
    index = counts.latest_of_pair[pair]
    while index != NONE and (outcomes[index].successor != successor or outcomes[index].terminated != terminated):
        index = outcomes[index].sibling
    if index == NONE:
        index = counts.size[0]
        counts.size[0] += 1
        new = outcomes[index]
        new.state, new.pair, new.successor, new.terminated = state, pair, successor, terminated
        new.sibling, counts.latest_of_pair[pair] = counts.latest_of_pair[pair], index
        if not terminated:
            new.arrival, counts.latest_arrival[successor] = counts.latest_arrival[successor], index
    counts.tries[pair] += 1
    outcomes[index].count += 1
    outcomes[index].total += reward
    outcomes[index].squares += reward * reward
    return index
