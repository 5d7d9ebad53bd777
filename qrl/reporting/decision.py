"""What to do on a task and what that is worth, beside the user's own policies, in a few sentences."""

import numpy as np

from qrl.analysis.advice import Advice
from qrl.analysis.scoring import SOLVED, ScoreScale
from qrl.core.mdp import MDP
from qrl.core.words import count, counted, listed, number
from qrl.policies.assessment import AssessedPolicy, Assessment
from qrl.reporting.formatting import span
from qrl.reporting.units import Units
from qrl.simulation.returns import WINDOW
from qrl.study.results import TaskResults
from qrl.trees.growing import DEFAULT_DEPTH, Grown, Valued
from qrl.trees.tree import AS_BEFORE, Leaf

_MOST_NAMED = 5


def units_of(task: TaskResults) -> Units:
    return Units.of(None if task.live else task.mdp)


def decision(task: TaskResults) -> str:
    units, ranked = units_of(task), sorted(task.policies, key=lambda each: -each.assessment.value)[:_MOST_NAMED]
    if task.live:
        return " ".join([*(_live(each, task.live.target, units) for each in ranked), *_learned(task, units)])
    if (advice := task.table.solution.advice) is not None:
        void = "A hidden cause of the logged choices, which the state leaves out, would void this advice."
        return " ".join(
            [
                _advice(task, advice, units),
                *_weighted(task, advice, units),
                *(_logged(each, units) for each in ranked),
                void,
            ]
        )
    return _beside_the_optimum(task, ranked, units)


def worth(found: Assessment | Advice | Valued, units: Units) -> str:
    """Says it as in "costs 4.6 a period", with any interval."""
    interval = span(units.estimate(found.value, found.low, found.high), number)
    return f"{units.verb} {units.number(found.value)}{units.per}" + (f" (95% interval {interval})" if interval else "")


def about_tree(grown: Grown, scale: ScoreScale, mdp: MDP | None) -> str:
    """Says what the tree is worth, and no more of other trees than is known. A live task has no model."""
    rule, units = grown.result, Units.of(mdp)
    text = f"This rule, with {_leaves(rule)}, {worth(rule, units)}"
    if mdp is None:
        verdict = f", which {_against(rule, scale.optimal)}" if scale.has_scores else ""
        source = f"Fitting it to what {grown.teacher} learned, and scoring it on fresh episodes"
        return f"{text}{verdict}. {source}, took {count(grown.steps)} steps of the simulator."
    if mdp.logged is not None:
        if rule.tree.root == Leaf([AS_BEFORE]):
            return f"The log supports no simple rule, so this one keeps the logged behaviour. It {worth(rule, units)}."
        kept = (
            " Where it says “as before”, keep to the logged behaviour." if Leaf([AS_BEFORE]) in rule.tree.leaves else ""
        )
        return f"{text}, by the half of the log that did not make it. It clearly beats the logged behaviour.{kept}"
    text += " in the estimated model" if mdp.estimated else ""
    if grown.is_optimal:
        return f"{text}. That is the optimum, so no policy does better."
    text += f", against {units.number(scale.optimal)} for the best policy."
    if grown.depth is None and scale.solved(np.array(rule.value)):
        return f"{text} It is the smallest rule found that comes within {1 - SOLVED:.0%} of that."
    tests = counted(DEFAULT_DEPTH if grown.depth is None else grown.depth, "test")
    unsolved = " No rule was found that solves the task." * (grown.depth is None)
    return f"{text}{unsolved} This is the best found with at most {tests} in a row; a better one may exist."


def rule_in_brief(task: TaskResults) -> str:
    if task.tree is None or (rule := task.rule) is None:
        return ""
    if rule.tree.root == Leaf([AS_BEFORE]):
        return "The log supports no simple rule."
    subject = f"rule with {_leaves(rule)}"
    if task.tree.is_optimal:
        return f"A {subject} does as well."
    if task.live or task.mdp.logged or task.scale.solved(np.array(rule.value)):
        return f"A {subject} {worth(rule, units_of(task))}."
    return f"No short rule was found that comes close: the best {subject} {worth(rule, units_of(task))}."


