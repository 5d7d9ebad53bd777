"""A model from transition counts, and the best guess that the model-based baselines are scored on.

    p(s' | s, a) = (n(s, a, s') + prior) / Σ (n + prior)

Planning on that estimate as if it were true is certainty equivalence (Kumar and Varaiya, 1986).
"""

from typing import Any, NamedTuple, Self

import numpy as np

from qrl.arrays import Bools, Floats, Ints, offsets, owners, totals
from qrl.graph import Graph
from qrl.learning.counts import TransitionCounts
from qrl.learning.matching import Matching
from qrl.learning.policy import greedy_policy
from qrl.learning.prior import PriorKnowledge
from qrl.learning.q_table import TableAgent
from qrl.mdp import MDP
from qrl.planning.backups import action_values, outward_order
from qrl.planning.modified_policy_iteration import low_values, sweep_in_order

_TOLERANCE = 1e-4  # of a typical reward: far below what a score can show
_MOST_ROUNDS = 1000


class Counted(NamedTuple):
    graph: Graph
    outcomes: np.ndarray  # the counts' record for each outcome of the graph


def counted(counts: TransitionCounts, prior: PriorKnowledge, extra: np.ndarray | None = None) -> Counted:
    """With `extra` records beside the counts' own. A pair with no outcome at all stays put."""
    outcomes = counts.listed
    outcomes = outcomes if extra is None else np.concatenate([outcomes, extra])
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


def best_guess(counts: TransitionCounts, prior: PriorKnowledge, legal: np.ndarray) -> Floats:
    """Action values. An unseen step pays the mean so far, an unseen goal the best, and any other ending the worst."""
    graph, outcomes = counted(counts, prior)
    count, (worst, best) = outcomes["count"], prior.reward_bounds
    usual = (count > 0) & ~graph.ends
    mean = (
        (outcomes["total"][usual] / count[usual]).mean()
        if usual.any()
        else np.clip(-1e-3 * (best - worst), worst, best)
    )
    unseen = np.where(graph.ends, np.where(prior.goals[graph.successor], best, worst), mean)
    reward = np.divide(outcomes["total"], count, unseen, where=count > 0)

    known = (counts.tries + counts.prior_counts > 0) & legal
    shunned = shunned_pairs(graph, known, legal)
    reward[shunned[graph.pair_of_outcome]] = worst
    model = model_of(graph, count + outcomes["prior"], reward, prior)
    return np.where(shunned, -np.inf, action_values(model, plan(model)))


class ModelBasedAgent(TableAgent):
    """It acts on its core's `table`, and reports its best guess from the core's `counts`."""

    def __init__(self, core: Any, prior: PriorKnowledge) -> None:
        self.core, self.prior = core, prior
        self._guessed_at, self._guess = -1, np.zeros(prior.pairs)

    def policy(self) -> Floats:
        return greedy_policy(self.action_values(), self.prior.first_pair)

    def action_values(self) -> Floats:
        counts = self.core.counts
        if self._guessed_at != counts.steps[0]:
            self._guessed_at, self._guess = counts.steps[0], best_guess(counts, self.prior, self.core.table.q > -np.inf)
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
