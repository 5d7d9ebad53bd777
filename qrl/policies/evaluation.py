"""What a given policy is worth: exactly on a table, by episodes in a simulator, and within an interval by a log.

A log cannot tell what an action does in a state where it was never tried. The estimate takes the logged behaviour
there, and the interval reaches to what would follow if that action were the worst, or the best, of all logged steps.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from qrl.analysis.advice import behaviour_of
from qrl.analysis.off_policy import Sample
from qrl.analysis.statistics import mean_interval
from qrl.core.arrays import totals
from qrl.core.mdp import MDP
from qrl.environments.base import Environment
from qrl.environments.gym import Gymnasium
from qrl.planning.long_run import evaluation_of
from qrl.policies.assessment import Assessment, Untried
from qrl.policies.forms import OnTable, on_live, on_table
from qrl.runs.evaluators import RolloutEvaluator
from qrl.simulation.returns import sample_returns

_MOST_UNTRIED = 15


def assess_on_table(policy: Any, mdp: MDP, environment: Environment) -> Assessment:
    given = on_table(policy, mdp, environment, everywhere=False)
    if mdp.logged is not None:
        return assess_on_log(given, mdp)
    value = evaluation_of(mdp).start_value(given.probabilities)
    return Assessment(value, value, value, given.probabilities)


def assess_on_log(given: OnTable, mdp: MDP) -> Assessment:
    assert mdp.logged is not None
    graph, sample, states = mdp.graph, Sample(mdp, mdp.logged.counts), np.array([*given.untried], int)
    rest, behaviour = np.zeros(mdp.states), behaviour_of(mdp)
    rest[states] = 1 - totals(graph.state_of_pair, given.probabilities, mdp.states)[states]
    filled = sample.appraise(given.probabilities + rest[graph.state_of_pair] * behaviour)
    value, low, high = map(float, sample.estimate(filled))
    leaving = sample.evaluator.occupancy(given.probabilities) * rest
    if not leaving.any():
        return Assessment(value, low, high, filled.policy)

    worth = sample.worth(filled.values)
    assumed = totals(graph.state_of_pair, behaviour * sample.mdp.expected(worth), mdp.states)[leaving > 0]
    below, above = (leaving[leaving > 0] @ (extreme - assumed) for extreme in (worth.min(), worth.max()))
    likeliest = np.argsort(-leaving, kind="stable")[: min(_MOST_UNTRIED, len(assumed))].tolist()
    untried = [Untried(state, given.untried[state], leaving[state] / leaving.sum()) for state in likeliest]
    return Assessment(value, float(low + below), float(high + above), filled.policy, None, untried, len(assumed))


def assess_live(policy: Any, environment: Gymnasium, seed: int = 0) -> Assessment:
    """The episodes are those that score every learner's run with this seed."""
    with environment.live_simulators(1) as (simulator,):
        returns = RolloutEvaluator(simulator, seed).roll_out(on_live(policy, simulator.task))[0]
    value, low, high = map(float, mean_interval(returns))
    return Assessment(value, low, high, returns=returns)


def with_returns(assessment: Assessment, mdp: MDP | None) -> Assessment:
    """On a table they are sampled only where they are needed, as that takes longer than the exact value."""
    if mdp is None or assessment.policy is None:
        return assessment
    return replace(assessment, returns=sample_returns(mdp, assessment.policy))
