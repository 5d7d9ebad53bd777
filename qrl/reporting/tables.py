"""The tables of a study."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qrl.analysis.advice import Advice
from qrl.analysis.statistics import Estimate, median
from qrl.arrays import Bools, Floats, reduce_rows
from qrl.mdp import MDP
from qrl.planning.optimum import Optimum
from qrl.spreadsheet import protect
from qrl.structure.modify import Structure
from qrl.study.results import Entry, LiveResults, Results, TaskResults, flatten

Entries = Iterable[tuple[str, Entry]]  # each with its environment's name

_SUMMARY = """environment learner knows seeds solved mean_steps steps_to_solve steps_to_solve_low steps_to_solve_high
final_score final_score_low final_score_high final_value steps bad_entries never_rewarded never_reached_goal real_return
tuned median_steps regret final_value_low final_value_high"""
_ENVIRONMENTS = """environment states discount optimal_value random_value error_bound optimal_steps subgoals bad_states
optimum real_return scale solver iterations target shielded_value held_out_value behaviour_value
held_out_value_low held_out_value_high"""
_CURVES = "environment learner seed step value score mean_steps regret value_low value_high"
_INTERVAL = 1.96  # standard errors


def write_table(table: pd.DataFrame, path: Path) -> None:
    text = {name: _protected(table[name]) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    table.assign(**text).to_csv(path, index=False)


def environments(tasks: list[Results]) -> pd.DataFrame:
    rows = [_live_facts(task) if isinstance(task, LiveResults) else _facts(task) for task in tasks]
    whole = dict.fromkeys(["states", "subgoals", "bad_states", "iterations"], "Int64")
    return pd.DataFrame(rows, columns=_ENVIRONMENTS.split()).astype(whole)


def _facts(task: TaskResults) -> dict[str, Any]:
    advice = task.problem.solution.advice
    return {
        "environment": task.name,
        "states": task.mdp.states,
        "discount": task.mdp.discount,
        "optimal_value": task.scale.optimal,
        "random_value": task.scale.random,
        "error_bound": task.optimum.error_bound,
        "optimal_steps": task.scale.optimal_steps,
        "subgoals": task.structure.subgoal.sum(),
        "bad_states": task.structure.bad.sum(),
        "optimum": "estimate" if task.mdp.estimated else "exact",
        "real_return": next(iter(task.real_returns), None),
        "scale": task.scale.size,
        "solver": task.optimum.method,
        "iterations": task.optimum.iterations,
        "shielded_value": task.shield and task.shield.value,
        "held_out_value": advice and advice.value,
        "behaviour_value": advice and advice.behaviour_value,
        "held_out_value_low": advice and advice.low,
        "held_out_value_high": advice and advice.high,
    }


def _live_facts(task: LiveResults) -> dict[str, Any]:
    return {
        "environment": task.name,
        "discount": task.problem.task.discount,
        "random_value": task.scale.random,
        "optimum": "unknown",
        "scale": task.scale.size,
        "target": task.problem.task.target,
    }


def summary(entries: Entries) -> pd.DataFrame:
    rows = [
        {
            "environment": environment,
            "learner": entry.name,
            "knows": entry.knows,
            "seeds": len(entry.runs),
            "solved": entry.solved.sum(),
            "mean_steps": np.mean([run.curve["mean_steps"][-1] for run in entry.runs]),
            "median_steps": median(np.array([run.curve["mean_steps"][-1] for run in entry.runs])),
            **interval_columns("steps_to_solve", entry.solving_interval),
            **interval_columns("final_score", entry.score_intervals.last),
            **interval_columns("final_value", entry.value_intervals.last),
            "steps": entry.budget,
            "regret": np.nan if np.isnan(entry.regrets[:, -1]).any() else median(entry.regrets[:, -1]),
            "bad_entries": np.nan if entry.is_live else np.mean([run.statistics.dangers for run in entry.runs]),
            "never_rewarded": sum(not run.statistics.rewarded for run in entry.runs),
            "never_reached_goal": sum(not run.statistics.wins for run in entry.runs) if entry.has_goal else np.nan,
            "real_return": np.mean(entry.real_returns) if entry.real_returns else np.nan,
            "tuned": ", ".join(f"{key}: {flatten(entry.settings).get(key)}" for key in entry.tuned),
        }
        for environment, entry in entries
    ]
    return pd.DataFrame(rows, columns=_SUMMARY.split())


def with_swept(summary: pd.DataFrame, tasks: list[Results]) -> pd.DataFrame:
    """With a column for each swept key."""
    values = {task.name: task.swept.values for task in tasks if task.swept is not None}
    keys = dict.fromkeys(key for own in values.values() for key in own)
    columns = {key: [values.get(name, {}).get(key) for name in summary["environment"]] for key in keys}
    return summary.assign(
        **{f"swept_{key}" if key in summary else key: pd.Series(own, dtype=object) for key, own in columns.items()}
    )


def curves(entries: Entries) -> pd.DataFrame:
    parts = [
        pd.DataFrame(
            {
                "environment": environment,
                "learner": entry.name,
                "seed": np.repeat([run.seed for run in entry.runs], len(entry.steps)),
                "step": np.tile(entry.steps, len(entry.runs)),
                "value": entry.values.ravel(),
                "score": entry.scores.ravel(),
                "mean_steps": np.concatenate([run.curve["mean_steps"] for run in entry.runs]),
                "regret": entry.regrets.ravel(),
                "value_low": (entry.values - _INTERVAL * entry.standard_errors).ravel(),
                "value_high": (entry.values + _INTERVAL * entry.standard_errors).ravel(),
            }
        )
        for environment, entry in entries
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_CURVES.split())


def timing(entries: Entries) -> pd.DataFrame:
    """Apart from the summary, which is the same on every run."""
    rows = [
        (
            environment,
            entry.name,
            median(np.array([entry.scale.when_solved(run.curve, "seconds") for run in entry.runs])),
            median(np.array([run.curve["seconds"][-1] for run in entry.runs])),
        )
        for environment, entry in entries
    ]
    return pd.DataFrame(rows, columns=["environment", "learner", "cpu_seconds_to_solve", "cpu_seconds"])


def states(optimum: Optimum, structure: Structure) -> pd.DataFrame:
    mdp = optimum.mdp
    rank = np.zeros(mdp.states, int)
    rank[structure.ranked_subgoals] = np.arange(1, structure.subgoal.sum() + 1)
    counts = {} if mdp.tries is None else {"count": _joined(mdp, optimum.best, mdp.tries.astype(str))}
    return by_state(
        mdp,
        optimal_value=optimum.values,
        best_actions=action_lists(mdp, optimum.best),
        subgoal=structure.subgoal.astype(int),
        bad=structure.bad.astype(int),
        subgoal_rank=pd.arrays.IntegerArray(rank, rank == 0),
        betweenness=structure.betweenness,
        region=pd.arrays.IntegerArray(structure.region.astype(int), structure.region < 0),
        **counts,
    )


def by_state(mdp: MDP, **columns: Any) -> pd.DataFrame:
    table = pd.DataFrame({"state": mdp.state_names, **columns})
    if mdp.layout is not None:
        table[["x", "y"]] = pd.DataFrame(mdp.layout.cells).astype("Int64")
    for name, numbers in mdp.variables.items():
        table[f"{name}_variable" if name in ("state", *columns) else name] = pd.Series(numbers).convert_dtypes()
    return table


def action_values(mdp: MDP, q: Floats | None, policy: Floats | None) -> pd.DataFrame:
    """A Q table and its policy, a row for each legal action."""
    graph = mdp.graph
    return pd.DataFrame(
        {
            "state": pd.Categorical.from_codes(graph.state_of_pair, mdp.state_names),
            "action": pd.Categorical.from_codes(graph.action, mdp.action_names),
            "q": np.nan if q is None else q,
            "probability": policy,
            **({} if mdp.tries is None else {"count": mdp.tries}),
        }
    )


def recommended_policy(mdp: MDP, advice: Advice) -> pd.DataFrame:
    """A row for each logged pair. Of a state from which nothing is logged it says nothing."""
    table = action_values(mdp, None, advice.policy).drop(columns="q")
    return table[table["count"] > 0].astype({"state": str, "action": str}).reset_index(drop=True)


def learned_policies(mdp: MDP, entries: list[Entry]) -> pd.DataFrame:
    """Of each learner's first seed."""
    firsts = {entry.name: entry.runs[0] for entry in entries}
    parts = {name: action_values(mdp, run.q, run.policy) for name, run in firsts.items()}
    return pd.concat(parts, names=["learner"]).reset_index(level=0).astype({"learner": "category"})


def action_lists(mdp: MDP, chosen: Bools) -> list[str]:
    """The names of each state's chosen actions, joined by `|`."""
    return _joined(mdp, chosen, np.array(mdp.action_names, object)[mdp.graph.action])


def _joined(mdp: MDP, chosen: Bools, words: np.ndarray) -> list[str]:
    marked = np.full(len(words), "", object)
    marked[chosen] = "|" + words[chosen].astype(object)
    return [text[1:] for text in reduce_rows(np.add, marked, mdp.graph.first_pair, "")]


def interval_columns(name: str, estimate: Estimate) -> dict[str, Floats]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _protected(column: pd.Series) -> pd.Series:
    once = cache(protect)  # names repeat
    return column.map(lambda cell: once(cell) if isinstance(cell, str) else cell)
