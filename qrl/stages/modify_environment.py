"""The thesis's Modify: finds subgoals and bad states."""

import os

from qrl.core.mdp import MDP
from qrl.structure.modify import Structure, structure_of


def modify_environment(model: MDP) -> Structure:
    return structure_of(model, int(os.environ.get("QRL_THREADS", "1")))  # which the worker sets for each job
