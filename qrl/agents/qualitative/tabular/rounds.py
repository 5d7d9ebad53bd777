"""The start of a round: one plan on the posterior mean, and one with the bonus of `exploring`."""

from dataclasses import replace

import numpy as np

from qrl.agents.common.counted_model import counted, model_of, order_and_guess
from qrl.agents.common.counts import TransitionCounts
from qrl.agents.common.heap import Heap
from qrl.agents.common.q_table import QTable
from qrl.agents.common.small_backups import Sweeping, review_all
from qrl.agents.prior import PriorKnowledge
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.agents.qualitative.tabular.exploring import Explorer, RoundPosterior, all_moments, bonus, is_over
from qrl.agents.qualitative.tabular.rewards import Estimate
from qrl.core.arrays import Bools, Floats, Ints, totals
from qrl.core.graph import Graph
from qrl.core.mdp import MDP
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
    """Returns the round's explorer, and the action values of the greedy policy.

    `last` holds the last round's values, and `discovering` says whether that `met_unknown_pairs`.
    """
    model, known, steps = estimate.model, estimate.steps > 0, int(counts.steps[0])
    length = _length(estimate, prior.pairs, steps)
    values = _plan(model, *order_and_guess(model, last), np.inf if last is None else length)
    q = np.where(known, action_values(model, values), -np.inf)
    estimate = estimate._replace(acted_on=estimate.acted_on & ~_overdue(model.graph, q, counts))

    deviations = float(np.sqrt(CONSTANTS.deviations_a + CONSTANTS.deviations_b * np.log1p(steps / max(known.sum(), 1))))
    unseen = np.zeros(prior.pairs)
    if estimate.unseen is not None:
        unseen = _surprise(prior, estimate, values, counts) * estimate.unseen * (np.maximum(counts.tries, 1) + 1) ** 2
    room = min(length, prior.pairs)
    posterior = RoundPosterior.of(estimate, values, prior.reward_bounds[1], deviations, unseen, room)
    mean, variance, plausible = all_moments(posterior, counts.tries)
    weight = counts.tries + estimate.acted_on / prior.pairs  # before any step, all pairs alike
    usual = np.sqrt((weight * variance).sum() / weight.sum()) if weight.any() else np.inf
    temperature = np.inf if discovering else max(float(usual) / deviations, 1e-300)

    reward = mean + bonus(variance, plausible, temperature)
    sweeping = _plan_optimistically(prior, model, ~estimate.acted_on, reward, table, values, length)
    end, over_limit = np.array([steps + length]), np.zeros(1, bool)
    return Explorer(table, counts, posterior, sweeping, temperature, end, _revisit_limit(length), over_limit), q


def needs_only_a_plan(explorer: Explorer) -> bool:
    """Passing the revisit limit ends the round, unless the model is too large to estimate anew.

    Passing it again and again ends it even then, as a wrong estimate may be what draws the agent.
    """
    is_large = explorer.posterior.counts.size[0] > CONSTANTS.large_model
    is_early = explorer.revisit_limit <= CONSTANTS.most_replans * _revisit_limit(_planned_length(explorer))
    return explorer.over_limit[0] and not is_over(explorer) and is_large and is_early


def replanned(prior: PriorKnowledge, explorer: Explorer) -> Explorer:
    """Plans again on the round's posterior as its steps have left it, with nothing pooled anew."""
    posterior, counts = explorer.posterior, explorer.posterior.counts
    graph, outcomes = counted(counts.listed, prior)
    model = model_of(graph, outcomes["count"] + outcomes["prior"], outcomes["total"], prior)
    mean, variance, plausible = all_moments(posterior, explorer.counts.tries)
    reward = mean + bonus(variance, plausible, explorer.temperature)
    unknown = counts.tries + counts.prior_counts == 0
    left = int(explorer.round_end[0] - explorer.counts.steps[0])
    sweeping = _plan_optimistically(prior, model, unknown, reward, explorer.table, posterior.values, left)
    revisit_limit = explorer.revisit_limit + _revisit_limit(_planned_length(explorer))
    return explorer._replace(sweeping=sweeping, revisit_limit=revisit_limit, over_limit=np.zeros(1, bool))


