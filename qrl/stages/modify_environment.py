"""The thesis's Modify: finds subgoals and bad states."""

import os

from qrl.mdp import MDP
from qrl.stages.script import run
from qrl.structure.modify import Structure, structure_of


def modify_environment(model: MDP) -> Structure:
    return structure_of(model, int(os.environ.get("OMP_NUM_THREADS", "1")))  # which Snakemake sets for the rule


if __name__ == "__main__":
    run(modify_environment)
