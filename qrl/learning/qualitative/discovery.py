"""The graph of a learner that was given none, built from its own steps.

Besides what was seen, it holds each action's guessed intended successor. And where states with the same
legal actions often see one action land where another intends, or stay put, that outcome is presumed for
all of them. Outcomes then line up as in a given graph, and a wrong presumption fades with its count.
"""

from typing import NamedTuple

import numpy as np

from qrl.abstraction.categories import by_legal_actions
from qrl.arrays import Bools, Floats, Ints, mask, offsets, owners
from qrl.compiled import kernel
from qrl.graph import Graph
from qrl.learning.counts import NONE, TransitionCounts
from qrl.learning.prior import PriorKnowledge
from qrl.learning.qualitative.constants import CONSTANTS
from qrl.learning.qualitative.intended import guess_intended


class Discovery(NamedTuple):
    graph: Graph  # whose starts are the states where the learner has acted
    support: Floats  # for each pair's intended successor; a pair with none has one outcome, which stays put

    @property
    def size(self) -> tuple[int, int]:
        """The states and pairs that the learner has met."""
        met = self.graph.starts
        return max(1, met.sum()), max(1, np.diff(self.graph.first_pair)[met].sum())

    def forced_visits(self, tries: Floats, steps_per_pair: float) -> Floats:
        """The tries that each pair still needs: one if its successor is unclear, and more for all as time goes by."""
        quota = np.sqrt(steps_per_pair)
        return np.maximum(np.floor(quota / 2) - tries, (self.support < CONSTANTS.clear_support) & (tries < 2 + quota))


def discover(prior: PriorKnowledge, counts: TransitionCounts, legal: Bools, pooled: bool) -> Discovery:
    seen = counts.outcomes[: counts.size[0]]
    pooled = pooled and prior.actions <= CONSTANTS.most_actions
    intended = guess_intended(prior.first_pair, prior.action, counts, pooled)
    guessed = (counts.tries > 0) | (intended.support > CONSTANTS.believed_support) & legal
    target = np.where(guessed & (intended.code != NONE), intended.code, 2 * owners(prior.first_pair))
    pairs = [seen["pair"], np.arange(prior.pairs)]
    codes = [2 * seen["successor"].astype(np.int64) + seen["terminated"], target]
    if pooled:
        family = by_legal_actions(prior.first_pair, prior.action)
        pair, code = _presumed(prior.first_pair, counts, family, target, guessed)
        pairs, codes = [*pairs, pair], [*codes, code]

    keys = np.sort(np.concatenate(pairs, dtype=np.int64) << 32 | np.concatenate(codes, dtype=np.int64))
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    pair, code = keys >> 32, keys & 0xFFFFFFFF
    graph = Graph(
        prior.first_pair,
        prior.action,
        first_outcome=offsets(np.bincount(pair)),
        successor=(code >> 1).astype(np.int32),
        ends=(code & 1).astype(bool),
        intended=code == target[pair],
        wins=np.zeros(len(code), bool),
        goal=np.zeros(prior.states, bool),
        starts=mask(seen["state"], prior.states),
    )
    return Discovery(graph, np.where(guessed, np.maximum(intended.support, 1e-9), 0.0))


@kernel
def _presumed(
    first_pair: Ints, counts: TransitionCounts, family: Ints, target: Ints, guessed: Bools
) -> tuple[Ints, Ints]:
    """The pairs and coded successors of the outcomes that are common in their state's family."""
    width = np.diff(first_pair).max()
    lands = np.zeros((family.max() + 1, width, width + 1))  # on each action's intended successor, or last on the spot
    steps = np.ones((family.max() + 1, width))
    for index in range(counts.size[0]):
        outcome = counts.outcomes[index]
        first, row = first_pair[outcome.state], family[outcome.state]
        steps[row, outcome.pair - first] += outcome.count
        if outcome.successor == outcome.state:
            lands[row, outcome.pair - first, width] += outcome.count
            continue
        for other in range(first, first_pair[outcome.state + 1]):
            if target[other] == 2 * outcome.successor + outcome.terminated:
                lands[row, outcome.pair - first, other - first] += outcome.count
                break

    pairs, codes = np.empty(len(target) * (width + 1), np.int64), np.empty(len(target) * (width + 1), np.int64)
    size = 0
    for state in range(len(family)):
        first, last = first_pair[state], first_pair[state + 1]
        for pair in range(first, last):
            for other in range(first, last + 1):
                share = lands[family[state], pair - first, other - first if other < last else width]
                if guessed[pair] and share > CONSTANTS.common_share * steps[family[state], pair - first]:
                    pairs[size], codes[size] = pair, target[other] if other < last else 2 * state
                    size += 1
    return pairs[:size], codes[:size]
