"""Tables with a row for each state, or for each of its actions."""

from typing import Any

import numpy as np
import pandas as pd

from qrl.analysis.advice import Advice
from qrl.core.arrays import Bools, Floats, reduce_rows
from qrl.core.mdp import MDP
from qrl.planning.optimum import Optimum
from qrl.structure.modify import Structure
from qrl.study.learner_results import LearnerResults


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
        **costs(optimum),
    )


def costs(optimum: Optimum) -> dict[str, Floats]:
    return {"optimal_cost": 0 - optimum.values} if optimum.mdp.in_costs else {}


def by_state(mdp: MDP, **columns: Any) -> pd.DataFrame:
    table = pd.DataFrame({"state": mdp.state_names, **columns})
    if mdp.layout is not None:
        table[["x", "y"]] = pd.DataFrame(mdp.layout.cells).astype("Int64")
    for axis, centres in enumerate(mdp.timeless_variables.values() if mdp.source.get("bins") else []):
        table[f"bin_{axis}"] = (pd.Series(centres).rank(method="dense") - 1).astype("Int64")
    for name, numbers in mdp.variables.items():
        table[f"{name}_variable" if name in ("state", *columns) else name] = pd.Series(numbers).convert_dtypes()
    for name, texts in mdp.texts.items():
        codes = np.nan_to_num(mdp.variables[name], nan=-1).astype(int)
        table.insert(table.shape[1], f"{name}_text", pd.Categorical.from_codes(codes, texts), allow_duplicates=True)
    return table


def action_values(mdp: MDP, q: Floats | None, policy: Floats | None) -> pd.DataFrame:
    """Returns a Q table and its policy, a row for each legal action."""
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
    """Returns a row for each logged pair. Of a state from which nothing is logged it says nothing."""
    table = action_values(mdp, None, advice.policy).drop(columns="q")
    return table[table["count"] > 0].astype({"state": str, "action": str}).reset_index(drop=True)


def learned_policies(mdp: MDP, learners: list[LearnerResults]) -> pd.DataFrame:
    """Lists the policy of each learner's first seed."""
    firsts = {learner.name: learner.runs[0] for learner in learners}
    parts = {name: action_values(mdp, run.q, run.policy) for name, run in firsts.items()}
    return pd.concat(parts, names=["learner"]).reset_index(level=0).astype({"learner": "category"})


def action_lists(mdp: MDP, chosen: Bools) -> list[str]:
    """Returns the names of each state's chosen actions, joined by `|`."""
    return _joined(mdp, chosen, np.array(mdp.action_names, object)[mdp.graph.action])


def _joined(mdp: MDP, chosen: Bools, words: np.ndarray) -> list[str]:
    marked = np.full(len(words), "", object)
    marked[chosen] = "|" + words[chosen].astype(object)
    return [text[1:] for text in reduce_rows(np.add, marked, mdp.graph.first_pair, "")]
