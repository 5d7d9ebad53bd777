"""Writes an environment's model, graph, states and optimal policy."""

from pathlib import Path

from qrl.formats.registry import write
from qrl.reporting import tables
from qrl.study.results import TaskResults


def export_environment(task: TaskResults, limit: int, folder: Path) -> None:
    mdp, optimum = task.mdp, task.optimum
    tables.write_table(tables.states(optimum, task.structure), folder / "states.csv")
    policy = tables.action_values(mdp, optimum.q, mdp.graph.evenly(optimum.best))
    tables.write_table(policy, folder / "optimal_policy.csv")
    if (advice := task.problem.solution.advice) is not None:
        tables.write_table(tables.recommended_policy(mdp, advice), folder / "recommended_policy.csv")
    for name in ["model.npz", "model.csv", "graph.graphml"] if len(mdp.reward) <= limit else ["model.npz"]:
        write(mdp, folder / name, task.structure.marks)
