"""The thesis's steps, repeated as data comes, with merged states sharing statistics and not a policy.

Each round works out one posterior over the task's probabilities and rewards from pooled counts (`posterior`,
`learned_graph`). The policy that is reported is greedy on its mean:

    Q(s, a) = Σ p [r + discount × V(s')]

The agent acts on the same equation with a bonus for the posterior's variance (`exploring`).
"""

from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.learning.counts import NONE, OUTCOME, TransitionCounts
from qrl.learning.matching import Matching
from qrl.learning.policy import greedy_policy
from qrl.learning.prior import GraphKnowledge, PriorKnowledge
from qrl.learning.q_table import QTable, TableAgent, greedy_table
from qrl.learning.qualitative.exploring import neglected_pair
from qrl.learning.qualitative.learned_graph import estimate_from, guess_outcomes
from qrl.learning.qualitative.lending import even_weights
from qrl.learning.qualitative.memory import Changes, as_unsure_as_new
from qrl.learning.qualitative.mixture import UNIFORM
from qrl.learning.qualitative.posterior import Estimate, Posterior
from qrl.learning.qualitative.rounds import met_unknown_pairs, needs_only_a_plan, new_round, replanned
from qrl.learning.saved_state import stored
from qrl.learning.small_backups import review


class Pools(NamedTuple):
    probabilities: bool
    rewards: bool


class QualitativeAgent(TableAgent):
    def __init__(self, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        self.prior, self.remembered = prior, np.zeros(0, OUTCOME)  # the counts' records from earlier tasks
        self._begin(greedy_table(prior.first_pair, rng), TransitionCounts.empty(prior.states, prior.pairs))

    @abstractmethod
    def _estimate(self, table: QTable, moves: TransitionCounts, paid: TransitionCounts) -> Estimate:
        """The probabilities from the first counts, and the rewards from the second."""

    def policy(self) -> Floats:
        return greedy_policy(self.q, self.prior.first_pair)

    def action_values(self) -> Floats:
        return self.q

    def resume(self) -> None:
        core = self.core = self.core._replace(counts=self.core.counts.with_room())
        if needs_only_a_plan(core):
            self.core = replanned(self.prior, core)
        elif core.paused():
            estimate, last = self._posterior(core.table, core.counts), (core.posterior.values, met_unknown_pairs(core))
            self.core, self.q = new_round(self.prior, estimate, core.table, core.counts, *last)

    def carry_over(self, earlier: Self, matching: Matching) -> None:
        counts, older = earlier.core.counts, earlier.remembered
        changes = Changes.between(older, counts, earlier.prior.reward_range)
        self.remembered = matching.outcomes(
            counts.plus(older[~(changes.moves | changes.rewards)[older["pair"]]]).listed
        )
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
        self.pooled = pools.probabilities
        self.posterior = Posterior(prior, modify, *pools)
        super().__init__(prior, rng)

    def groups(self) -> Ints | None:
        return self.posterior.groups() if self.pooled else None

    def _estimate(self, table: QTable, moves: TransitionCounts, paid: TransitionCounts) -> Estimate:
        return self.posterior.update(moves, paid)


@stored("=core policy_values=q source_weights=weights probability_mixture=mixture")
class LearnedGraphAgent(QualitativeAgent):
    def __init__(self, prior: PriorKnowledge, pools: Pools, rng: np.random.Generator) -> None:
        self.weights = even_weights(prior.actions, pools.probabilities)
        self.pools, self.mixture = pools, UNIFORM.copy()
        super().__init__(prior, rng)

    def act(self, state: int) -> int:
        """Only a caller that knows no bounds on the rewards comes here. On a table the loop is compiled."""
        forced = neglected_pair(self.core.table, self.core.counts.tries, state)
        return super().act(state) if forced == NONE else forced

    def restrict(self, state: int, legal: Bools) -> None:
        super().restrict(state, legal)
        review(self.core.sweeping, self.core.table, state)

    def bound_rewards(self, bounds: tuple[float, float]) -> None:
        self.prior = replace(self.prior, reward_bounds=bounds)

    def _estimate(self, table: QTable, moves: TransitionCounts, paid: TransitionCounts) -> Estimate:
        guess = guess_outcomes(self.prior, moves, self.weights, self.mixture, self.pools.probabilities)
        return estimate_from(self.prior, paid, table.q > -np.inf, guess, self.pools.rewards)
