"""Writes an environment's model, graph, states and optimal policy."""

from pathlib import Path

from qrl.formats.registry import write
from qrl.reporting.tables.files import write_table
from qrl.reporting.tables.states import action_values, recommended_policy, states
from qrl.study.results import TaskResults


def export_environment(task: TaskResults, limit: int, folder: Path) -> None:
    mdp, optimum = task.mdp, task.optimum
    write_table(states(optimum, task.structure), folder / "states.csv")
    policy = action_values(mdp, optimum.q, mdp.graph.evenly(optimum.best))
    write_table(policy, folder / "optimal_policy.csv")
    if (advice := task.table.solution.advice) is not None:
        write_table(recommended_policy(mdp, advice), folder / "recommended_policy.csv")
    for name in ["model.npz", "model.csv", "graph.graphml"] if len(mdp.reward) <= limit else ["model.npz"]:
        write(mdp, folder / name, task.structure.marks)
