"""Builds an environment's model."""

from qrl.core.mdp import MDP
from qrl.environments.base import Environment


def build_environment(environment: Environment) -> MDP:
    return environment.model()
