"""The posterior over the probabilities and rewards of a task whose graph is given."""

from typing import NamedTuple

import numpy as np

from qrl.abstraction.categories import by_adjacency, categories
from qrl.arrays import Bools, Floats, Ints, mask
from qrl.learning.counts import TransitionCounts
from qrl.learning.prior import GraphKnowledge
from qrl.learning.qualitative.evidence import gather
from qrl.learning.qualitative.probabilities import ProbabilityEstimator
from qrl.learning.qualitative.rewards import RewardEstimator, RewardPosterior
from qrl.learning.qualitative.roles import line_up
from qrl.mdp import MDP


class Estimate(NamedTuple):
    model: MDP  # the posterior mean
    rewards: RewardPosterior
    steps: Floats  # that each pair's probabilities are worth; 0 where nothing is known
    acted_on: Bools  # the pairs that exploration takes as known. It tries the others first
    unseen: Floats | None = None  # for each pair, E[Σ p²] over the outcomes that a guessed graph lacks


class Posterior:
    def __init__(self, prior: GraphKnowledge, modify: bool, pool_probabilities: bool, pool_rewards: bool) -> None:
        graph, structure = prior.graph, prior.structure
        self.graph, self.discount = graph, prior.planning_discount
        self.category = categories(graph, structure.subgoal if modify else None)
        hierarchy = line_up(graph, self.category)
        role, bad = hierarchy.categories.parent[hierarchy.pairs.parent], structure.hazards(graph) & modify
        self.probabilities = ProbabilityEstimator(graph, hierarchy, pool_probabilities)
        self.rewards = RewardEstimator(graph, role, prior.reward_bounds, bad, pool_rewards)

    def update(self, moves: TransitionCounts, paid: TransitionCounts) -> Estimate:
        evidence = gather(self.graph, moves)
        probability, steps = self.probabilities.estimate(evidence.times)
        rewards, start = (
            self.rewards.estimate(evidence if paid is moves else gather(self.graph, paid)),
            self.graph.starts + evidence.redrawn,
        )
        model = MDP(self.graph, probability, rewards.mean, start / start.sum(), (), discount=self.discount)
        return Estimate(model, rewards, steps, steps > 0)

    def groups(self) -> Ints:
        """The categories, less the states whose steps have shown them to be odd."""
        odd = mask(self.graph.state_of_pair[self.probabilities.odd_pairs()], self.graph.states)
        return by_adjacency(self.graph, np.where(odd, -1 - np.arange(self.graph.states), self.category))
