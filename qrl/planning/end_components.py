"""End components: the choices that can go on for ever, and those that surely end (de Alfaro, 1997).

At discount 1 the values alone do not tell them apart.
"""

import numpy as np

from qrl.core.arrays import Bools, Floats
from qrl.core.graph import UNREACHABLE, Graph
from qrl.core.mdp import MDP


def staying(graph: Graph, pairs: Bools) -> Bools:
    """Returns those of `pairs` with which an episode can be kept going for ever, using no others."""
    return graph.closed(pairs & ~graph.any_outcome(graph.ends))


def surely_finishing(graph: Graph, resting: Bools) -> Bools:
    """Returns the pairs after which a termination, or a `resting` pair, can be reached with probability 1."""
    finishing = graph.any_outcome(graph.ends) | resting
    usable = np.ones(graph.pairs, bool)
    while True:
        finishing_somehow = usable & (graph.steps_to(finishing, usable) != UNREACHABLE)[graph.state_of_pair]
        if (finishing_somehow == usable).all():
            return usable
        usable = graph.closed(finishing_somehow)


def progress(mdp: MDP, usable: Bools, resting: Bools | None = None) -> Floats:
    """Returns each usable pair's chance of getting nearer, by usable pairs, to a termination or a `resting` pair."""
    graph = mdp.graph
    finishing = graph.any_outcome(graph.ends)
    steps = graph.steps_to(finishing if resting is None else finishing | resting, usable)
    steps = np.append(steps, steps[graph.starts].min())  # REDRAW indexes the last
    return usable * mdp.expected(graph.ends | (steps[graph.successor] < steps[graph.origin]))


def first_best(graph: Graph, merit: Floats) -> Bools:
    """Returns one pair for each state: the first of those with the greatest merit."""
    best = graph.greedy(merit)
    count = np.cumsum(best)
    return best & (count - np.append(0, count)[graph.first_pair[graph.state_of_pair]] == 1)
