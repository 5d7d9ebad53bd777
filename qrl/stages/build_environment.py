"""Builds an environment's model."""

from qrl.environments.base import Environment
from qrl.mdp import MDP


def build_environment(environment: Environment) -> MDP:
    return environment.model()
