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
_FEWEST_BELOW, _FEWEST_ABOVE = 4, 20  # episodes
_CLEAR = 3.0  # standard errors


class Evaluation(NamedTuple):
    value: float
    standard_error: float  # NaN if the value is exact
    mean_steps: float  # of an episode; NaN if it was not asked for, and would have cost time
    is_full: bool = True  # or cut short


class Evaluator(Protocol):
    def evaluate(self, policy: Policy, with_steps: bool = False) -> Evaluation: ...


class ExactEvaluator:
    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.equations = mdp, evaluation_of(mdp)

    def evaluate(self, policy: Policy, with_steps: bool = False) -> Evaluation:
        probabilities = policy.probabilities(self.mdp)
        steps = self.mdp.start_value(self.equations.episode_lengths(probabilities)) if with_steps else np.nan
        return Evaluation(self.equations.start_value(probabilities), np.nan, steps)


class RolloutEvaluator:
    """Each seed has episodes of its own, so that their luck shows in the spread over seeds.

    They are the same for every policy of that seed, and no learner observes them.
    """

    def __init__(self, simulator: LiveSimulator, seed: int) -> None:
        self.simulator = simulator
        self._seeds = generator(seed, Stream.SCORING).integers(*SCORING_SEEDS, simulator.task.episodes).tolist()
        self._least, self._greatest = np.inf, -np.inf  # of all returns so far

    def evaluate(self, policy: Policy, with_steps: bool = False) -> Evaluation:
        """Before the last checkpoint, the one with steps, it stops once the target is clearly met or missed."""
        returns, lengths = self.roll_out(policy, None if with_steps else self.simulator.task.target)
        error = returns.std(ddof=1) / np.sqrt(len(returns))
        return Evaluation(returns.mean(), error, lengths.mean(), len(returns) == len(self._seeds))

    def roll_out(self, policy: Policy, target: float | None = None) -> Floats:
        """Returns each episode's undiscounted return, and each one's length."""
        returns, lengths = list[float](), list[int]()
        with keeping_global_generators():
            for seed in self._seeds:
                earned, length = play(self.simulator, policy, seed)
                returns.append(earned)
                lengths.append(length)
                self._least, self._greatest = min(self._least, earned), max(self._greatest, earned)
                if target is not None and self._is_clear(returns, target):
                    break
        return np.array([returns, lengths], float)

    def _is_clear(self, returns: list[float], target: float) -> bool:
        """A few like returns may hide a rare other, so it counts one more: the furthest yet seen on the other side."""
        is_above = sum(returns) >= target * len(returns)
        if len(returns) < (_FEWEST_ABOVE if is_above else _FEWEST_BELOW):
            return False
        sample = np.array([*returns, min(self._least, target) if is_above else max(self._greatest, target)])
        margin = (sample.mean() - target) * (1 if is_above else -1)
        return bool(margin > _CLEAR * sample.std(ddof=1) / np.sqrt(len(sample)))


def play(simulator: LiveSimulator, policy: Policy, seed: int) -> tuple[float, int]:
    """Returns one episode's undiscounted return and its length."""
    (observation, legal), earned, length, over = simulator.reset(seed), 0.0, 0, False
    policy.begin_episode()
    while not over:
        observation, legal, reward, terminated, truncated = simulator.step(policy.choose(observation, legal))
        earned, length, over = earned + reward, length + 1, terminated or truncated
    return earned, length
