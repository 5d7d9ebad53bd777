"""Runs of a user's learner that owns its loop: `train(env)` steps the simulator, and `predict(observation)` acts."""

from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np

from qrl.agents.prior import ObservationKnowledge
from qrl.agents.python import PythonLearner
from qrl.core.errors import InputError
from qrl.core.policy import Policy
from qrl.core.spaces import ActionSpace
from qrl.environments.live import LiveSimulator, seed_global_generators
from qrl.runs.evaluators import RolloutEvaluator
from qrl.runs.run import CURVE, Curve, Limits, Run, blaming_step
from qrl.simulation.monitor import EpisodeStatistics
from qrl.simulation.rng import Stream, generator


class _BudgetSpent(BaseException):
    """It is no `Exception`, which the learner might catch."""


class _Predicting(Policy):
    def __init__(self, learner: Any, actions: ActionSpace) -> None:
        self.learner, self.actions = learner, actions

    def choose(self, observation: Any, legal: Any = None) -> Any:
        action = self.actions.checked(self.learner.predict(observation))
        if (offered := self.actions.mask(legal)) is not None and not offered[self.actions.number(action)]:
            raise InputError(f"predict chose {action!r}, which the simulator's mask forbids")
        return action


class _Counting(gymnasium.Env[Any, Any]):
    """A checkpoint is scored at the call after its step, by when the learner has learned from that step."""

    def __init__(self, simulator: LiveSimulator, policy: Policy, curve: Curve, seed: int) -> None:
        self.observation_space = simulator.environment.observation_space
        self.action_space = simulator.environment.action_space
        self._simulator, self._policy, self._curve, self._is_over = simulator, policy, curve, True
        self._seed: int | None = seed
        self.rewards, self.episode_ends, self._legal = list[float](), list[int](), None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """The run's seed decides the episodes, and the task its options."""
        if options:
            raise InputError("reset: give options as the environment's reset_options, so that scoring uses them too")
        (observation, self._legal), self._seed, self._is_over = self._simulator.reset(self._seed), None, False
        return observation, self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._curve.due[:1] == [len(self.rewards)]:
            self._curve.add(self._policy, changed=True)
        if not self._curve.due:
            raise _BudgetSpent
        if self._is_over:
            raise InputError("step: the episode is over, or has not begun; call reset first")
        observation, self._legal, reward, terminated, truncated = self._simulator.step(action)
        self.rewards.append(reward)
        self._is_over = terminated or truncated
        self.episode_ends += [len(self.rewards)] * self._is_over
        return observation, reward, terminated, bool(truncated), self._info()

    def action_masks(self) -> Any:
        return np.ones(sum(self._simulator.task.actions.sizes), bool) if self._legal is None else self._legal

    def _info(self) -> dict[str, Any]:
        return {} if self._legal is None else {"action_mask": self._legal}


def train(learner: PythonLearner, simulators: list[LiveSimulator], limits: Limits, seed: int) -> Run:
    """If `train` returns before the budget is spent, its policy stands for the rest."""
    task = simulators[0].task
    prior = ObservationKnowledge.of_spaces(task.states, task.actions, task.discount, task.variable_names)
    seed_global_generators(seed)
    (simulator, second), (code, own) = simulators, learner.made(prior, generator(seed, Stream.AGENT))
    policy = _Predicting(own, simulator.task.actions)
    with Curve(RolloutEvaluator(second, seed), limits, np.zeros(0, CURVE), 0.0) as curve:
        environment = _Counting(simulator, policy, curve, seed)
        with blaming_step(seed, lambda: len(environment.rewards)), code.running(learner.title):
            with suppress(_BudgetSpent):
                own.train(environment)
            for left in range(len(curve.due)):
                curve.add(policy, changed=not left)
    statistics = EpisodeStatistics.of(np.array(environment.rewards), np.array(environment.episode_ends, int))
    return Run(seed, curve.points, statistics)
