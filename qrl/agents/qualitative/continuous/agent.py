"""The learner for continuous variables. Each round fits the `model` to the steps so far, and plans in it.

An episode either follows the best policy, or explores. All explore until some step has paid more than its action
usually does, or has ended the episode. After that the k-th one does with chance 1 / √k, so exploring never stops but
takes an ever smaller share. While all it has found is rewards below the usual one, k grows slowly.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.ridge import one_thread
from qrl.agents.common.transitions import StepLog, Transitions
from qrl.agents.prior import ObservationKnowledge
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.model import Model, fit_model, mean_changes
from qrl.agents.qualitative.continuous.novelty import furthest_actions
from qrl.agents.qualitative.continuous.planning import blank_values, improve
from qrl.agents.qualitative.continuous.rollouts import Values, action_values
from qrl.agents.qualitative.observing import LoggingAgent
from qrl.agents.saving import Arrays, stored
from qrl.core.arrays import Bools, Floats, Ints


@stored("model values round.began=began round.seen=seen round.pace=pace")
class Round(NamedTuple):
    began: int
    model: Model
    values: Values
    seen: Floats  # the observations that it was fitted to
    pace: float  # what an episode adds to k

    @property
    def informed(self) -> bool:
        """Whether any policy is better than another, as far as it knows."""
        return self.pace > 0


@stored("began number exploring outward actions")
class Segment(NamedTuple):
    """An episode, or a part of a long one."""

    began: int
    number: float  # k
    exploring: bool
    outward: bool  # or filling gaps
    actions: Ints  # the next ones, if it is


@stored("seed legal segment =round")
class ContinuousAgent(LoggingAgent):
    def __init__(self, prior: ObservationKnowledge, rng: np.random.Generator) -> None:
        self.actions, self.discount = prior.actions, min(prior.discount, 1 - 1 / CONSTANTS.longest_trial)
        super().__init__(len(prior.variables), rng)
        self.points = np.arange(self.actions, dtype=float)[:, None] if prior.points is None else prior.points
        self.offered: list[Bools] = []  # at each step of the log
        self.legal = np.ones(self.actions, bool)  # at the last choice
        self.round: Round | None = None
        self.segment = Segment(0, 0.0, True, True, np.zeros(0, int))

    def act(self, observation: Floats, legal: Bools | None) -> int:
        self.legal = np.ones(self.actions, bool) if legal is None else legal
        if self.round is None:
            return int(self._rng("act").choice(self.actions if legal is None else np.flatnonzero(legal)))
        if self.segment.exploring or not self.round.informed:
            actions = self.segment.actions
            if len(actions) <= CONSTANTS.reach - CONSTANTS.commitment:
                seen = np.vstack([self.round.seen, self.log.transitions(self.round.began).after])
                model, values, outward = self.round.model, self.round.values, self.segment.outward
                actions = furthest_actions(model, values, observation, seen, actions, outward, self._rng("act"))
                self.segment = self.segment._replace(actions=actions)
            if legal is None or legal[actions[0]]:
                return int(actions[0])
        return self.greedy_action(observation, legal)

    def observe(
        self, observation: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        self.log.add(observation, action, reward, after, terminated, truncated)
        self.offered.append(self.legal | (np.arange(self.actions) == action))
        now, began = len(self.log), self.round.began if self.round else 0
        self.segment = self.segment._replace(actions=self.segment.actions[1:])
        if terminated or truncated or now - self.segment.began >= CONSTANTS.segment:
            number = self.segment.number + (self.round.pace if self.round else 0.0)
            exploring = self._rng("stretch").random() < (number + 1) ** -0.5
            self.segment = Segment(now, number, exploring, not self.segment.outward, np.zeros(0, int))
        if now - began >= max(CONSTANTS.shortest_round, CONSTANTS.round_growth * began):
            with one_thread():
                self.round = self._planned(self.log.transitions())

    def take_over(self, log: StepLog, offered: list[Bools]) -> None:
        """Goes on from steps that another agent took."""
        self.log, self.offered = log, [*offered]
        self.round = self._planned(log.transitions())

    def action_values(self, observations: Floats) -> Floats:
        if self.round is None or not self.round.informed:
            return np.zeros((len(observations), self.actions))
        return action_values(self.round.model, self.round.values, np.ascontiguousarray(observations))

    def policy_changed_since(self, step: int) -> bool:
        return self.round is not None and self.round.informed and self.round.began > step

    def effects(self, observations: Floats) -> Floats | None:
        return mean_changes(self.round.model, np.ascontiguousarray(observations)) if self.round else None

    def state(self) -> Arrays:
        return {**super().state(), "offered": np.reshape(self.offered, (-1, self.actions)) > 0}

    def load_state(self, arrays: Arrays) -> None:
        self.log, self.offered = StepLog(arrays["log"]), list(arrays["offered"])
        if "round.began" in arrays:
            self.round = self._unplanned(np.arange(2), self._rng("round"))
        super().load_state(arrays)

    def _rng(self, purpose: str) -> np.random.Generator:
        """It is seeded by the step, so that a saved agent needs no generator's state."""
        return np.random.default_rng([self.seed, len(self.log), *purpose.encode()])

    def _unplanned(self, fitted: Ints, rng: np.random.Generator) -> Round:
        """Fits a model to these steps of the log."""
        steps, offered = self.log.transitions().at(fitted), np.array([self.offered[step] for step in fitted])
        rewards = (steps.reward[steps.action == action] for action in np.unique(steps.action))
        good_news = steps.terminated.any() or any(own.max() > np.median(own) for own in rewards)
        pace = 1.0 if good_news else CONSTANTS.idle_segment * float(np.ptp(steps.reward) > 0)
        model, blank = fit_model(steps, offered, self.points, rng), blank_values(steps, self.discount, rng)
        return Round(len(self.log), model, blank, steps.after, pace)

    def _planned(self, steps: Transitions) -> Round:
        rng, starts = self._rng("round"), steps.before[steps.first]
        fitted = np.arange(len(self.log))
        if len(self.log) > CONSTANTS.most_steps:
            fitted = np.sort(rng.choice(len(self.log), CONSTANTS.most_steps, replace=False))
        new = self._unplanned(fitted, rng)
        if not new.informed:
            return new
        last = (self.round or new).values
        lengths = np.diff(np.flatnonzero(steps.first))  # where no episode ends by itself, these are time limits
        longest = CONSTANTS.longest_trial if steps.terminated.any() or not len(lengths) else lengths.max()
        longest = min(longest, CONSTANTS.longest_trial)
        return new._replace(values=improve(new.model, new.values, last, steps.before[fitted], starts, longest, rng))
