"""Guessing where each action aims, from a step or two in a graph that was not given.

Every step between two states is a vote on which action joins them. What a vote is worth is pooled
over all states: how often an action lands on another's aim, and how often another aims straight
back. So one step east from here also tells what goes west from there, but only in a task where that
has tended to hold. Each action then gets a successor of its own, the best supported first.
"""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.compiled import kernel
from qrl.learning.memory import NONE, Memory

_CHANCE = 0.02  # a share of steps that says nothing
_CANDIDATES = 8
_TAKEN = 0.1  # what is left of a vote for a successor that another action has claimed
_STAYING = 0.5  # the vote of a step that stayed put, for aiming to


class Aims(NamedTuple):
    code: Ints  # of each pair: twice the successor, plus 1 for an ending; `NONE` where nothing is known
    support: Floats  # in steps that agree, less those for the runner-up


def guess_aims(first_pair: Ints, action: Ints, memory: Memory, pooled: bool) -> Aims:
    actions = action.max() + 1
    aims = _elect(first_pair, action, memory, np.zeros((2, 0, 0)))
    for _ in range(2 * pooled):
        shares = _agreement(first_pair, action, memory, aims.code, actions)
        aims = _elect(first_pair, action, memory, np.log1p(shares / _CHANCE) / np.log1p(1 / _CHANCE))
    return aims


@kernel
def _agreement(first_pair: Ints, action: Ints, memory: Memory, code: Ints, actions: int) -> Floats:
    """[0, a, b]: the share of a's steps that land on b's aim. [1, a, b]: those after which b aims back."""
    hits, steps = np.zeros((2, actions, actions)), np.ones((2, actions, actions))
    for index in range(memory.size[0]):
        seen = memory.outcomes[index]
        if seen.successor != seen.state:
            for way in range(2 - seen.ends):
                here, there = (seen.successor, seen.state) if way else (seen.state, seen.successor)
                for pair in range(first_pair[here], first_pair[here + 1]):
                    if code[pair] != NONE:
                        steps[way, action[seen.pair], action[pair]] += seen.count
                        hits[way, action[seen.pair], action[pair]] += seen.count * (code[pair] >> 1 == there)
    return hits / steps


@kernel
def _elect(first_pair: Ints, action: Ints, memory: Memory, weight: Floats) -> Aims:
    """With no weights, a step votes only for its own action."""
    outcomes, pooled = memory.outcomes, weight.shape[1] > 0
    aims = Aims(np.full(len(action), NONE, np.int64), np.zeros(len(action)))
    tally = np.zeros(2 * len(first_pair))  # by code, for one pair at a time
    # Several candidates for each of a state's pairs, as other pairs may claim the first.
    codes, votes = (
        np.empty((np.diff(first_pair).max(), _CANDIDATES), np.int64),
        np.empty((np.diff(first_pair).max(), _CANDIDATES)),
    )
    listed = np.empty(2 * len(outcomes) + 1, np.int64)
    for state in range(len(first_pair) - 1):
        first, count = first_pair[state], first_pair[state + 1] - first_pair[state]
        for slot in range(count):
            mine, size = action[first + slot], 0
            for other in range(first, first + count) if pooled else range(first + slot, first + slot + 1):
                index = memory.latest_of_pair[other]
                while index != NONE:
                    seen = outcomes[index]
                    worth = weight[0, action[other], mine] if pooled else 1.0
                    if seen.successor == state:
                        worth = _STAYING * (other == first + slot)
                    listed[size] = 2 * seen.successor + seen.ends
                    tally[listed[size]] += worth * seen.count
                    size, index = size + 1, seen.sibling
            index = memory.latest_arrival[state] if pooled else NONE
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
            aims.code[first + slot], aims.support[first + slot] = code, lead - votes[slot].max()
            votes[slot] = 0.0
            for other in range(count if code != 2 * state else 0):
                for column in range(votes.shape[1]):
                    votes[other, column] *= _TAKEN if codes[other, column] == code else 1.0
    return aims
