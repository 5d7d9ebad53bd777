"""Runs final policies in the simulator that their model was estimated from."""

from pathlib import Path

from qrl.environments.registry import parse_environment
from qrl.stages.script import Order, run
from qrl.study.results import Task, load_runs
from qrl.study.store import save


def run_simulator(order: Order, output: Path) -> None:
    mdp = Task(order).mdp
    policies = [finished.policy(mdp) for finished in load_runs([order["runs"]])]
    save(output, parse_environment(order["simulator"]).real_returns(mdp, policies))


if __name__ == "__main__":
    run(run_simulator)
