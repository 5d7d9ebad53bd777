"""A model from transition counts, and the greedy policy that the model-based baselines are scored on.

    p(s' | s, a) = (n(s, a, s') + prior) / Σ (n + prior)

Planning on that estimate as if it were true is certainty equivalence (Kumar and Varaiya, 1986). An outcome of the
graph that was never seen pays what `prior_rewards` says, with the median of the steps seen for an ordinary one.
"""

from abc import abstractmethod
from typing import Self

import numpy as np

from qrl.agents.common.counts import TransitionCounts
from qrl.agents.common.matching import Matching
from qrl.agents.common.q_table import QTableAgent
from qrl.agents.prior import GraphKnowledge, PriorKnowledge, first_step_reward, prior_rewards
from qrl.core.arrays import Bools, Floats, Ints, mask, offsets, owners, totals
from qrl.core.graph import Graph
from qrl.core.mdp import MDP
from qrl.planning.backups import action_values, outward_order
from qrl.planning.modified_policy_iteration import low_values, sweep_in_order

_TOLERANCE = 1e-4  # of a typical reward: far below what a score can show
_MOST_ROUNDS = 1000


def counted(outcomes: np.ndarray, prior: PriorKnowledge) -> tuple[Graph, np.ndarray]:
    """Returns the graph of these records, and each outcome's record. A pair with no outcome at all stays put."""
    empty = np.flatnonzero(np.bincount(outcomes["pair"], minlength=prior.pairs) == 0)
    loops = np.zeros(len(empty), outcomes.dtype)
    loops["pair"], loops["successor"], loops["prior"] = empty, owners(prior.first_pair)[empty], 1
    outcomes = np.concatenate([outcomes, loops]) if len(loops) else outcomes
    outcomes = outcomes.take(np.argsort(outcomes["pair"], kind="stable"))
    first, successor = offsets(np.bincount(outcomes["pair"])), outcomes["successor"].astype(np.int32)
    graph = Graph.unmarked(prior.first_pair, prior.action, first, successor, outcomes["terminated"].copy())
    return graph, outcomes


def model_of(graph: Graph, weight: Floats, reward: Floats, prior: PriorKnowledge) -> MDP:
    pair = graph.pair_of_outcome
    probability = weight / totals(pair, weight)[pair]
    return MDP(graph, probability, reward, np.zeros(graph.states), (), discount=prior.planning_discount)


def order_and_guess(model: MDP, last: Floats | None) -> tuple[Ints, Floats]:
    """Sweeps begin below the `last` values, so that no loop can keep up a value that the data took away."""
    if last is None:
        return outward_order(model.graph), low_values(model)
    return np.argsort(-last), np.where(model.graph.terminal, 0, last - np.ptp(last))


def plan(model: MDP, last: Floats | None = None, tolerance: float = _TOLERANCE) -> Floats:
    """Optimal values, from the `last` ones if there are any."""
    order, guess = order_and_guess(model, last)
    error = tolerance * np.abs(model.reward).mean() / (1 - model.discount)
    return sweep_in_order(model, order, guess, error, _MOST_ROUNDS).values


def shunned_pairs(graph: Graph, known: Bools, legal: Bools) -> Bools:
    """Returns the pairs that the policy avoids: illegal ones, and unknown ones in a state that has a known one."""
    return ~known & graph.any_pair(known)[graph.state_of_pair] | ~legal


class ModelBasedAgent(QTableAgent):
    """It acts on its core's `table`, and reports the greedy policy of the core's `counts`."""

    def __init__(self, prior: PriorKnowledge) -> None:
        super().__init__(prior, core=None)  # which is made from `first_counts`
        self._planned_at, self._planned = -1, np.zeros(prior.pairs)
        self._wins = self._hazards = np.zeros(0, bool)  # of the counts' first records, which the graph gave

    def first_counts(self, strength: float) -> TransitionCounts:
        """If it knows the graph, `strength` is spread over each pair's outcomes, and again on its intended one."""
        if not isinstance(prior := self.prior, GraphKnowledge):
            return TransitionCounts.empty(prior.states, prior.pairs)
        uniform = 1 / np.diff(prior.graph.first_outcome)[prior.graph.pair_of_outcome]
        counts, index = TransitionCounts.of(prior.graph, strength * (uniform + prior.graph.intended))
        self._wins = mask(index[prior.graph.wins], counts.size[0])
        self._hazards = mask(index[prior.structure.hazards(prior.graph)], counts.size[0])
        return counts

    def expected_rewards(self, ordinary: float) -> Floats:
        """Returns each pair's mean reward by the prior alone, if an ordinary step pays this."""
        counts, given = self.core.counts, self.core.counts.outcomes[: len(self._wins)]
        if not len(given):
            return np.full(self.prior.pairs, ordinary)
        rewards = prior_rewards(self._wins, self._hazards, self.prior.reward_bounds, ordinary)
        return totals(given["pair"], given["prior"] * rewards) / counts.prior_counts

    def usual_reward(self) -> float:
        """Returns the median over the outcomes seen that end no episode."""
        outcomes = self.core.counts.listed
        seen = (outcomes["count"] > 0) & ~outcomes["terminated"]
        if not seen.any():
            return first_step_reward(self.prior.reward_bounds)
        return float(np.median(outcomes["total"][seen] / outcomes["count"][seen]))

    def pair_values(self) -> Floats:
        counts = self.core.counts
        if self._planned_at != counts.steps[0]:
            self._planned_at, self._planned = counts.steps[0], self._certainty_equivalent()
        return self._planned

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        self.core = self.core._replace(counts=self.core.counts.plus(matching.thinned(earlier.core.counts)))
        self._planned_at = -1
        self.replan()

    @abstractmethod
    def replan(self) -> None:
        """Works the table out from the counts alone."""

    def _certainty_equivalent(self) -> Floats:
        prior, counts, legal, usual = self.prior, self.core.counts, self.core.table.q > -np.inf, self.usual_reward()
        records = counts.listed.copy()
        given = records[: len(self._wins)]
        unseen = prior_rewards(self._wins, self._hazards, prior.reward_bounds, usual)
        given["total"] = np.where(given["count"] > 0, given["total"], unseen)
        graph, outcomes = counted(records, prior)

        known, count = (counts.tries + counts.prior_counts > 0), outcomes["count"]
        shunned = shunned_pairs(graph, known & legal, legal)
        reward = np.where(known[graph.pair_of_outcome], outcomes["total"] / np.where(count > 0, count, 1), usual)
        reward[shunned[graph.pair_of_outcome]] = prior.reward_bounds[0]
        model = model_of(graph, count + outcomes["prior"], reward, prior)
        return np.where(shunned, -np.inf, action_values(model, plan(model)))
