"""The merged environment: the thesis's newNext, newReward, newQ and new goal; or the exact merge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrl.abstraction.homomorphism import homomorphism
from qrl.core.arrays import Floats, Ints, mask, offsets, renumber, totals
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP, Outcomes


@dataclass(frozen=True, eq=False, repr=False)
class Merged:
    """A cluster's members have the same legal actions."""

    original: MDP
    cluster: Ints  # of each original state

    @cached_property
    def mdp(self) -> MDP:
        """A cluster acts like one of its members drawn at random, and pays their mean.

        Terminations and other outcomes are averaged apart, since the listing pays a goal's own reward.
        """
        original, graph = self.original, self.original.graph
        count = self.cluster.max() + 1
        kind = 2 * self.pair[graph.pair_of_outcome] + graph.ends
        reward = totals(kind, original.probability * original.reward)[kind]
        reward /= totals(kind, original.probability)[kind]
        rows = original.outcomes()._replace(reward=reward)
        goal = mask(self.cluster[graph.goal], count)
        acting = mask(self.cluster[~graph.terminal], count)
        start = acting & ~goal if (acting & ~goal).any() else acting
        return self._model(rows, start.astype(float))

    def mean(self, per_pair: Floats) -> Floats:
        """Returns the members' mean of Q or of the manual reward."""
        return np.bincount(self.pair, per_pair) / np.bincount(self.pair)

    def lift(self, per_merged_pair: np.ndarray) -> np.ndarray:
        """Gives each original pair its cluster's entry."""
        return per_merged_pair[self.pair]

    def lift_policy(self, probabilities: Floats) -> Floats:
        """Pairs of one state that share a merged pair share its probability."""
        return self.lift(probabilities) / self._repeats

    @cached_property
    def _repeats(self) -> Ints:
        """For each pair, how many of its state's have the same merged pair."""
        kind = renumber(self.original.graph.state_of_pair * np.int64(len(self.pair)) + self.pair)
        return np.bincount(kind)[kind]

    @cached_property
    def pair(self) -> Ints:
        """The merged pair of each original pair."""
        graph = self.original.graph
        shift = self.first_pair[self.cluster] - graph.first_pair[:-1]
        return np.arange(graph.pairs) + shift[graph.state_of_pair]

    @cached_property
    def first_pair(self) -> Ints:
        """Where each cluster's pairs begin."""
        actions = np.zeros(self.cluster.max() + 1, int)
        actions[self.cluster] = np.diff(self.original.graph.first_pair)
        return offsets(actions)

    def _model(self, rows: Outcomes, start: Floats) -> MDP:
        """`rows` are in the original states."""
        original, cluster = self.original, self.cluster
        successor = np.where(rows.successor == REDRAW, REDRAW, cluster[rows.successor])
        kept = {name: getattr(original, name) for name in ("action_names", "discount", "criterion", "in_costs")}
        goal = mask(cluster[original.graph.goal], len(start))
        return MDP.as_listed(rows._replace(state=cluster[rows.state], successor=successor), start, goal, **kept)

    def __repr__(self) -> str:
        return f"Merged({self.original.states:,} states into {self.cluster.max() + 1:,})"


@dataclass(frozen=True, eq=False, repr=False)
class ExactMerge(Merged):
    """A cluster acts like its first member, whose actions stand for those of the others that do the same."""

    like: Ints  # for each pair, the first member's pair that stands for it

    @classmethod
    def of(cls, mdp: MDP) -> "ExactMerge":
        return cls(mdp, *homomorphism(mdp))

    @cached_property
    def mdp(self) -> MDP:
        original = self.original
        kept = mask(self.like, len(self.like))[original.graph.pair_of_outcome]
        return self._model(original.outcomes().where(kept), totals(self.cluster, original.start))

    @cached_property
    def pair(self) -> Ints:
        return renumber(self.like)

    @cached_property
    def first_pair(self) -> Ints:
        return self.mdp.graph.first_pair
