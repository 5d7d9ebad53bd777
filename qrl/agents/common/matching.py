"""Which states, actions and pairs of an earlier task are those of a later one. They are matched by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qrl.agents.common.counts import NONE, TransitionCounts
from qrl.agents.common.observations import numbers_in, observations_of
from qrl.agents.common.transitions import Transitions
from qrl.core.arrays import Bools, Floats, Ints, mask, totals
from qrl.core.errors import InputError
from qrl.core.mdp import MDP

MOST_CARRIED = 30  # tries of a pair, for a learner that does not test what has changed: new steps soon outweigh them


@dataclass(frozen=True)
class Matching:
    """It holds each earlier state's, action's and pair's later number, or `NONE`. It tells only the legal actions."""

    state: Ints
    action: Ints
    pair: Ints
    changed: Bools  # the earlier states that are gone, or have become or ceased to be terminal
    observations: Floats | None  # of the earlier states, for a learner that knows observations
    pair_of: Callable[[Ints, Ints], Ints]  # an earlier state and action

    @classmethod
    def of(cls, earlier: MDP, later: MDP, by_variables: bool) -> "Matching":
        state = numbers_by_name(earlier.state_names, later.state_names)
        action, graph = numbers_by_name(earlier.action_names, later.action_names), earlier.graph
        pair = later.graph.pair_of(state[graph.state_of_pair], action[graph.action])
        if (pair == NONE).all():
            raise InputError("after: the two tasks have no state and action of the same names, so nothing carries over")
        changed = (state == NONE) | (graph.terminal != later.graph.terminal[state])
        if not by_variables:
            return cls(state, action, pair, changed, None, graph.pair_of)
        before, after, kept = observations_of(earlier), observations_of(later), ~changed & ~graph.terminal
        if [*earlier.action_names] != [*later.action_names] or not np.array_equal(before[kept], after[state[kept]]):
            raise InputError("after: a learner that knows observations needs the same variables and actions in both")
        return cls(state, action, pair, changed, np.nan_to_num(before, nan=np.inf), graph.pair_of)

    def by_pair(self, earlier: np.ndarray, default: np.ndarray) -> np.ndarray:
        later = default.copy()
        later[self.pair[self.pair != NONE]] = earlier[self.pair != NONE]
        return later

    def holds(self, pair: Ints, successor: Ints) -> Bools:
        """Marks the earlier steps whose pairs still exist, and never led to a changed state."""
        return (self.pair[pair] != NONE) & ~mask(pair[self.changed[successor]], len(self.pair))[pair]

    def holds_for(self, steps: Transitions) -> Bools:
        """Does the same for steps that are given by their observations."""
        assert self.observations is not None
        pair = self.pair_of(numbers_in(self.observations, steps.before), steps.action)
        return self.holds(pair, numbers_in(self.observations, steps.after)) & (pair >= 0)

    def outcomes(self, earlier: np.ndarray) -> np.ndarray:
        """Returns the counts' records that hold, in the later task's numbers."""
        kept = earlier[earlier["count"] > 0]
        kept = kept[self.holds(kept["pair"], kept["successor"])]
        for name, numbers in (("pair", self.pair), ("state", self.state), ("successor", self.state)):
            kept[name] = numbers[kept[name]]
        return kept

    def thinned(self, earlier: TransitionCounts) -> np.ndarray:
        """Returns those records, scaled down to at most `MOST_CARRIED` tries a pair."""
        kept = self.outcomes(earlier.listed)
        share = np.minimum(MOST_CARRIED / totals(kept["pair"], kept["count"])[kept["pair"]], 1)
        for name in ("count", "total", "squares"):
            kept[name] *= share
        return kept


def numbers_by_name(names: Sequence[str], among: Sequence[str]) -> Ints:
    numbers = {name: number for number, name in enumerate(among)}
    return np.array([numbers.get(name, NONE) for name in names])
