"""The thesis's steps, repeated as data comes, with merged states sharing statistics and not a policy.

Each round works out one posterior over the task's probabilities and rewards from pooled counts (`probabilities`,
`rewards`, `learned_graph`). The policy that is reported is greedy on its mean:

    Q(s, a) = Σ p [r + discount × V(s')]

The agent acts on the same equation with a bonus for the posterior's variance (`exploring`).
"""

from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np

from qrl.abstraction.categories import by_adjacency, categories
from qrl.agents.common.counts import NONE, OUTCOME, TransitionCounts
from qrl.agents.common.matching import Matching
from qrl.agents.common.q_table import QTable, greedy_table
from qrl.agents.common.small_backups import SweepsValues
from qrl.agents.prior import GraphKnowledge, PriorKnowledge
from qrl.agents.qualitative.tabular.count_sharing import even_weights
from qrl.agents.qualitative.tabular.evidence import gather
from qrl.agents.qualitative.tabular.exploring import neglected_pair
from qrl.agents.qualitative.tabular.learned_graph import estimate_from, guess_outcomes
from qrl.agents.qualitative.tabular.memory import Changes, as_unsure_as_new
from qrl.agents.qualitative.tabular.mixture import UNIFORM
from qrl.agents.qualitative.tabular.probabilities import ProbabilityEstimator
from qrl.agents.qualitative.tabular.rewards import Estimate, RewardEstimator
from qrl.agents.qualitative.tabular.roles import line_up
from qrl.agents.qualitative.tabular.rounds import met_unknown_pairs, needs_only_a_plan, new_round, replanned
from qrl.agents.saving import stored
from qrl.core.arrays import Floats, Ints, mask
from qrl.core.mdp import MDP


class Pools(NamedTuple):
    probabilities: bool
    rewards: bool


class QualitativeAgent(SweepsValues):
    def __init__(self, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        super().__init__(prior, core=None)  # which each round makes anew
        self.remembered = np.zeros(0, OUTCOME)  # the counts' records from earlier tasks
        self._begin(greedy_table(prior.first_pair, rng), TransitionCounts.empty(prior.states, prior.pairs))

    @abstractmethod
    def _estimate(self, table: QTable, moves: TransitionCounts, paid: TransitionCounts) -> Estimate:
        """Estimates the probabilities from the first counts, and the rewards from the second."""

    def pair_values(self) -> Floats:
        return self.q

    def resume(self) -> None:
        super().resume()
        if needs_only_a_plan(core := self.core):
            self.core = replanned(self.prior, core)
        elif core.paused():
            estimate, last = self._posterior(core.table, core.counts), (core.posterior.values, met_unknown_pairs(core))
            self.core, self.q = new_round(self.prior, estimate, core.table, core.counts, *last)

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        counts, older = earlier.core.counts, earlier.remembered
        changes = Changes.between(older, counts, earlier.prior.reward_range)
        unchanged = older[~(changes.moves | changes.rewards)[older["pair"]]]
        self.remembered = matching.outcomes(counts.plus(unchanged).listed)
        self._begin(self.core.table, self.core.counts)

    def _begin(self, table: QTable, counts: TransitionCounts) -> None:
        self.core, self.q = new_round(self.prior, self._posterior(table, counts), table, counts, None, False)

    def _posterior(self, table: QTable, counts: TransitionCounts) -> Estimate:
        if not len(older := self.remembered):
            return self._estimate(table, counts, counts)
        changes = Changes.between(older, counts, self.prior.reward_range)
        moves, paid = (counts.plus(older[~changed[older["pair"]]]) for changed in changes)
        return as_unsure_as_new(self._estimate(table, moves, paid), counts, np.maximum(moves.tries, paid.tries))


class GivenGraphAgent(QualitativeAgent):
    def __init__(self, prior: GraphKnowledge, modify: bool, pools: Pools, rng: np.random.Generator) -> None:
        graph, structure = prior.graph, prior.structure
        self.graph, self.pools, self.category = graph, pools, categories(graph, structure.subgoal if modify else None)
        hierarchy = line_up(graph, self.category)
        role, bad = hierarchy.categories.parent[hierarchy.pairs.parent], structure.hazards(graph) & modify
        self.probabilities = ProbabilityEstimator(graph, hierarchy, pools.probabilities)
        self.rewards = RewardEstimator(graph, role, prior.reward_bounds, bad, pools.rewards)
        super().__init__(prior, rng)

    def groups(self) -> Ints | None:
        """Returns the categories, less the states whose steps have shown them to be outliers."""
        if not self.pools.probabilities:
            return None
        outlier = mask(self.graph.state_of_pair[self.probabilities.outlier_pairs()], self.graph.states)
        return by_adjacency(self.graph, np.where(outlier, -1 - np.arange(self.graph.states), self.category))

    def _estimate(self, table: QTable, moves: TransitionCounts, paid: TransitionCounts) -> Estimate:
        graph, evidence = self.graph, gather(self.graph, moves)
        probability, steps = self.probabilities.estimate(evidence.times)
        rewards = self.rewards.estimate(evidence if paid is moves else gather(graph, paid))
        start = graph.starts + evidence.redrawn
        model = MDP(graph, probability, rewards.mean, start / start.sum(), (), discount=self.prior.planning_discount)
        return Estimate(model, rewards, steps, steps > 0)


@stored("policy_values=q source_weights=weights probability_mixture=mixture")
class LearnedGraphAgent(QualitativeAgent):
    def __init__(self, prior: PriorKnowledge, pools: Pools, rng: np.random.Generator) -> None:
        self.weights = even_weights(prior.actions, pools.probabilities)
        self.pools, self.mixture = pools, UNIFORM.copy()
        super().__init__(prior, rng)

    def choose_pair(self, state: int) -> int:
        """Only a caller that knows no bounds on the rewards comes here. On a table the loop is compiled."""
        forced = neglected_pair(self.core.table, self.core.counts.tries, state)
        return super().choose_pair(state) if forced == NONE else forced

    def _estimate(self, table: QTable, moves: TransitionCounts, paid: TransitionCounts) -> Estimate:
        guess = guess_outcomes(self.prior, moves, self.weights, self.mixture, self.pools.probabilities)
        return estimate_from(self.prior, paid, table.q > -np.inf, guess, self.pools.rewards)
