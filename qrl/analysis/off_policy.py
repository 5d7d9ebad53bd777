"""What a policy is worth by a log, with the error that the log's size leaves.

The estimate is the policy's value in the counted model. With d the policy's discounted visits to a pair, n that pair's
logged steps and y = r + discount × V(s') what a step is worth, the delta method gives (Mannor et al., 2007)

    Var[value] = Σ d² Var[y] / n + Var[V(start)] / episodes

A pair's Var[y] also counts one imagined step that lies as far out as steps do over the whole log, since a few equal
outcomes prove little. Where the log merely stops, the value may be that of any state, which widens the interval.
It holds only for a policy that was chosen without these steps. A gain is taken as (1 - discount) × the value at a
discount of nearly 1.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from qrl.analysis.statistics import LEVEL, Estimate
from qrl.core.arrays import Floats, totals
from qrl.core.mdp import MDP
from qrl.planning.evaluation import PolicyEvaluation
from qrl.planning.long_run import NEARLY_ONE


class Appraisal(NamedTuple):
    """A policy in one sample's model."""

    values: Floats  # of each state
    visits: Floats  # of each state
    policy: Floats


class Leaving(NamedTuple):
    filled: Appraisal  # of the policy, with the behaviour for what the log cannot tell
    flow: Floats  # how often it first leaves the log in each state
    below: float  # what that may add to the ends of an interval
    above: float


