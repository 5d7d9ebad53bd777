"""The merged environment: the thesis's newNext, newReward, newQ and new goal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrl.core.arrays import Floats, Ints, mask, totals
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP


@dataclass(frozen=True, eq=False, repr=False)
class Merged:
    original: MDP
    cluster: Ints  # of each original state; a cluster's members have the same legal actions

    @cached_property
    def mdp(self) -> MDP:
        """A cluster acts like one of its members drawn at random, and pays their mean.

        Terminations and other outcomes are averaged apart, since the listing pays a goal's own reward.
        """
        original, graph = self.original, self.original.graph
        count = self.cluster.max() + 1
        kind = 2 * self._pair[graph.pair_of_outcome] + graph.ends
        reward = totals(kind, original.probability * original.reward)[kind]
        reward /= totals(kind, original.probability)[kind]
        successor = np.where(graph.successor == REDRAW, REDRAW, self.cluster[graph.successor])
        rows = original.outcomes()._replace(state=self.cluster[graph.origin], successor=successor, reward=reward)
        goal = mask(self.cluster[graph.goal], count)
        acting = mask(self.cluster[~graph.terminal], count)
        start = acting & ~goal if (acting & ~goal).any() else acting
        kept = {name: getattr(original, name) for name in ("action_names", "discount", "criterion", "in_costs")}
        return MDP.as_listed(rows, start.astype(float), goal, **kept)

    def mean(self, per_pair: Floats) -> Floats:
        """Returns the members' mean of Q or of the manual reward."""
        return np.bincount(self._pair, per_pair) / np.bincount(self._pair)

    def lift(self, per_merged_pair: np.ndarray) -> np.ndarray:
        """Gives each original pair its cluster's entry."""
        return per_merged_pair[self._pair]

    @cached_property
    def _pair(self) -> Ints:
        """The merged pair of each original pair."""
        graph = self.original.graph
        actions = np.zeros(self.cluster.max() + 1, int)
        actions[self.cluster] = np.diff(graph.first_pair)
        shift = (np.cumsum(actions) - actions)[self.cluster] - graph.first_pair[:-1]
        return np.arange(graph.pairs) + shift[graph.state_of_pair]

    def __repr__(self) -> str:
        return f"Merged({self.original.states:,} states into {self.cluster.max() + 1:,})"
