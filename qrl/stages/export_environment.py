"""Writes an environment's model, graph, states and optimal policy."""

from pathlib import Path

from qrl.stages.script import Order, bundle, run
from qrl.study import tables
from qrl.study.exports import export
from qrl.study.results import Task


def export_environment(order: Order, output: Path) -> None:
    task = Task(order)
    mdp, optimum = task.mdp, task.optimum
    with bundle(output) as folder:
        tables.write_table(tables.states(optimum, task.structure), folder / "states.csv")
        tables.write_table(tables.action_values(mdp, optimum.q, optimum.best), folder / "optimal_policy.csv")
        export(mdp, folder / "model.npz")
        if len(mdp.reward) <= order["limit"]:
            export(mdp, folder / "model.csv")
            export(mdp, folder / "graph.graphml", task.structure)


if __name__ == "__main__":
    run(export_environment)
