"""Which states, actions and pairs of an earlier task are those of a later one. They are matched by name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qrl.arrays import Bools, Ints, mask, totals
from qrl.errors import InputError
from qrl.learning.counts import NONE, TransitionCounts
from qrl.mdp import MDP

MOST_CARRIED = 30  # tries of a pair, for a learner that does not test what has changed: new steps soon outweigh them


@dataclass(frozen=True)
class Matching:
    """For each of the earlier task's, its number in the later one, or `NONE`. It tells only the legal actions."""

    state: Ints
    action: Ints
    pair: Ints
    changed: Bools  # the earlier states that are gone, or have become or ceased to be terminal

    @classmethod
    def of(cls, earlier: MDP, later: MDP) -> "Matching":
        state = numbers_by_name(earlier.state_names, later.state_names)
        action, graph = numbers_by_name(earlier.action_names, later.action_names), earlier.graph
        pair = later.graph.pair_of(state[graph.state_of_pair], action[graph.action])
        if (pair == NONE).all():
            raise InputError("after: the two tasks have no state and action of the same names, so nothing carries over")
        return cls(state, action, pair, (state == NONE) | (graph.terminal != later.graph.terminal[state]))

    def by_pair(self, earlier: np.ndarray, default: np.ndarray) -> np.ndarray:
        later = default.copy()
        later[self.pair[self.pair != NONE]] = earlier[self.pair != NONE]
        return later

    def holds(self, pair: Ints, successor: Ints) -> Bools:
        """Of some earlier steps: those of the pairs that still exist, and never led to a changed state."""
        return (self.pair[pair] != NONE) & ~mask(pair[self.changed[successor]], len(self.pair))[pair]

    def outcomes(self, earlier: np.ndarray) -> np.ndarray:
        """The counts' records that hold, in the later task's numbers."""
        kept = earlier[earlier["count"] > 0]
        kept = kept[self.holds(kept["pair"], kept["successor"])]
        for name, numbers in (("pair", self.pair), ("state", self.state), ("successor", self.state)):
            kept[name] = numbers[kept[name]]
        return kept

    def thinned(self, earlier: TransitionCounts) -> np.ndarray:
        """The same, scaled down to at most `MOST_CARRIED` tries a pair."""
        kept = self.outcomes(earlier.listed)
        share = np.minimum(MOST_CARRIED / totals(kept["pair"], kept["count"])[kept["pair"]], 1)
        for name in ("count", "total", "squares"):
            kept[name] *= share
        return kept


def numbers_by_name(names: Sequence[str], among: Sequence[str]) -> Ints:
    numbers = {name: number for number, name in enumerate(among)}
    return np.array([numbers.get(name, NONE) for name in names])
