"""What a given policy is worth: exactly on a table, by episodes in a simulator, and within an interval by a log.

A log cannot tell what an action does in a state where it was never tried. The estimate takes the logged behaviour
there, and the interval reaches to what would follow if that action were the worst, or the best, of all logged steps.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from qrl.analysis.advice import behaviour_of
from qrl.analysis.doubly_robust import doubly_robust
from qrl.analysis.off_policy import Sample
from qrl.analysis.statistics import mean_interval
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
    sample = Sample(mdp, mdp.logged.counts)
    filled, flow, below, above = sample.leaving(given.probabilities, behaviour_of(mdp))
    value, low, high = map(float, sample.estimate(filled))
    likeliest = np.argsort(-flow, kind="stable")[: min(_MOST_UNTRIED, count := int((flow > 0).sum()))].tolist()
    untried = [Untried(state, given.untried[state], flow[state] / flow.sum()) for state in likeliest]
    weighted = None if count else doubly_robust(mdp, filled.policy, sample)
    return Assessment(value, low + below, high + above, filled.policy, None, untried, count, doubly_robust=weighted)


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
