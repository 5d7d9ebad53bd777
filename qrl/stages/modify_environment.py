"""The thesis's Modify: finds subgoals and bad states."""

import os
from pathlib import Path

from qrl.mdp import MDP
from qrl.stages.script import Order, run
from qrl.structure.modify import modify
from qrl.study.store import load, save


def modify_environment(order: Order, output: Path) -> None:
    threads = int(os.environ.get("OMP_NUM_THREADS", "1"))  # which Snakemake sets to the rule's threads
    save(output, modify(load(order["model"], MDP).graph, threads))


if __name__ == "__main__":
    run(modify_environment)
