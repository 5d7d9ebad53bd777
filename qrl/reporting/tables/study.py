"""The tables of a study."""

from typing import Any

import numpy as np
import pandas as pd

from qrl.analysis.statistics import Estimate, median
from qrl.config.sweeps import flatten
from qrl.reporting.decision import units_of
from qrl.reporting.tables.policies import summary_rows
from qrl.study.learner_results import LearnerResults, shared_step
from qrl.study.results import TaskResults

Learners = list[tuple[str, LearnerResults]]  # each with its environment's name

_SUMMARY = """environment learner knows seeds solved mean_steps steps_to_solve steps_to_solve_low steps_to_solve_high
final_score final_score_low final_score_high final_value steps bad_entries never_rewarded never_reached_goal real_return
tuned median_steps regret final_value_low final_value_high final_cost clusters
shared_step regret_by_shared_step dangers_by_shared_step"""
_ENVIRONMENTS = """environment states discount optimal_value random_value error_bound optimal_steps subgoals bad_states
optimum real_return scale solver iterations target shielded_value held_out_value behaviour_value
held_out_value_low held_out_value_high criterion optimal_cost tree_leaves tree_value tree_score
doubly_robust_value doubly_robust_value_low doubly_robust_value_high"""
_CURVES = "environment learner seed step value score mean_steps regret value_low value_high"
_INTERVAL = 1.96  # standard errors


def by_task(tasks: list[TaskResults]) -> Learners:
    return [(task.name, learner) for task in tasks for learner in task.learners]


def environments(tasks: list[TaskResults]) -> pd.DataFrame:
    rows = [
        {"environment": task.name, "random_value": task.scale.random, "scale": task.scale.size}
        | (
            {"discount": task.live.discount, "optimum": "unknown", "target": task.live.target}
            if task.live
            else _facts(task)
        )
        | _tree(task)
        for task in tasks
    ]
    whole = dict.fromkeys(["states", "subgoals", "bad_states", "iterations", "tree_leaves"], "Int64")
    return pd.DataFrame(rows, columns=_ENVIRONMENTS.split()).astype(whole)


def _tree(task: TaskResults) -> dict[str, Any]:
    if (rule := task.rule) is None:
        return {}
    score = task.scale.score_of(rule.value)
    return {"tree_leaves": len(rule.tree.leaves), "tree_value": rule.value, "tree_score": score}


def _facts(task: TaskResults) -> dict[str, Any]:
    advice = task.table.solution.advice
    return {
        "states": task.mdp.states,
        "discount": task.mdp.discount,
        "criterion": task.mdp.criterion,
        "optimal_value": task.scale.optimal,
        "optimal_cost": -task.scale.optimal if task.mdp.in_costs else None,
        "error_bound": task.optimum.error_bound,
        "optimal_steps": task.scale.optimal_steps,
        "subgoals": task.structure.subgoal.sum(),
        "bad_states": task.structure.bad.sum(),
        "optimum": "estimate" if task.mdp.estimated else "exact",
        "real_return": next(iter(task.real_returns), None),
        "solver": task.optimum.method,
        "iterations": task.optimum.iterations,
        "shielded_value": task.shield and task.shield.value,
        "held_out_value": advice and advice.value,
        "behaviour_value": advice and advice.behaviour_value,
        "held_out_value_low": advice and advice.low,
        "held_out_value_high": advice and advice.high,
        **(interval_columns("doubly_robust_value", advice.doubly_robust) if advice and advice.doubly_robust else {}),
    }


def summary(learners: Learners) -> pd.DataFrame:
    rows = [
        {
            "environment": environment,
            "learner": learner.name,
            "knows": learner.knows,
            "seeds": len(learner.runs),
            "solved": learner.solved.sum(),
            "mean_steps": learner.at(learner.budget, "mean_steps").mean(),
            "median_steps": median(learner.at(learner.budget, "mean_steps")),
            **interval_columns("steps_to_solve", learner.solving_interval),
            **interval_columns("final_score", learner.score_intervals.last),
            **interval_columns("final_value", learner.value_intervals.last),
            "steps": learner.budget,
            "regret": learner.median_regret(learner.budget),
            "bad_entries": np.nan if learner.is_live else np.mean([run.statistics.dangers for run in learner.runs]),
            "never_rewarded": sum(not run.statistics.rewarded for run in learner.runs),
            "never_reached_goal": sum(not run.statistics.wins for run in learner.runs) if learner.has_goal else np.nan,
            "real_return": np.mean(learner.real_returns) if learner.real_returns else np.nan,
            "clusters": learner.clusters,
            "tuned": ", ".join(f"{key}: {flatten(learner.settings).get(key)}" for key in learner.tuned),
        }
        for environment, learner in learners
    ]
    return pd.DataFrame(rows, columns=_SUMMARY.split())


def whole_summary(tasks: list[TaskResults]) -> pd.DataFrame:
    """Each task's fixed policies follow its learners."""
    rows = []
    for task in tasks:
        units = units_of(task)
        for learner, row in zip(task.learners, summary(by_task([task])).to_dict("records"), strict=True):
            row |= {} if task.live else _by_step(learner, shared_step(task.learners))
            rows.append(row | {"final_cost": -row["final_value"] if units.in_costs else np.nan})
        rows += summary_rows(task.name, task.policies, task.scale, units)
    whole = dict.fromkeys(["seeds", "solved", "steps", "never_rewarded", "clusters", "shared_step"], "Int64")
    return pd.DataFrame(rows, columns=_SUMMARY.split()).astype(whole)


def _by_step(learner: LearnerResults, step: int) -> dict[str, Any]:
    return {
        "shared_step": step,
        "regret_by_shared_step": learner.median_regret(step),
        "dangers_by_shared_step": learner.at(step, "dangers").mean(),
    }


def with_swept(summary: pd.DataFrame, tasks: list[TaskResults]) -> pd.DataFrame:
    """Adds a column for each swept key."""
    values = {task.name: task.swept.values for task in tasks if task.swept is not None}
    keys = dict.fromkeys(key for own in values.values() for key in own)
    columns = {key: [values.get(name, {}).get(key) for name in summary["environment"]] for key in keys}
    return summary.assign(
        **{f"swept_{key}" if key in summary else key: pd.Series(own, dtype=object) for key, own in columns.items()}
    )


def curves(learners: Learners) -> pd.DataFrame:
    parts = []
    for environment, learner in learners:
        own, seeds = pd.DataFrame(learner.curves.ravel()), [run.seed for run in learner.runs]
        own = own.assign(environment=environment, learner=learner.name, seed=np.repeat(seeds, len(learner.steps)))
        value, margin = own["value"], _INTERVAL * own["standard_error"]
        parts.append(own.assign(score=learner.scores.ravel(), value_low=value - margin, value_high=value + margin))
    return pd.DataFrame(pd.concat(parts, ignore_index=True) if parts else None, columns=_CURVES.split())


def timing(learners: Learners) -> pd.DataFrame:
    """Times are kept apart from the summary, which is the same on every run."""
    rows = []
    for environment, learner in learners:
        to_solve = np.array([learner.scale.when_solved(curve, "seconds") for curve in learner.curves])
        rows.append((environment, learner.name, median(to_solve), median(learner.at(learner.budget, "seconds"))))
    return pd.DataFrame(rows, columns=["environment", "learner", "cpu_seconds_to_solve", "cpu_seconds"])


def interval_columns(name: str, estimate: Estimate | list[float]) -> dict[str, Any]:
    return {name + suffix: np.asarray(part)[()] for suffix, part in zip(("", "_low", "_high"), estimate, strict=True)}