def _leaves(rule: Valued) -> str:
    return "1 leaf" if len(rule.tree.leaves) == 1 else f"{len(rule.tree.leaves)} leaves"


def _learned(task: TaskResults, units: Units) -> list[str]:
    best = sorted(task.learners, key=lambda learner: -learner.values[:, -1].mean())[:1]
    found = [(learner.name, _as_assessment([*map(float, learner.value_intervals.last)])) for learner in best]
    return [f"The policy that {name} learned {worth(own, units)}." for name, own in found]


def spread_over(task: TaskResults) -> str:
    """Says what a sampled return is."""
    if task.live or task.mdp.criterion != "average":
        return "between episodes" + (" in the estimated model" if not task.live and task.mdp.estimated else "")
    return f"between spans of {WINDOW} periods"


def _beside_the_optimum(task: TaskResults, ranked: list[AssessedPolicy], units: Units) -> str:
    best = Assessment(task.scale.optimal, task.scale.optimal, task.scale.optimal)
    text = f"{'By the estimated model, the' if task.mdp.estimated else 'The'} best policy {worth(best, units)}"
    if not ranked:
        return f"{text}."
    others = [f"{units.number(each.assessment.value)} for {each.name}" for each in ranked]
    text += f", against {listed(others, len(task.policies) - len(ranked))}."
    name, value = ranked[0].name, ranked[0].assessment.value
    if (gain := best.value - value) <= task.scale.resolution + task.optimum.error_bound:
        return f"{text} So {name} cannot be bettered."
    if np.isinf(gain):
        return text
    share = f", or {number(100 * gain / abs(value), 2)}%" if value * best.value > 0 else ""
    return (
        f"{text} Changing from {name} would {'save' if units.in_costs else 'gain'} {number(gain, 3)}{units.per}{share}."
    )


def _advice(task: TaskResults, advice: Advice, units: Units) -> str:
    if changed := task.mdp.graph.any_pair(~np.isclose(advice.policy, advice.behaviour)).sum():
        return (
            f"The recommended policy leaves the logged behaviour in {counted(changed, 'state')}. It "
            f"{worth(advice, units)}, and the logged behaviour {units.number(advice.behaviour_value)}."
        )
    return f"The log supports no change, so the advice is to keep the logged behaviour. It {worth(advice, units)}."


def _weighted(task: TaskResults, advice: Advice, units: Units) -> list[str]:
    if task.mdp.logged is None or task.mdp.logged.trajectories is None:
        return []
    if advice.doubly_robust is None:
        return ["The propensities are not used, as they only tell of a finite return from the log's own starts."]
    found = _as_assessment(advice.doubly_robust)
    text = f"By the doubly robust estimate, which uses the log's propensities, it {worth(found, units)}."
    if found.high < advice.low or found.low > advice.high:
        text += " The two disagree, so the state hides something that matters. Trust the second, and try finer bins."
    return [text]


def _logged(policy: AssessedPolicy, units: Units) -> str:
    text, untried = f"The policy {policy.name} {worth(policy.assessment, units)}", policy.assessment.untried_states
    if (weighted := policy.assessment.doubly_robust) is not None:
        text += f", and by the doubly robust estimate it {worth(_as_assessment(weighted), units)}"
    return f"{text}; in {counted(untried, 'state')} it does what the log never tried." if untried else f"{text}."


def _live(policy: AssessedPolicy, target: float | None, units: Units) -> str:
    text = f"The policy {policy.name} {worth(policy.assessment, units)}"
    return f"{text}." if target is None else f"{text}, which {_against(policy.assessment, target)}."


def _against(found: Assessment | Valued, target: float) -> str:
    verdict = "reaches" if found.low >= target else "misses" if found.high < target else "cannot be told from"
    return f"{verdict} the target of {number(target, 6)}"


def _as_assessment(estimate: list[float]) -> Assessment:
    value, low, high = estimate
    return Assessment(value, low, high)
