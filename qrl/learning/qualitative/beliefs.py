"""From counts to a model: the best guess at a task, and how much better than that it might be."""

from dataclasses import replace

import numpy as np

from qrl.abstraction.categories import by_adjacency, categories
from qrl.arrays import Floats, Ints, mask
from qrl.graph import Graph
from qrl.learning.memory import Memory
from qrl.learning.qualitative.evidence import Outline, gather
from qrl.learning.qualitative.probabilities import Probabilities
from qrl.learning.qualitative.rewards import Rewards
from qrl.learning.qualitative.roles import line_up
from qrl.mdp import MDP
from qrl.planning.backups import outward_order
from qrl.structure.modify import Structure

_DEVIATIONS = 3.0  # of an estimated reward, that hope adds


class Beliefs:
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
        self.probabilities = Probabilities(graph, hierarchy, pool_probabilities)
        self.rewards = Rewards(graph, hierarchy, bounds, bad, pool_rewards)

    def first_order(self) -> Ints:
        """Of backups, before there are values to go by."""
        if self.structure is None or not self.graph.goal.any():
            return outward_order(self.graph)
        return np.argsort(self.structure.distance, kind="stable")

    def update(self, memory: Memory) -> MDP:
        """The best guess."""
        self.evidence = gather(Outline.of(self.graph), memory)
        probability = self.probabilities.estimate(self.evidence.times)
        self.guess = self.rewards.estimate(self.evidence)
        start = self.graph.starts + self.evidence.redrawn
        return MDP(
            self.graph,
            probability,
            self.guess.reward,
            start / max(start.sum(), 1),
            (),
            discount=self.discount,
        )

    def hopeful(self, model: MDP, doubt: float) -> MDP:
        """The model with each reward as high as is plausible. `doubt` is how far pooling may be wrong."""
        reward, variance, _ = self.guess
        hoped = np.minimum(reward + _DEVIATIONS * np.sqrt(variance), self.best_reward)
        if doubt:
            hoped += (self.best_reward - hoped) * np.minimum(1, doubt / (1 + self.evidence.times) ** 2)
        return replace(model, reward=hoped)

    def groups(self) -> Ints:
        """The categories, less the states whose steps have shown them to be odd."""
        odd = mask(self.graph.state_of_pair[self.probabilities.odd_pairs()], self.graph.states)
        return by_adjacency(self.graph, np.where(odd, -1 - np.arange(self.graph.states), self.category))


def upside(model: MDP, values: Floats) -> Floats:
    """How much more than its mean each pair's best outcome is worth."""
    graph = model.graph
    onward = model.with_redraw(values)[graph.successor]
    gain = model.reward + model.discount * onward * ~graph.ends
    return np.maximum.reduceat(gain, graph.first_outcome[:-1]) - model.expected(gain)
