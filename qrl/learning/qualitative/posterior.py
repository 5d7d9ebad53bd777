"""From transition counts to the posterior mean of a task's numbers."""

import numpy as np

from qrl.abstraction.categories import by_adjacency, categories
from qrl.arrays import Ints, mask
from qrl.graph import Graph
from qrl.learning.counts import TransitionCounts
from qrl.learning.qualitative.evidence import Evidence, Successors, gather
from qrl.learning.qualitative.probabilities import ProbabilityEstimator
from qrl.learning.qualitative.rewards import RewardEstimate, RewardEstimator
from qrl.learning.qualitative.roles import line_up
from qrl.mdp import MDP
from qrl.planning.backups import outward_order
from qrl.structure.modify import Structure


class Posterior:
    """About the numbers on one graph. `structure` is Modify's, where the learner has it."""

    def __init__(
        self,
        graph: Graph,
        structure: Structure | None,
        bounds: tuple[float, float],
        discount: float,
        pool_probabilities: bool,
        pool_rewards: bool,
    ) -> None:
        self.graph, self.structure, self.discount, self.best_reward = graph, structure, discount, bounds[1]
        self.category = categories(graph, None if structure is None else structure.subgoal)
        hierarchy = line_up(graph, self.category)
        bad = np.zeros_like(graph.ends) if structure is None else structure.hazards(graph)
        self.probabilities = ProbabilityEstimator(graph, hierarchy, pool_probabilities)
        self.rewards = RewardEstimator(graph, hierarchy, bounds, bad, pool_rewards)
        self.evidence = Evidence._make(map(np.zeros, [len(bad)] * 3 + [graph.states]))
        self.rewards_estimate = RewardEstimate(self.rewards.prior, np.full(len(bad), self.rewards.ignorance), 0.0)

    def first_order(self) -> Ints:
        """Of backups, before there are values to go by."""
        if self.structure is None or not self.graph.goal.any():
            return outward_order(self.graph)
        return np.argsort(self.structure.distance, kind="stable")

    def update(self, counts: TransitionCounts) -> MDP:
        """The best guess."""
        self.evidence = gather(Successors.of(self.graph), counts)
        probability = self.probabilities.estimate(self.evidence.times)
        self.rewards_estimate = self.rewards.estimate(self.evidence)
        start = self.graph.starts + self.evidence.redrawn
        return MDP(
            self.graph,
            probability,
            self.rewards_estimate.reward,
            start / max(start.sum(), 1),
            (),
            discount=self.discount,
        )

    def groups(self) -> Ints:
        """The categories, less the states whose steps have shown them to be odd."""
        odd = mask(self.graph.state_of_pair[self.probabilities.odd_pairs()], self.graph.states)
        return by_adjacency(self.graph, np.where(odd, -1 - np.arange(self.graph.states), self.category))
