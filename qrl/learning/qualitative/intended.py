"""Guessing each action's intended successor, from a step or two in a graph that was not given.

Every step between two states is a vote on which action joins them. A step by action a votes for action b with

    log(1 + share(a, b) / chance_share) / log(1 + 1 / chance_share)

where share(a, b) is how often, over all states, a lands on b's intended successor, or b leads straight
back. So one step east from here also tells what goes west from there, but only in a task where that
has tended to hold. Each action then gets a successor of its own, the best supported first.
"""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.compiled import kernel
from qrl.learning.counts import NONE, TransitionCounts
from qrl.learning.qualitative.constants import CONSTANTS


class Intended(NamedTuple):
    code: Ints  # of each pair: twice the successor, plus 1 for an ending; `NONE` where nothing is known
    support: Floats  # in steps that agree, less those for the runner-up


def guess_intended(first_pair: Ints, action: Ints, counts: TransitionCounts, pooled: bool) -> Intended:
    actions = action.max() + 1
    intended = _elect(first_pair, action, counts, np.zeros((2, 0, 0)))
    for _ in range(2 * pooled):
        shares = _agreement(first_pair, action, counts, intended.code, actions)
        intended = _elect(
            first_pair, action, counts, np.log1p(shares / CONSTANTS.chance_share) / np.log1p(1 / CONSTANTS.chance_share)
        )
    return intended


@kernel
def _agreement(first_pair: Ints, action: Ints, counts: TransitionCounts, code: Ints, actions: int) -> Floats:
    """[0, a, b]: the share of a's steps that land where b intends. [1, a, b]: those that b would undo."""
    hits, steps = np.zeros((2, actions, actions)), np.ones((2, actions, actions))
    for index in range(counts.size[0]):
        seen = counts.outcomes[index]
        if seen.successor != seen.state:
            for way in range(2 - seen.terminated):
                here, there = (seen.successor, seen.state) if way else (seen.state, seen.successor)
                for pair in range(first_pair[here], first_pair[here + 1]):
                    if code[pair] != NONE:
                        steps[way, action[seen.pair], action[pair]] += seen.count
                        hits[way, action[seen.pair], action[pair]] += seen.count * (code[pair] >> 1 == there)
    return hits / steps


@kernel
def _elect(first_pair: Ints, action: Ints, counts: TransitionCounts, weight: Floats) -> Intended:
    """With no weights, a step votes only for its own action."""
    outcomes, pooled = counts.outcomes, weight.shape[1] > 0
    intended = Intended(np.full(len(action), NONE, np.int64), np.zeros(len(action)))
    tally = np.zeros(2 * len(first_pair))  # by code, for one pair at a time
    # Several candidates for each of a state's pairs, as other pairs may claim the first.
    codes, votes = (
        np.empty((np.diff(first_pair).max(), CONSTANTS.candidates), np.int64),
        np.empty((np.diff(first_pair).max(), CONSTANTS.candidates)),
    )
    listed = np.empty(2 * len(outcomes) + 1, np.int64)
    for state in range(len(first_pair) - 1):
        first, count = first_pair[state], first_pair[state + 1] - first_pair[state]
        for slot in range(count):
            mine, size = action[first + slot], 0
            for other in range(first, first + count) if pooled else range(first + slot, first + slot + 1):
                index = counts.latest_of_pair[other]
                while index != NONE:
                    seen = outcomes[index]
                    vote = weight[0, action[other], mine] if pooled else 1.0
                    if seen.successor == state:
                        vote = CONSTANTS.staying * (other == first + slot)
                    listed[size] = 2 * seen.successor + seen.terminated
                    tally[listed[size]] += vote * seen.count
                    size, index = size + 1, seen.sibling
            index = counts.latest_arrival[state] if pooled else NONE
            while index != NONE:
                seen = outcomes[index]
                listed[size] = 2 * seen.state
                tally[listed[size]] += weight[1, action[seen.pair], mine] * seen.count * (seen.state != state)
                size, index = size + 1, seen.arrival

            votes[slot] = 0.0
            for code in listed[:size]:
                weakest = votes[slot].argmin()
                if tally[code] > votes[slot, weakest]:
                    codes[slot, weakest], votes[slot, weakest] = code, tally[code]
                tally[code] = 0.0

        for _ in range(count):
            slot, column = divmod(votes[:count].argmax(), votes.shape[1])
            if votes[slot, column] <= 0:
                break
            code, lead, votes[slot, column] = codes[slot, column], votes[slot, column], 0.0
            intended.code[first + slot], intended.support[first + slot] = code, lead - votes[slot].max()
            votes[slot] = 0.0
            for other in range(count if code != 2 * state else 0):
                for column in range(votes.shape[1]):
                    votes[other, column] *= CONSTANTS.claimed if codes[other, column] == code else 1.0
    return intended
