"""The graph of a learner that was given none, built from its own steps.

Besides what was seen, it holds each action's guessed aim. And where states with the same legal
actions often see one action land on another's aim, or stay put, that outcome is presumed for all of
them. Outcomes then line up as in a given graph, and a wrong presumption fades with its count.
"""

from typing import NamedTuple

import numpy as np

from qrl.abstraction.categories import by_legal_actions
from qrl.arrays import Bools, Floats, Ints, mask, offsets, owners
from qrl.compiled import kernel
from qrl.graph import Graph
from qrl.learning.base import Briefing
from qrl.learning.memory import NONE, Memory
from qrl.learning.qualitative.aims import guess_aims

_COMMON = 0.04  # the share of an action's steps from which an outcome is presumed
_HEARSAY = 0.5  # the support from which an untried pair's aim is believed
_CLEAR = 0.3  # the support below which a pair is tried again
_MOST_ACTIONS = 32  # beyond which nothing is presumed


class Discovery(NamedTuple):
    graph: Graph  # whose starts are the states where the learner has acted
    support: Floats  # for each pair's aim; a pair with none has one outcome, which stays put

    @property
    def size(self) -> tuple[int, int]:
        """The states and pairs that the learner has met."""
        met = self.graph.starts
        return max(1, met.sum()), max(1, np.diff(self.graph.first_pair)[met].sum())

    def owed(self, tries: Floats, steps_per_pair: float) -> Floats:
        """The tries that each pair still needs: one if its aim is unclear, and more for all as time goes by."""
        quota = np.sqrt(steps_per_pair)
        return np.maximum(np.floor(quota / 2) - tries, (self.support < _CLEAR) & (tries < 2 + quota))


def discover(briefing: Briefing, memory: Memory, pooled: bool) -> Discovery:
    seen = memory.outcomes[: memory.size[0]]
    pooled = pooled and briefing.actions <= _MOST_ACTIONS
    aims = guess_aims(briefing.first_pair, briefing.action, memory, pooled)
    guessed = (memory.tries > 0) | (aims.support > _HEARSAY)
    aimed = np.where(guessed & (aims.code != NONE), aims.code, 2 * owners(briefing.first_pair))
    pairs = [seen["pair"], np.arange(briefing.pairs)]
    codes = [2 * seen["successor"].astype(np.int64) + seen["ends"], aimed]
    if pooled:
        family = by_legal_actions(briefing.first_pair, briefing.action)
        pair, code = _presumed(briefing.first_pair, memory, family, aimed, guessed)
        pairs, codes = [*pairs, pair], [*codes, code]

    keys = np.sort(np.concatenate(pairs, dtype=np.int64) << 32 | np.concatenate(codes, dtype=np.int64))
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    pair, code = keys >> 32, keys & 0xFFFFFFFF
    graph = Graph(
        briefing.first_pair,
        briefing.action,
        first_outcome=offsets(np.bincount(pair)),
        successor=(code >> 1).astype(np.int32),
        ends=(code & 1).astype(bool),
        intended=code == aimed[pair],
        wins=np.zeros(len(code), bool),
        goal=np.zeros(briefing.states, bool),
        starts=mask(seen["state"], briefing.states),
    )
    return Discovery(graph, np.where(guessed, np.maximum(aims.support, 1e-9), 0.0))


@kernel
def _presumed(first_pair: Ints, memory: Memory, family: Ints, aimed: Ints, guessed: Bools) -> tuple[Ints, Ints]:
    """The pairs and coded successors of the outcomes that are common in their state's family."""
    width = np.diff(first_pair).max()
    lands = np.zeros((family.max() + 1, width, width + 1))  # on each action's aim, or last on the spot
    steps = np.ones((family.max() + 1, width))
    for index in range(memory.size[0]):
        outcome = memory.outcomes[index]
        first, row = first_pair[outcome.state], family[outcome.state]
        steps[row, outcome.pair - first] += outcome.count
        if outcome.successor == outcome.state:
            lands[row, outcome.pair - first, width] += outcome.count
            continue
        for other in range(first, first_pair[outcome.state + 1]):
            if aimed[other] == 2 * outcome.successor + outcome.ends:
                lands[row, outcome.pair - first, other - first] += outcome.count
                break

    pairs, codes = np.empty(len(aimed) * (width + 1), np.int64), np.empty(len(aimed) * (width + 1), np.int64)
    size = 0
    for state in range(len(family)):
        first, last = first_pair[state], first_pair[state + 1]
        for pair in range(first, last):
            for other in range(first, last + 1):
                share = lands[family[state], pair - first, other - first if other < last else width]
                if guessed[pair] and share > _COMMON * steps[family[state], pair - first]:
                    pairs[size], codes[size] = pair, aimed[other] if other < last else 2 * state
                    size += 1
    return pairs[:size], codes[:size]
