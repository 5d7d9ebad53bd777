"""The transition counts, laid out along the outcomes of a graph."""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.counts import NONE, TransitionCounts
from qrl.core.arrays import Floats
from qrl.core.compiled import kernel
from qrl.core.graph import REDRAW, Graph, GraphArrays


class Evidence(NamedTuple):
    times: Floats  # that each outcome was seen
    total: Floats  # of its rewards
    squares: Floats
    redrawn: Floats  # how often a redraw led to each state


def gather(graph: Graph, counts: TransitionCounts) -> Evidence:
    return _gather(graph.arrays, counts)


@kernel
def _gather(graph: GraphArrays, counts: TransitionCounts) -> Evidence:
    first_outcome, successor, ends, size = graph.first_outcome, graph.successor, graph.ends, len(graph.ends)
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
