"""The two ways to find out what a policy is worth: exactly on a table, and by rollouts in a simulator."""

from typing import NamedTuple, Protocol

import numpy as np

from qrl.core.arrays import Floats
from qrl.core.mdp import MDP
from qrl.core.policy import Policy
from qrl.environments.live import LiveSimulator, keeping_global_generators
from qrl.planning.long_run import evaluation_of
from qrl.simulation.rng import Stream, generator

SCORING_SEEDS = 2**30, 2**31  # far beyond those of any run


class Evaluation(NamedTuple):
    value: float
    standard_error: float  # NaN if the value is exact
    mean_steps: float  # of an episode; NaN if it was not asked for, and would have cost time


class Evaluator(Protocol):
    def evaluate(self, policy: Policy, with_steps: bool = False) -> Evaluation: ...


class ExactEvaluator:
    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.equations = mdp, evaluation_of(mdp)

    def evaluate(self, policy: Policy, with_steps: bool = False) -> Evaluation:
        probabilities = policy.probabilities(self.mdp)
        steps = self.mdp.start_value(self.equations.episode_lengths(probabilities)) if with_steps else np.nan
        return Evaluation(self.equations.start_value(probabilities), np.nan, steps)


class RolloutEvaluator(NamedTuple):
    """Each seed has episodes of its own, so that their luck shows in the spread over seeds.

    They are the same for every policy of that seed, and no learner observes them.
    """

    simulator: LiveSimulator
    seed: int

    def evaluate(self, policy: Policy, with_steps: bool = False) -> Evaluation:
        returns, lengths = self.roll_out(policy)
        return Evaluation(returns.mean(), returns.std(ddof=1) / np.sqrt(len(returns)), lengths.mean())

    def roll_out(self, policy: Policy) -> Floats:
        """Returns each episode's undiscounted return, and each one's length."""
        seeds = generator(self.seed, Stream.SCORING).integers(*SCORING_SEEDS, self.simulator.task.episodes)
        with keeping_global_generators():
            return np.array([play(self.simulator, policy, seed) for seed in seeds.tolist()]).T.copy()


def play(simulator: LiveSimulator, policy: Policy, seed: int) -> tuple[float, int]:
    """Returns one episode's undiscounted return and its length."""
    (observation, legal), earned, length, over = simulator.reset(seed), 0.0, 0, False
    policy.begin_episode()
    while not over:
        observation, legal, reward, terminated, truncated = simulator.step(policy.choose(observation, legal))
        earned, length, over = earned + reward, length + 1, terminated or truncated
    return earned, length
