"""Runs final policies in the simulator that their model was estimated from."""

from qrl.environments.base import Environment
from qrl.learning.runner import Run
from qrl.mdp import MDP


def run_simulator(simulator: Environment, model: MDP, runs: list[Run]) -> list[float]:
    return simulator.real_returns(model, [finished.policy for finished in runs if finished.policy is not None])
