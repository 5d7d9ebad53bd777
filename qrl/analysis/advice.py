"""Advice from a log, which leaves the logged behaviour only where the evidence supports that.

The optimum of a counted model flatters itself: it picks the actions that were lucky (Smith and Winkler, 2006). So each
pair's steps are dealt into two halves, as in high-confidence policy improvement (Thomas et al., 2015). On the first,
policy iteration moves the probability of an action a to the state's best action b only if

    Q(s, b) - z × error(s, b) > Q(s, a) + z × error(s, a)

and otherwise keeps the behaviour, as SPIBB does (Laroche et al., 2019). Each z gives a candidate. The second half has
chosen nothing, so it tells what each gains. The advice is the one whose gain has the highest lower bound, if that is
above 0. A pair with too few steps to split is in both halves, and has Hoeffding's much wider error.

Before that, the rare actions are dropped if keeping to the commonest looks better, and is surely not much worse.
"""

from dataclasses import dataclass

import numpy as np

from qrl.analysis.off_policy import Appraisal, Sample
from qrl.analysis.statistics import LEVEL
from qrl.core.arrays import Bools, Floats, offsets, totals
from qrl.core.mdp import MDP
from qrl.planning.end_components import first_best

_FEWEST_TO_SPLIT = 10  # steps of a pair
_CAUTIONS = (2.0, 1.0, 0.5, 0.0)  # z
_NEGLIGIBLE = 0.01  # of the value: the most that dropping the rare actions may risk
_MOST_ROUNDS = 20  # of policy iteration
_LONGEST_PLAN = 1e6  # steps, so that a loop in one half has a finite value


@dataclass(frozen=True)
class Advice:
    policy: Floats  # each pair's probability
    value: float  # by steps that did not choose it
    low: float
    high: float
    behaviour: Floats
    behaviour_value: float


def advise(mdp: MDP) -> Advice:
    assert mdp.logged is not None
    graph, whole = mdp.graph, Sample(mdp, mdp.logged.counts)
    behaviour = behaviour_of(mdp)
    logged = whole.appraise(behaviour)

    # Always taking the commonest action is a choice that looks at no outcome, so all steps can judge it.
    usual = whole.appraise(graph.evenly(graph.greedy(behaviour)))
    behaviour_value = mdp.start_value(logged.values)
    is_no_worse = mdp.start_value(usual.values) > behaviour_value
    base = usual if is_no_worse and _least_gain(whole, usual, logged) > -_NEGLIGIBLE * abs(behaviour_value) else logged
    policy, estimate, record = base.policy, whole.estimate(base), 0.0

    first, second = halves(mdp)
    planning = Sample(mdp.with_discount(min(mdp.discount, 1 - 1 / _LONGEST_PLAN)), first)
    testing = Sample(mdp, second)
    reference = testing.appraise(base.policy)
    for caution in _CAUTIONS:
        candidate = testing.appraise(_improved(planning, base.policy, whole.tries >= _FEWEST_TO_SPLIT, caution))
        if (gain := _least_gain(testing, candidate, reference)) > record:
            # An interval that holds for all candidates at once also holds for the one that is picked.
            policy, estimate, record = candidate.policy, testing.estimate(candidate, level=LEVEL / len(_CAUTIONS)), gain
    value, low, high = map(float, estimate)
    return Advice(policy, value, low, high, behaviour, behaviour_value)


def behaviour_of(mdp: MDP) -> Floats:
    """Returns the policy that chooses as the log did."""
    tries = np.maximum(np.asarray(mdp.tries), 1)  # where the log stops there is one action, which was never taken
    return tries / totals(mdp.graph.state_of_pair, tries)[mdp.graph.state_of_pair]


def halves(mdp: MDP) -> tuple[Floats, Floats]:
    """Returns each outcome's count in each. The deal depends on the log alone, so the advice repeats."""
    assert mdp.logged is not None
    graph, layers = mdp.untimed or mdp.graph, mdp.horizon or 1
    counts = mdp.logged.counts[: len(graph.successor)].astype(int)
    tries, outcome = totals(graph.pair_of_outcome, counts).astype(int), np.repeat(np.arange(len(counts)), counts)
    pair = graph.pair_of_outcome[outcome]
    outcome = outcome[np.argsort(pair + np.random.default_rng(0).random(len(pair)))]
    first = np.bincount(outcome[np.arange(len(pair)) - offsets(tries)[pair] < tries[pair] // 2], minlength=len(counts))
    is_split = (tries >= _FEWEST_TO_SPLIT)[graph.pair_of_outcome]
    own = [np.where(is_split, half, counts) for half in (first, counts - first)]
    return np.tile(own[0], layers) * 1.0, np.tile(own[1], layers) * 1.0


def _least_gain(sample: Sample, candidate: Appraisal, reference: Appraisal) -> float:
    """A finite value beats losing for ever. An infinite one is a loop that was lucky, and gives NaN."""
    gain = sample.estimate(candidate, reference)
    return float(gain.value if np.isposinf(gain.value) and candidate.values.max() < np.inf else gain.low)


def _improved(sample: Sample, base: Floats, is_split: Bools, caution: float) -> Floats:
    mdp, graph, policy = sample.mdp, sample.mdp.graph, base
    state, tries = graph.state_of_pair, np.maximum(sample.tries, 1)
    for _ in range(_MOST_ROUNDS):
        worth = sample.worth(sample.evaluator.values(policy))
        q = mdp.expected(worth)
        variance = mdp.expected((worth - q[graph.pair_of_outcome]) ** 2) + sample.usual_variance(worth) / tries
        error = np.where(is_split, caution * np.sqrt(variance / tries), np.ptp(worth) * np.sqrt(2 / tries))
        moved = np.where(q + error < graph.best_value(q - error)[state] - 1e-9 * np.abs(q), base, 0)
        improved = base - moved + first_best(graph, q - error) * totals(state, moved)[state]
        if np.array_equal(improved, policy):
            break
        policy = improved
    return policy
