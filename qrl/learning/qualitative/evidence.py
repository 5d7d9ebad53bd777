"""The transition counts, laid out along the outcomes of a graph."""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.compiled import kernel
from qrl.graph import REDRAW, Graph
from qrl.learning.counts import NONE, TransitionCounts


class Evidence(NamedTuple):
    times: Floats  # that each outcome was seen
    total: Floats  # of its rewards
    squares: Floats
    redrawn: Floats  # how often a redraw led to each state


def gather(graph: Graph, counts: TransitionCounts) -> Evidence:
    return _gather(graph.first_outcome, graph.successor, graph.ends, counts)


@kernel
def _gather(first_outcome: Ints, successor: Ints, ends: Bools, counts: TransitionCounts) -> Evidence:
    size = len(successor)
    evidence = Evidence(np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(len(counts.latest_arrival)))
    for index in range(counts.size[0]):
        seen, found = counts.outcomes[index], NONE
        for outcome in range(first_outcome[seen.pair], first_outcome[seen.pair + 1]):
            matches = successor[outcome] == seen.successor and ends[outcome] == seen.terminated
            if matches or (successor[outcome] == REDRAW and found == NONE):
                found = outcome
        if found != NONE:
            evidence.times[found] += seen.count
            evidence.total[found] += seen.total
            evidence.squares[found] += seen.squares
            evidence.redrawn[seen.successor] += seen.count * (successor[found] == REDRAW)
    return evidence
