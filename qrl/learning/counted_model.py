"""A model from transition counts, and the best guess that the model-based baselines are scored on.

    p(s' | s, a) = (n(s, a, s') + prior) / Σ (n + prior)

Planning on that estimate as if it were true is certainty equivalence (Kumar and Varaiya, 1986). An outcome of the
graph that was never seen pays what `prior_rewards` says, with the median of the steps seen for an ordinary one.
"""

from typing import NamedTuple, Self

import numpy as np

from qrl.arrays import Bools, Floats, Ints, mask, offsets, owners, totals
from qrl.graph import Graph
from qrl.learning.counts import TransitionCounts
from qrl.learning.matching import Matching
from qrl.learning.policy import greedy_policy
from qrl.learning.prior import GraphKnowledge, PriorKnowledge, first_step_reward, prior_rewards
from qrl.learning.q_table import TableAgent
from qrl.mdp import MDP
from qrl.planning.backups import action_values, outward_order
from qrl.planning.modified_policy_iteration import low_values, sweep_in_order

_TOLERANCE = 1e-4  # of a typical reward: far below what a score can show
_MOST_ROUNDS = 1000


class Counted(NamedTuple):
    graph: Graph
    outcomes: np.ndarray  # the counts' record for each outcome of the graph


def counted(outcomes: np.ndarray, prior: PriorKnowledge) -> Counted:
    """The graph of these records of `TransitionCounts`. A pair with no outcome at all stays put."""
    empty = np.flatnonzero(np.bincount(outcomes["pair"], minlength=prior.pairs) == 0)
    loops = np.zeros(len(empty), outcomes.dtype)
    loops["pair"], loops["successor"], loops["prior"] = empty, owners(prior.first_pair)[empty], 1
    outcomes = np.concatenate([outcomes, loops]) if len(loops) else outcomes
    outcomes = outcomes.take(np.argsort(outcomes["pair"], kind="stable"))
    first, successor = offsets(np.bincount(outcomes["pair"])), outcomes["successor"].astype(np.int32)
    graph = Graph.unmarked(prior.first_pair, prior.action, first, successor, outcomes["terminated"].copy())
    return Counted(graph, outcomes)


def model_of(graph: Graph, weight: Floats, reward: Floats, prior: PriorKnowledge) -> MDP:
    pair = graph.pair_of_outcome
    probability = weight / totals(pair, weight)[pair]
    return MDP(graph, probability, reward, np.zeros(graph.states), (), discount=prior.planning_discount)


def order_and_guess(model: MDP, last: Floats | None) -> tuple[Ints, Floats]:
    """Where sweeps begin: below the `last` values, so that no loop can keep up a value that the data took away."""
    if last is None:
        return outward_order(model.graph), low_values(model)
    return np.argsort(-last), np.where(model.graph.terminal, 0, last - np.ptp(last))


def plan(model: MDP, last: Floats | None = None, tolerance: float = _TOLERANCE) -> Floats:
    """Optimal values, from the `last` ones if there are any."""
    order, guess = order_and_guess(model, last)
    error = tolerance * np.abs(model.reward).mean() / (1 - model.discount)
    return sweep_in_order(model, order, guess, error, _MOST_ROUNDS).values


def shunned_pairs(graph: Graph, known: Bools, legal: Bools) -> Bools:
    """Those that a best guess avoids: the illegal ones, and the unknown ones of a state that has a known one."""
    return ~known & graph.any_pair(known)[graph.state_of_pair] | ~legal


class ModelBasedAgent(TableAgent):
    """It acts on its core's `table`, and reports its best guess from the core's `counts`."""

    def __init__(self, prior: PriorKnowledge) -> None:
        self.prior, self._guessed_at, self._guess = prior, -1, np.zeros(prior.pairs)
        self._wins = self._hazards = np.zeros(0, bool)  # of the counts' first records, which the graph gave

    def first_counts(self, strength: float) -> TransitionCounts:
        """With the graph, if it knows that, as a prior that is worth `strength` steps."""
        if not isinstance(prior := self.prior, GraphKnowledge):
            return TransitionCounts.empty(prior.states, prior.pairs)
        counts, index = TransitionCounts.on_graph(prior.graph, strength)
        self._wins = mask(index[prior.graph.wins], counts.size[0])
        self._hazards = mask(index[prior.structure.hazards(prior.graph)], counts.size[0])
        return counts

    def expected_rewards(self, ordinary: float) -> Floats:
        """Each pair's mean reward by the prior alone, if an ordinary step pays this."""
        counts, given = self.core.counts, self.core.counts.outcomes[: len(self._wins)]
        if not len(given):
            return np.full(self.prior.pairs, ordinary)
        rewards = prior_rewards(self._wins, self._hazards, self.prior.reward_bounds, ordinary)
        return totals(given["pair"], given["prior"] * rewards) / counts.prior_counts

    def usual_reward(self) -> float:
        """The median over the outcomes seen that end no episode."""
        outcomes = self.core.counts.listed
        seen = (outcomes["count"] > 0) & ~outcomes["terminated"]
        if not seen.any():
            return first_step_reward(self.prior.reward_bounds)
        return float(np.median(outcomes["total"][seen] / outcomes["count"][seen]))

    def policy(self) -> Floats:
        return greedy_policy(self.action_values(), self.prior.first_pair)

    def action_values(self) -> Floats:
        counts = self.core.counts
        if self._guessed_at != counts.steps[0]:
            self._guessed_at, self._guess = counts.steps[0], self._best_guess()
        return self._guess

    def carry_over(self, earlier: Self, matching: Matching) -> None:
        self.core = self.core._replace(counts=self.core.counts.plus(matching.thinned(earlier.core.counts)))
        self._guessed_at = -1
        self.replan()

    def replan(self) -> None:
        """Works the table out afresh from the counts."""
        raise NotImplementedError

    def resume(self) -> None:
        self.core = self.core._replace(counts=self.core.counts.with_room())

    def _best_guess(self) -> Floats:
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
