"""Tables of the policies that do not learn."""

from typing import Any

import numpy as np
import pandas as pd

from qrl.analysis.risk import Risk
from qrl.analysis.scoring import ScoreScale
from qrl.core.arrays import Floats, Ints
from qrl.policies.assessment import AssessedPolicy
from qrl.reporting.decision import units_of
from qrl.reporting.units import Units
from qrl.study.results import TaskResults

_COLUMNS = ["environment", "policy", "unit", "mean", "mean_low", "mean_high", *Risk._fields, "score", "chosen"]


def compared(tasks: list[TaskResults]) -> pd.DataFrame:
    """Each row is in its task's own unit, so a cost is positive."""
    rows = [
        [
            *(task.name, policy.name, units.label),
            *units.estimate(found.value, found.low, found.high),
            *risk_of(policy, units),
            task.scale.score_of(found.value),
            chosen(policy),
        ]
        for task in tasks
        for policy in task.compared
        for units, found in [(units_of(task), policy.assessment)]
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def risk_of(policy: AssessedPolicy, units: Units) -> Risk:
    return Risk.of(units.signed(np.asarray(policy.assessment.returns)), high_is_bad=units.in_costs)


def chosen(policy: AssessedPolicy) -> str:
    return ", ".join(f"{key}: {value}" for key, value in policy.assessment.chosen.items())


def summary_rows(name: str, policies: list[AssessedPolicy], scale: ScoreScale, units: Units) -> list[dict[str, Any]]:
    """Returns their rows in the learners' summary."""
    rows = []
    for policy in policies:
        found, row = policy.assessment, dict[str, Any](environment=name, learner=policy.name, steps=0)
        for suffix, value in {"": found.value, "_low": found.low, "_high": found.high}.items():
            row |= {f"final_value{suffix}": value, f"final_score{suffix}": scale.score_of(value)}
        rows.append(row | {"tuned": chosen(policy), "final_cost": -found.value if units.in_costs else np.nan})
    return rows


def costliest(losses: Floats) -> Ints:
    """Returns the pairs that lose anything, the worst first."""
    return np.argsort(-losses, kind="stable")[: (losses > 0).sum()]


def losses(task: TaskResults) -> pd.DataFrame:
    """Lists each choice by which a fixed policy falls short. A policy's losses add up to its gap to the optimum."""
    mdp, graph, parts = task.mdp, task.mdp.graph, []
    for name, lost in task.losses.items():
        states = graph.state_of_pair[pairs := costliest(lost)]
        columns = {
            "state": pd.Categorical.from_codes(states, mdp.state_names),
            "action": pd.Categorical.from_codes(graph.action[pairs], mdp.action_names),
            "best_action": pd.Categorical.from_codes(np.asarray(task.optimum.policy)[states], mdp.action_names),
        }
        parts.append(
            pd.DataFrame({"policy": name, **columns, "loss": lost[pairs], "loss_each_time": task.optimum.gaps[pairs]})
        )
    return pd.concat(parts)
