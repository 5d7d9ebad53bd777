"""Dead ends: regions behind one cut state, with no goal in them.

A region where episodes start must be crossed, so it is no pocket. Where they start all over, that
would excuse every region, so a blind corridor, which has no cycle, counts unless it holds half of
the starts.
"""

import numpy as np

from qrl.core.arrays import Bools, Ints
from qrl.core.compiled import kernel


@kernel
def pockets(first: Ints, neighbour: Ints, goal: Bools, is_start: Bools) -> tuple[Bools, Bools]:
    """Returns the states inside pockets, and those of them that lie in blind corridors.

    It is Tarjan's search for cut vertices, from the goals.
    """
    starts, roots = is_start.astype(np.int64), np.flatnonzero(goal)  # the starts are summed over each subtree
    size = len(goal)
    found, lowest = np.zeros(size, np.int32), np.zeros(size, np.int32)
    parent, visits = np.full(size, -1, np.int32), np.empty(size, np.int32)
    pocket, blind = np.zeros(size, np.bool_), ~goal
    cursor = first.copy()
    all_starts, clock = starts.sum(), 0
    for root in roots:
        state = root if found[root] == 0 else -1
        while state >= 0:
            if found[state] == 0:
                visits[clock] = state
                clock += 1
                found[state], lowest[state] = clock, 0 if goal[state] else clock
            if cursor[state] < first[state + 1]:
                other = neighbour[cursor[state]]
                cursor[state] += 1
                if found[other] == 0:
                    parent[other], state = state, other
                elif other != parent[state]:
                    lowest[state], blind[state] = min(lowest[state], found[other]), False
                continue
            above = parent[state]
            if above >= 0:
                cut_off = lowest[state] >= found[above] and not goal[above]
                pocket[state] = cut_off and (starts[state] == 0 or (blind[state] and 2 * starts[state] < all_starts))
                lowest[above] = min(lowest[above], lowest[state])
                starts[above] += starts[state]
                blind[above] &= blind[state]
            state = above

    for state in visits[:clock]:
        pocket[state] |= parent[state] >= 0 and pocket[parent[state]]
    return pocket, pocket & blind
