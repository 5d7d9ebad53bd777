"""The two ways to find out what a policy is worth: exactly on a table, and by rollouts in a simulator."""

from typing import NamedTuple, Protocol

import numpy as np

from qrl.core.arrays import Floats
from qrl.core.mdp import MDP
from qrl.core.policy import Policy
from qrl.environments.live import LiveSimulator, keeping_global_generators
from qrl.planning.long_run import evaluation_of
from qrl.simulation.rng import Stream, generator

_SCORING_SEEDS = 2**30, 2**31  # far beyond those of any run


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
        simulator, episodes = self.simulator, []
        with keeping_global_generators():
            for seed in generator(self.seed, Stream.SCORING).integers(*_SCORING_SEEDS, simulator.task.episodes):
                (observation, legal), over = simulator.reset(int(seed)), False
                earned = length = 0.0
                policy.begin_episode()
                while not over:
                    observation, legal, reward, terminated, truncated = simulator.step(
                        policy.choose(observation, legal)
                    )
                    earned, length, over = earned + reward, length + 1, terminated or truncated
                episodes.append((earned, length))
        return np.array(episodes).T.copy()
