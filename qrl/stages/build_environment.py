"""Builds an environment's model."""

from qrl.environments.base import Environment
from qrl.mdp import MDP
from qrl.stages.script import run


def build_environment(environment: Environment) -> MDP:
    return environment.model()


if __name__ == "__main__":
    run(build_environment)
