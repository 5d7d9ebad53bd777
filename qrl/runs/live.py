"""Runs in a live simulator, whose second copy evaluates the policy."""

from dataclasses import replace

import numpy as np

from qrl.agents.learner import Learner
from qrl.agents.online import OnlineAgent
from qrl.agents.python import PythonLearner
from qrl.core.user_code import Code
from qrl.environments.gym import Gymnasium
from qrl.environments.live import LiveSimulator, LiveTask
from qrl.runs.evaluators import RolloutEvaluator
from qrl.runs.run import CURVE, Limits, Run, Training, blaming_step
from qrl.simulation.monitor import EpisodeStatistics

DEFAULT_BUDGET = 10_000
_WARMING_STEPS = 80


class LiveTraining(Training):
    def __init__(self, agent: OnlineAgent, simulator: LiveSimulator, budget: int) -> None:
        self.agent, self.simulator, self.steps, self.policy = agent, simulator, 0, agent
        self.rewards, self.episode_ends = np.zeros(budget), list[int]()
        self.observation, self.legal = None, None

    def advance(self, until: int) -> bool:
        agent, began = self.agent, self.steps
        while self.steps < until:
            action = agent.act(self.observation, legal=self.legal)
            after, self.legal, self.rewards[self.steps], terminated, truncated = self.simulator.step(action)
            agent.observe(self.observation, action, self.rewards[self.steps], after, terminated, truncated)
            self.observation, self.steps = after, self.steps + 1
            if terminated or truncated:
                self.episode_ends.append(self.steps)
                self.observation, self.legal = self.simulator.reset()
        return agent.agent.policy_changed_since(began)


class LiveRunner:
    def __init__(self, environment: Gymnasium, task: LiveTask, limits: Limits) -> None:
        self.environment, self.task, self.budget = environment, task, limits.steps or DEFAULT_BUDGET
        self.limits, self._warm = replace(limits, steps=self.budget), list[Learner]()

    def start(self, learner: Learner, seed: int, keep_agent: bool) -> Run:
        if learner.is_built_in and learner not in self._warm:
            self._warm.append(learner)
            self._warm_up(learner)
        with self.environment.live_simulators(2) as (simulator, second):
            if isinstance(learner, PythonLearner) and learner.owns_loop:
                from qrl.runs.own_loop import train

                return train(learner, [simulator, second], self.limits, seed)
            training = LiveTraining(agent := self._agent(learner, seed), simulator, self.budget)
            with blaming_step(seed, lambda: training.steps), Code().running("the simulator"), agent.agent.running():
                training.observation, training.legal = simulator.reset(seed)
                curve = training.follow(RolloutEvaluator(second, seed), self.limits, np.zeros(0, CURVE), 0.0)
        saved = np.frombuffer(agent.saved(), np.uint8) if keep_agent and learner.is_built_in else None
        return Run(
            seed, curve, EpisodeStatistics.of(training.rewards, np.array(training.episode_ends, int)), agent=saved
        )

    def _agent(self, learner: Learner, seed: int) -> OnlineAgent:
        task = self.task
        return OnlineAgent(learner, task.states, task.actions, task.discount, seed, task.bins, task.variable_names)

    def _warm_up(self, learner: Learner) -> None:
        """Compiles the learner on made-up steps, so that no run's CPU time includes that."""
        agent, observation = self._agent(learner, 0), tuple(self.task.states.starts)
        for step in range(_WARMING_STEPS):
            agent.observe(observation, agent.act(observation), 0.0, observation, step == _WARMING_STEPS // 2 + 1, False)