def _length(estimate: Estimate, pairs: int, steps: int) -> int:
    """Returns the length of a round that begins after so many steps."""
    model = estimate.model
    known_states = int(model.graph.any_pair(estimate.steps > 0).sum())
    growth = CONSTANTS.round_growth * max(1, known_states**0.5 / CONSTANTS.usual_width)
    for_planning = (len(model.reward) - CONSTANTS.free_backups) / CONSTANTS.outcomes_per_step * _is_dense(model)
    length = max(CONSTANTS.fewest_steps, CONSTANTS.shortest_round * known_states, for_planning, growth * steps)
    if estimate.unseen is not None and pairs >= CONSTANTS.many_pairs:
        # It tries every pair anyway, so short rounds at first would tell it little.
        length = max(length, 2 * CONSTANTS.round_growth * max(steps, pairs))
    return int(length)


def _planned_length(explorer: Explorer) -> int:
    return int(explorer.round_end[0] - explorer.counts.steps[0] + explorer.posterior.counts.steps[0])


def _revisit_limit(length: int) -> int:
    return CONSTANTS.revisit_limit + int(CONSTANTS.revisit_share * length)


def met_unknown_pairs(last: Explorer) -> bool:
    """While it does, nothing is more uncertain than those, and a bonus would only hold it back from them."""
    counts = last.posterior.counts
    return bool(((counts.tries > 0) & (counts.prior_counts == 0)).any())


def _overdue(graph: Graph, q: Floats, counts: TransitionCounts) -> Bools:
    """Returns the policy's untried pairs in familiar states. Where rewards range widely, bonuses would put them off."""
    visits = totals(graph.state_of_pair, counts.tries, graph.states)[graph.state_of_pair]
    return (counts.tries == 0) & (visits > CONSTANTS.overdue) & graph.greedy(q)


def _is_dense(model: MDP) -> bool:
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
    terminations = counts.outcomes["count"][counts.outcomes["terminated"]].sum()
    chance = (1 - len(visited) / (~graph.terminal).sum()) / (1 + terminations)
    beyond = prior.reward_bounds[1] + max(visited.max(), 0) - visited.mean()
    return float(CONSTANTS.surprise * usual + CONSTANTS.far_share * visited.var() + chance * beyond**2)


def _plan_optimistically(
    prior: PriorKnowledge, mean: MDP, unknown: Bools, reward: Floats, table: QTable, values: Floats, length: int
) -> Sweeping:
    """Fills the table. A pair that it cannot act on knowingly ends the episode, and pays more than all else."""
    graph, legal = mean.graph, table.q > -np.inf
    # At discount 1 the least bonus on a loop would be worth more than any termination.
    discount = prior.discount if prior.discount < 1 else 1 - 1 / max(200, 10 * prior.states)
    ceiling = max(prior.value_bound, CONSTANTS.untried_worth * reward[~unknown].max(initial=-np.inf) / (1 - discount))
    paid = np.where(unknown, np.where(legal, ceiling, -np.inf), reward)[graph.pair_of_outcome]
    terminating = replace(graph, ends=graph.ends | unknown[graph.pair_of_outcome])
    model = replace(mean, graph=terminating, reward=paid, discount=discount)

    order = np.lexsort((-values, graph.steps_to(unknown & legal))) if unknown.any() else np.argsort(-values)
    passed_on = _plan(model, order, values, length)
    table.q[:] = action_values(model, passed_on)
    threshold = CONSTANTS.tolerance * float(np.abs(reward).sum() / max((~unknown).sum(), 1))
    planning_steps = 0 if _is_dense(model) else CONSTANTS.planning_steps
    sweeping = Sweeping(passed_on, Heap.empty(prior.states), discount, planning_steps, threshold, 0)
    review_all(sweeping, table)
    return sweeping


def _plan(model: MDP, order: Ints, guess: Floats, steps: float) -> Floats:
    """Sweeps for longer in a wider task, and before a round of more steps."""
    affordable = max(CONSTANTS.backups_per_step * steps, CONSTANTS.free_backups) / len(model.reward)
    wanted = max(CONSTANTS.fewest_rounds, model.states**0.5 / CONSTANTS.width_per_round, affordable)
    typical = np.median(np.abs(model.reward[:: len(model.reward) // CONSTANTS.reward_sample + 1]))
    error = CONSTANTS.tolerance * float(typical) / (1 - model.discount)
    return sweep_in_order(model, order, guess, error, int(min(CONSTANTS.most_rounds, wanted))).values
