"""The start of a round: one plan on the posterior mean, and one with the bonus of `exploring`."""

from dataclasses import replace

import numpy as np

from qrl.arrays import Bools, Floats, Ints, totals
from qrl.graph import Graph
from qrl.learning.counted_model import order_and_guess
from qrl.learning.counts import TransitionCounts
from qrl.learning.heap import Heap
from qrl.learning.prior import PriorKnowledge
from qrl.learning.q_table import QTable
from qrl.learning.qualitative.constants import CONSTANTS
from qrl.learning.qualitative.exploring import Explorer, RoundPosterior, all_bonuses, all_moments
from qrl.learning.qualitative.posterior import Estimate
from qrl.learning.small_backups import Sweeping, review_all
from qrl.mdp import MDP
from qrl.planning.backups import action_values
from qrl.planning.modified_policy_iteration import sweep_in_order


def new_round(
    prior: PriorKnowledge,
    estimate: Estimate,
    table: QTable,
    counts: TransitionCounts,
    last: Floats | None,
    discovering: bool,
) -> tuple[Explorer, Floats]:
    """Its explorer, and the best guess at the action values.

    `last` holds the last round's values, and `discovering` says whether that `met_unknown_pairs`.
    """
    model, known, steps = estimate.model, estimate.steps > 0, int(counts.steps[0])
    shortest = max(CONSTANTS.fewest_steps, CONSTANTS.shortest_round * model.graph.any_pair(known).sum())
    if _is_thick(model):
        shortest = max(shortest, (len(model.reward) - CONSTANTS.free_backups) / CONSTANTS.outcomes_per_step)
    length = int(max(shortest, CONSTANTS.round_growth * steps))
    values = _plan(model, *order_and_guess(model, last), np.inf if last is None else length)
    q = np.where(known, action_values(model, values), -np.inf)
    estimate = estimate._replace(acted_on=estimate.acted_on & ~_overdue(model.graph, q, counts))

    deviations = float(np.sqrt(CONSTANTS.deviations_a + CONSTANTS.deviations_b * np.log1p(steps / max(known.sum(), 1))))
    unseen = np.zeros(prior.pairs)
    if estimate.unseen is not None:
        unseen = _surprise(prior, estimate, values, counts) * estimate.unseen * (np.maximum(counts.tries, 1) + 1) ** 2
    posterior = RoundPosterior.of(
        estimate, values, prior.reward_bounds[1], deviations, unseen, min(length, prior.pairs)
    )
    mean, variance, plausible = all_moments(posterior, counts.tries)
    weight = counts.tries + estimate.acted_on / prior.pairs  # before any step, all pairs alike
    usual = np.sqrt((weight * variance).sum() / weight.sum()) if weight.any() else np.inf
    temperature = np.inf if discovering else max(float(usual) / deviations, 1e-300)

    reward = mean + all_bonuses(variance, plausible, temperature)
    sweeping = _plan_optimistically(prior, estimate, reward, table, values, length)
    patience = CONSTANTS.patience + int(CONSTANTS.patience_share * length)
    explorer = Explorer(table, counts, posterior, sweeping, temperature, np.array([steps + length]), patience)
    return explorer, q


def met_unknown_pairs(last: Explorer) -> bool:
    """While it does, nothing is more uncertain than those, and a bonus would only hold it back from them."""
    counts = last.posterior.counts
    return bool(((counts.tries > 0) & (counts.prior_counts == 0)).any())


def _overdue(graph: Graph, q: Floats, counts: TransitionCounts) -> Bools:
    """The policy's untried pairs in familiar states. Where rewards range widely, bonuses would put them off."""
    visits = totals(graph.state_of_pair, counts.tries, graph.states)[graph.state_of_pair]
    return (counts.tries == 0) & (visits > CONSTANTS.overdue) & graph.greedy(q)


def _is_thick(model: MDP) -> bool:
    return len(model.reward) > CONSTANTS.most_arrivals * model.states


def _surprise(prior: PriorKnowledge, estimate: Estimate, values: Floats, counts: TransitionCounts) -> float:
    """D², from how far the outcomes of one pair have lain apart."""
    model, graph, seen = estimate.model, estimate.model.graph, estimate.rewards.seen
    visited = values[graph.any_pair(estimate.steps > 0)]
    if not len(visited):
        return 0.0
    y, pair = model.reward + model.discount * values[graph.successor] * ~graph.ends, graph.pair_of_outcome
    apart = (y - model.expected(y)[pair])[seen & (np.bincount(pair, seen)[pair] > 1)]
    usual = ((apart**2).sum() + prior.reward_range**2 / 4 + visited.var()) / (len(apart) + 1)
    # Until episodes end, a missed outcome may also be the only way to the states that were never visited.
    endings = counts.outcomes["count"][counts.outcomes["terminated"]].sum()
    chance = (1 - len(visited) / (~graph.terminal).sum()) / (1 + endings)
    beyond = prior.reward_bounds[1] + max(visited.max(), 0) - visited.mean()
    return float(CONSTANTS.surprise * usual + CONSTANTS.far_share * visited.var() + chance * beyond**2)


def _plan_optimistically(
    prior: PriorKnowledge, estimate: Estimate, reward: Floats, table: QTable, values: Floats, length: int
) -> Sweeping:
    """Fills the table. A pair that it cannot act on knowingly ends the episode, and pays more than all else."""
    graph, legal = estimate.model.graph, table.q > -np.inf
    unknown = ~estimate.acted_on
    # At discount 1 the least bonus on a loop would be worth more than any ending.
    discount = prior.discount if prior.discount < 1 else 1 - 1 / max(200, 10 * prior.states)
    ceiling = max(prior.value_bound, CONSTANTS.untried_worth * reward[~unknown].max(initial=-np.inf) / (1 - discount))
    paid = np.where(unknown, np.where(legal, ceiling, -np.inf), reward)[graph.pair_of_outcome]
    ending = replace(graph, ends=graph.ends | unknown[graph.pair_of_outcome])
    model = replace(estimate.model, graph=ending, reward=paid, discount=discount)

    order = np.lexsort((-values, graph.steps_to(unknown & legal))) if unknown.any() else np.argsort(-values)
    passed_on = _plan(model, order, values, length)
    table.q[:] = action_values(model, passed_on)
    threshold = CONSTANTS.tolerance * float(np.abs(reward).sum() / max((~unknown).sum(), 1))
    sweeping = Sweeping(
        passed_on, Heap.empty(prior.states), discount, 0 if _is_thick(model) else CONSTANTS.planning_steps, threshold, 0
    )
    review_all(sweeping, table)
    return sweeping


def _plan(model: MDP, order: Ints, guess: Floats, steps: float) -> Floats:
    """Sweeps for longer in a wider task, and before a round of more steps."""
    affordable = max(CONSTANTS.backups_per_step * steps, CONSTANTS.free_backups) / len(model.reward)
    wanted = max(CONSTANTS.fewest_rounds, model.states**0.5 / CONSTANTS.width_per_round, affordable)
    error = CONSTANTS.tolerance * float(np.median(np.abs(model.reward))) / (1 - model.discount)
    return sweep_in_order(model, order, guess, error, int(min(CONSTANTS.most_rounds, wanted))).values
