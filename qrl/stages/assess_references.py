"""Assesses what fixed policies are set beside: the optimum, or on a log its advice and its behaviour."""

from qrl.core.mdp import MDP
from qrl.policies.assessment import LOGGED, OPTIMAL, RECOMMENDED, AssessedPolicy, Assessment
from qrl.policies.evaluation import assess_on_log, with_returns
from qrl.policies.forms import OnTable
from qrl.study.problem import Solution


def assess_references(model: MDP, discount: float | None, solution: Solution) -> list[AssessedPolicy]:
    mdp = model.with_discount(discount)
    if (advice := solution.advice) is None:
        value, policy = solution.scale.optimal, solution.optimum(mdp).probabilities
        return [AssessedPolicy(OPTIMAL, "", with_returns(Assessment(value, value, value, policy), mdp))]
    found = {
        RECOMMENDED: Assessment(
            advice.value, advice.low, advice.high, advice.policy, doubly_robust=advice.doubly_robust
        ),
        LOGGED: assess_on_log(OnTable(advice.behaviour, {}), mdp),
    }
    return [AssessedPolicy(name, "", with_returns(own, mdp)) for name, own in found.items()]
