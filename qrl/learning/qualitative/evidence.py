"""What the learner remembers, laid out along the outcomes of a graph."""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.compiled import inline, kernel
from qrl.graph import REDRAW, Graph
from qrl.learning.memory import NONE, Memory


class Evidence(NamedTuple):
    times: Floats  # that each outcome was seen
    total: Floats  # of its rewards
    squares: Floats
    redrawn: Floats  # how often a redraw led to each state


class Outline(NamedTuple):
    """As much of a graph as it takes to recognise an outcome."""

    first_outcome: Ints
    successor: Ints
    ends: Bools

    @classmethod
    def of(cls, graph: Graph) -> "Outline":
        return cls(graph.first_outcome, graph.successor, graph.ends)


@inline
def recognise(outline: Outline, pair: int, reached: int, ended: bool) -> int:
    """The pair's outcome that matches, else its redraw, else `NONE`."""
    found = NONE
    for outcome in range(outline.first_outcome[pair], outline.first_outcome[pair + 1]):
        if outline.successor[outcome] == reached and outline.ends[outcome] == ended:
            return outcome
        if outline.successor[outcome] == REDRAW:
            found = outcome
    return found


@kernel
def gather(outline: Outline, memory: Memory) -> Evidence:
    size = len(outline.successor)
    evidence = Evidence(np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(len(memory.latest_arrival)))
    for index in range(memory.size[0]):
        seen = memory.outcomes[index]
        outcome = recognise(outline, seen.pair, seen.successor, seen.ends)
        evidence.times[outcome] += seen.count
        evidence.total[outcome] += seen.total
        evidence.squares[outcome] += seen.squares
        if outline.successor[outcome] == REDRAW:
            evidence.redrawn[seen.successor] += seen.count
    return evidence
