"""What the learner remembers, laid out along the outcomes of a graph."""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.compiled import inline, kernel
from qrl.graph import REDRAW, Graph
from qrl.learning.counts import NONE, TransitionCounts


class Evidence(NamedTuple):
    times: Floats  # that each outcome was seen
    total: Floats  # of its rewards
    squares: Floats
    redrawn: Floats  # how often a redraw led to each state


class Successors(NamedTuple):
    """As much of a graph as it takes to recognise an outcome."""

    first_outcome: Ints
    successor: Ints
    ends: Bools

    @classmethod
    def of(cls, graph: Graph) -> "Successors":
        return cls(graph.first_outcome, graph.successor, graph.ends)


@inline
def recognise(successors: Successors, pair: int, reached: int, terminated: bool) -> int:
    """The pair's outcome that matches, else its redraw, else `NONE`."""
    found = NONE
    for outcome in range(successors.first_outcome[pair], successors.first_outcome[pair + 1]):
        if successors.successor[outcome] == reached and successors.ends[outcome] == terminated:
            return outcome
        if successors.successor[outcome] == REDRAW:
            found = outcome
    return found


@kernel
def gather(successors: Successors, counts: TransitionCounts) -> Evidence:
    size = len(successors.successor)
    evidence = Evidence(np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(len(counts.latest_arrival)))
    for index in range(counts.size[0]):
        seen = counts.outcomes[index]
        outcome = recognise(successors, seen.pair, seen.successor, seen.terminated)
        evidence.times[outcome] += seen.count
        evidence.total[outcome] += seen.total
        evidence.squares[outcome] += seen.squares
        if successors.successor[outcome] == REDRAW:
            evidence.redrawn[seen.successor] += seen.count
    return evidence
