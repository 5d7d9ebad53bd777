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

from qrl.analysis.doubly_robust import doubly_robust
from qrl.analysis.off_policy import Appraisal, Sample
from qrl.analysis.statistics import LEVEL
from qrl.core.arrays import Floats, offsets, totals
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
    doubly_robust: list[float] | None = None  # the value and the ends of its interval, by the propensities


class Halves:
    """A log's steps, dealt into those that choose a policy and those that test it.

    The deal depends on the log alone, so the advice repeats. With propensities, whole episodes are dealt.
    """

    def __init__(self, mdp: MDP) -> None:
        assert mdp.logged is not None
        graph, layers, rng = mdp.untimed or mdp.graph, mdp.horizon or 1, np.random.default_rng(0)
        counts, pair_of = mdp.logged.counts[: len(graph.successor)], graph.pair_of_outcome
        tries, self.tested_episodes = totals(pair_of, counts).astype(int), None
        if (steps := mdp.logged.trajectories) is None:
            outcome = np.repeat(np.arange(len(counts)), counts.astype(int))
            pair = pair_of[outcome]
            outcome = outcome[np.argsort(pair + rng.random(len(pair)))]
            chosen = outcome[np.arange(len(pair)) - offsets(tries)[pair] < tries[pair] // 2]
        else:
            self.tested_episodes = rng.permutation(int(steps.episode[-1]) + 1) % 2 == 0
            chosen = steps.outcome[~self.tested_episodes[steps.episode]]
        first = np.bincount(chosen, minlength=len(counts))
        first_tries = totals(pair_of, first)
        is_split = (tries >= _FEWEST_TO_SPLIT) & (np.minimum(first_tries, tries - first_tries) > 2)
        own = [np.tile(np.where(is_split[pair_of], half, counts), layers) for half in (first, counts - first)]
        self.is_split = np.tile(is_split, layers)
        self.planning = Sample(mdp.with_discount(min(mdp.discount, 1 - 1 / _LONGEST_PLAN)), own[0])
        self.testing = Sample(mdp, own[1])


def advise(mdp: MDP) -> Advice:
    assert mdp.logged is not None
    graph, whole = mdp.graph, Sample(mdp, mdp.logged.counts)
    behaviour = behaviour_of(mdp)
    logged = whole.appraise(behaviour)

    # Always taking the commonest action is a choice that looks at no outcome, so all steps can judge it.
    usual = whole.appraise(graph.evenly(graph.greedy(behaviour)))
    behaviour_value = mdp.start_value(logged.values)
    is_no_worse = mdp.start_value(usual.values) > behaviour_value
    base = usual if is_no_worse and least_gain(whole, usual, logged) > -_NEGLIGIBLE * abs(behaviour_value) else logged

    halves, best, record = Halves(mdp), None, 0.0
    reference = halves.testing.appraise(base.policy)
    for caution in _CAUTIONS:
        candidate = halves.testing.appraise(_improved(halves, base.policy, caution))
        if (gain := least_gain(halves.testing, candidate, reference)) > record:
            best, record = candidate, gain
    if best is None:
        policy, estimate, weighted = base.policy, whole.estimate(base), doubly_robust(mdp, base.policy, whole)
    else:
        # An interval that holds for all candidates at once also holds for the one that is picked.
        policy, level = best.policy, LEVEL / len(_CAUTIONS)
        estimate = halves.testing.estimate(best, level=level)
        weighted = doubly_robust(mdp, policy, halves.testing, halves.tested_episodes, level)
    value, low, high = map(float, estimate)
    return Advice(policy, value, low, high, behaviour, behaviour_value, weighted)


def behaviour_of(mdp: MDP) -> Floats:
    """Returns the policy that chooses as the log did."""
    tries = np.maximum(np.asarray(mdp.tries), 1)  # where the log stops there is one action, which was never taken
    return tries / totals(mdp.graph.state_of_pair, tries)[mdp.graph.state_of_pair]


def least_gain(sample: Sample, candidate: Appraisal, reference: Appraisal) -> float:
    """A finite value beats losing for ever. An infinite one is a loop that was lucky, and gives NaN."""
    gain = sample.estimate(candidate, reference)
    return float(gain.value if np.isposinf(gain.value) and candidate.values.max() < np.inf else gain.low)


def _improved(halves: Halves, base: Floats, caution: float) -> Floats:
    sample, policy = halves.planning, base
    graph, tries = sample.mdp.graph, np.maximum(sample.tries, 1)
    state = graph.state_of_pair
    for _ in range(_MOST_ROUNDS):
        worth = sample.worth(sample.evaluator.values(policy))
        q, variance = sample.action_values(worth)
        error = np.where(halves.is_split, caution * np.sqrt(variance), np.ptp(worth) * np.sqrt(2 / tries))
        moved = np.where(q + error < graph.best_value(q - error)[state] - 1e-9 * np.abs(q), base, 0)
        improved = base - moved + first_best(graph, q - error) * totals(state, moved)[state]
        if np.array_equal(improved, policy):
            break
        policy = improved
    return policy