class Sample:
    """The model of some of a log's steps. Every pair that was logged must keep one."""

    def __init__(self, mdp: MDP, counts: Floats) -> None:
        assert mdp.logged is not None
        self.logged, self._is_average = mdp.logged, mdp.criterion == "average"
        if self._is_average:
            mdp = replace(mdp, reward=(1 - NEARLY_ONE) * mdp.reward, discount=NEARLY_ONE, criterion="discounted")
        pair, every_pair = mdp.graph.pair_of_outcome, np.ones(mdp.graph.pairs, bool)
        self.layers, self.tries = mdp.horizon or 1, totals(pair, counts)
        probability = np.divide(counts, self.tries[pair], mdp.probability.copy(), where=self.tries[pair] > 0)
        self.mdp = replace(mdp, probability=probability).restricted(every_pair, probability > 0)
        self.counts, self.evaluator = counts[probability > 0], PolicyEvaluation(self.mdp)

    def appraise(self, policy: Floats) -> Appraisal:
        return Appraisal(self.evaluator.values(policy), self.evaluator.occupancy(policy), policy)

    def worth(self, values: Floats) -> Floats:
        """Returns y for each outcome."""
        graph = self.mdp.graph
        return self.mdp.reward + self.mdp.discount * np.where(graph.ends, 0, values[graph.successor])

    def action_values(self, worth: Floats) -> tuple[Floats, Floats]:
        """Returns each pair's mean y, and the variance of that mean."""
        q, tries = self.mdp.expected(worth), np.maximum(self.tries, 1)
        spread = self.mdp.expected((worth - q[self.mdp.graph.pair_of_outcome]) ** 2)
        return q, (spread + self.usual_variance(worth) / tries) / tries

    def leaving(self, policy: Floats, behaviour: Floats) -> Leaving:
        """Appraises a policy that may do what was never logged, which is where its probabilities sum to less than 1.

        The behaviour stands in there. The margins reach to where that action is the worst, or the best, of all steps.
        """
        state, states = self.mdp.graph.state_of_pair, self.mdp.states
        rest = totals(state, behaviour - policy, states)
        rest[rest < 1e-9] = 0
        filled = self.appraise(policy + rest[state] * behaviour)
        flow = self.evaluator.occupancy(policy) * rest if rest.any() else rest
        if not flow.any():
            return Leaving(filled, flow, 0.0, 0.0)
        worth = self.worth(filled.values)
        assumed = totals(state, behaviour * self.mdp.expected(worth), states)[flow > 0]
        below, above = (float(flow[flow > 0] @ (extreme - assumed)) for extreme in (worth.min(), worth.max()))
        return Leaving(filled, flow, below, above)

    def usual_variance(self, worth: Floats) -> float:
        """Returns the variance of y over all steps. Even if all were alike, the next may not be."""
        mean = np.average(worth, weights=self.counts)
        size = mean * (1 - NEARLY_ONE) if self._is_average else mean
        return float(np.average((worth - mean) ** 2, weights=self.counts) + size**2 * self.layers / self.counts.sum())

    def estimate(self, own: Appraisal, other: Appraisal | None = None, level: float = LEVEL) -> Estimate:
        """Estimates a policy's value, or its gain over another. The interval is NaN where a value is not finite."""
        mdp, graph, pair = self.mdp, self.mdp.graph, self.mdp.graph.pair_of_outcome
        signed = [(1, own)] if other is None else [(1, own), (-1, other)]
        with np.errstate(invalid="ignore"):
            value = np.asarray(sum(sign * mdp.start_value(each.values) for sign, each in signed))
        if not np.isfinite(value):
            return Estimate(value, value * np.nan, value * np.nan)
        if not mdp.reward.any():  # then nothing tells how large a reward would be
            return Estimate(value, value - np.inf, value + np.inf)

        values, weight, influence = np.zeros(mdp.states), np.zeros(graph.pairs), np.zeros(len(pair))
        for sign, each in signed:
            finite, taken = finite_values(each.values), sign * each.visits[graph.state_of_pair] * each.policy
            worth = self.worth(finite)
            influence += taken[pair] * (worth - mdp.expected(worth)[pair])
            values, weight = values + sign * finite, weight + taken
        below, above = self._beyond_the_log(finite_values(own.values), weight)

        # With a horizon, the same logged steps serve at every time.
        influence, weight = (part.reshape(self.layers, -1).sum(axis=0) for part in (influence, weight))
        tries, first = self.tries[: len(weight)], slice(len(influence))
        powers = [totals(pair[first], self.counts[first] * influence**power) for power in (2, 4)]
        powers[0] += weight**2 * self.usual_variance(self.worth(finite_values(own.values)))
        of_starts = [self.logged.episodes * mdp.start @ (values - value) ** power for power in (2, 4)]
        squares, fourths = map(np.append, powers, of_starts)
        margin = _margin(squares, fourths, np.append(tries, self.logged.episodes), level)
        return Estimate(value, value - margin - below, value + margin + above)

    def _beyond_the_log(self, values: Floats, taken: Floats) -> tuple[float, float]:
        """Returns how much less, and how much more, if the states where the log stops are the worst or the best."""
        mdp, graph = self.mdp, self.mdp.graph
        leaving = self.logged.unlogged[graph.successor] & ~self.logged.unlogged[graph.origin]
        flow = mdp.discount * (taken[graph.pair_of_outcome] * mdp.probability)[leaving]
        changes = flow * (np.array([[values.min()], [values.max()]]) - values[graph.successor[leaving]])
        return float(-changes.min(axis=0).sum()), float(changes.max(axis=0).sum())


def finite_values(values: Floats) -> Floats:
    """A state that is worth -inf is never visited by a policy whose value is finite."""
    return np.where(np.isfinite(values), values, 0)


def _margin(squares: Floats, fourths: Floats, sizes: Floats, level: float) -> float:
    """Returns Student's margin for a sum of means, from each one's sums of powers of deviations.

    The degrees of freedom are Satterthwaite's, and few where the variance comes from a few rare events.
    """
    squares, fourths, sizes = (part[sizes > 0] for part in (squares, fourths, sizes))
    if not (variance := (squares / sizes**2).sum()):
        return 0.0
    unsteadiness = np.maximum(fourths, 2 * squares**2 / sizes) / sizes**4 / variance / variance
    return float(stdtrit(2 / unsteadiness.sum(), 1 - level / 2) * np.sqrt(variance))
