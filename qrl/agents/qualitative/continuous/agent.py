"""The learner for continuous variables. Each round fits the `model` to the steps so far, and plans in it.

An episode either follows the best policy, or explores. All explore until some step has paid more than its action
usually does, or has ended the episode. After that the k-th one does with chance 1 / √k, so exploring never stops but
takes an ever smaller share. While all it has found is rewards below the usual one, k grows slowly.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from qrl.agents.common.fourier_features import Basis
from qrl.agents.common.transitions import StepLog, Transitions
from qrl.agents.prior import ObservationKnowledge
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.model import Model
from qrl.agents.qualitative.continuous.novelty import furthest_actions
from qrl.agents.qualitative.continuous.planning import Plan, Planner
from qrl.agents.qualitative.continuous.record import Record
from qrl.agents.qualitative.observing import LoggingAgent
from qrl.agents.saving import Arrays, stored
from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.threads import one_thread

_MOST_ITERATIONS = 40  # a round, so that no step of the user's loop waits for long


@stored("round.began=began round.pace=pace round.latest=latest round.returns=returns chosen record round.keeps=keeps")
class Round(NamedTuple):
    began: int
    pace: float  # what an episode adds to k; 0 while no policy is better than another, as far as it knows
    latest: Plan  # from which the next round goes on. Its basis is the model's
    chosen: Plan  # the best in the model, which the episodes follow
    returns: Floats  # of its real episodes so far
    record: Record
    keeps: bool  # whether the answer is the record's plan, and not the chosen one


@stored("began number exploring outward actions earned")
class Segment(NamedTuple):
    """An episode, or a part of a long one."""

    began: int
    number: float  # k
    exploring: bool
    outward: bool  # or filling gaps
    actions: Ints  # the next ones, if it is
    earned: float  # in the episode so far; NaN if any of it explored


@stored("seed legal segment =round")
class ContinuousAgent(LoggingAgent):
    def __init__(self, prior: ObservationKnowledge, rng: np.random.Generator) -> None:
        self.actions, self.discount = prior.actions, min(prior.discount, 1 - 1 / CONSTANTS.longest_trial)
        super().__init__(len(prior.variables), rng)
        self.points = np.arange(self.actions, dtype=float)[:, None] if prior.points is None else prior.points
        self.offered: list[Bools] = []  # at each step of the log
        self.legal = np.ones(self.actions, bool)  # at the last choice
        self.round: Round | None = None
        self.segment = Segment(0, 0.0, True, True, np.zeros(0, int), np.nan)
        self._model: Model | None = None

    def act(self, observation: Floats, legal: Bools | None) -> int:
        self.legal = np.ones(self.actions, bool) if legal is None else legal
        if self.round is None:
            return int(self._rng("act").choice(np.flatnonzero(self.legal)))
        if self.segment.exploring or not self.round.pace:
            actions = self.segment.actions
            if len(actions) <= CONSTANTS.reach - CONSTANTS.commitment:
                model, outward = self._model_of(self.round), self.segment.outward
                seen = np.vstack([model.steps.after, self.log.transitions(self.round.began).after])
                with one_thread():
                    actions = furthest_actions(model, observation, seen, actions, outward, self._rng("act"))
                self.segment = self.segment._replace(actions=actions, earned=np.nan)
            if self.legal[actions[0]]:
                return int(actions[0])
        return int(np.where(self.legal, self.round.chosen.action_values(observation[None])[0], -np.inf).argmax())

    def observe(
        self, observation: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        self.log.add(observation, action, reward, after, terminated, truncated)
        self.offered.append(self.legal | (np.arange(self.actions) == action))
        now, began, earned = len(self.log), self.round.began if self.round else 0, self.segment.earned + reward
        self.segment = self.segment._replace(actions=self.segment.actions[1:], earned=earned)
        if (is_over := terminated or truncated) and self.round and not np.isnan(earned):
            self.round = self.round._replace(returns=np.append(self.round.returns, earned))
        if is_over or now - self.segment.began >= CONSTANTS.segment:
            number = self.segment.number + (self.round.pace if self.round else 0.0)
            exploring, earned = self._rng("stretch").random() < (number + 1) ** -0.5, 0.0 if is_over else earned
            self.segment = Segment(now, number, exploring, not self.segment.outward, np.zeros(0, int), earned)
        if now - began >= max(CONSTANTS.shortest_round, CONSTANTS.round_growth * began):
            self._new_round()

    def take_over(self, log: StepLog, offered: list[Bools]) -> None:
        """Goes on from steps that another agent took."""
        self.log, self.offered = log, [*offered]
        self._new_round()

    def action_values(self, observations: Floats) -> Floats:
        if self.round is None:
            return np.zeros((len(observations), self.actions))
        return (self.round.record.plan if self.round.keeps else self.round.chosen).action_values(observations)

    def policy_changed_since(self, step: int) -> bool:
        return self.round is not None and self.round.pace > 0 and self.round.began > step

    def effects(self, observations: Floats) -> Floats | None:
        return self._model_of(self.round).mean_changes(observations) if self.round else None

    def state(self) -> Arrays:
        return {**super().state(), "offered": np.reshape(self.offered, (-1, self.actions)) > 0}

    def load_state(self, arrays: Arrays) -> None:
        """A file with steps and no plan, as after a migration, is planned for anew."""
        self.log, self.offered = StepLog(arrays["log"]), list(arrays["offered"])
        if "round.began" in arrays:
            self.round = self._unplanned(self.log.transitions())
        super().load_state(arrays)
        if self.round is None and len(self.log) >= CONSTANTS.shortest_round:
            self._new_round()

    def _rng(self, purpose: str, step: int | None = None) -> np.random.Generator:
        """It is seeded by the step, so that a saved agent needs no generator's state."""
        return np.random.default_rng([self.seed, step or len(self.log), *purpose.encode()])

    def _model_of(self, own: Round) -> Model:
        """It follows from the steps, so it is not saved, and is fitted when it is first needed."""
        if self._model is None or self._model.basis is not own.latest.basis:
            rng = self._rng("model", own.began)
            rows = np.sort(rng.permutation(own.began)[: CONSTANTS.most_steps])
            steps, offered = self.log.transitions().at(rows), np.array([self.offered[row] for row in rows])
            with one_thread():
                self._model = Model(steps, offered, self.points, own.latest.basis, rng)
        return self._model

    def _unplanned(self, steps: Transitions) -> Round:
        rewards = (steps.reward[steps.action == action] for action in np.unique(steps.action))
        good_news = steps.terminated.any() or any(own.max() > np.median(own) for own in rewards)
        pace = 1.0 if good_news else CONSTANTS.idle_segment * float(np.ptp(steps.reward) > 0)
        seen = np.vstack([steps.before, steps.after])
        waves, finest = CONSTANTS.waves * min(max(seen.shape[1], 2), 4), CONSTANTS.finest * seen.shape[1]
        blank, none = Plan.blank(Basis.drawn(seen, waves, finest, self._rng("basis")), self.actions), np.zeros(0)
        return Round(len(self.log), pace, blank, blank, none, Record(blank, none, none), False)

    def _new_round(self) -> None:
        steps, last = self.log.transitions(), self.round if self.round and self.round.pace else None
        new = self._unplanned(steps)
        self.round = self._planned(new, last, steps) if new.pace else new

    def _planned(self, new: Round, last: Round | None, steps: Transitions) -> Round:
        planner = Planner(self._model_of(new), steps.before[steps.first], self.discount, self._rng("round"))
        count = CONSTANTS.iterations * (1 if last else 2)
        count += (new.began - (last.began if last else 0)) // CONSTANTS.steps_per_iteration
        with one_thread():
            plans = [*islice(planner.iterations((last or new).latest), min(count, _MOST_ITERATIONS))]
            candidates = [last.chosen if last else plans[0], *plans[:-6:-2]]
            earned = planner.trials(candidates, _time_limit(steps))
        record, returns = (last or new).record, (last or new).returns
        chosen = candidates[_best(earned, returns if planner.trial_discount == 1 else returns[:0])]
        if last and chosen is not last.chosen:
            record, returns = record.after(last.chosen, returns), np.zeros(0)
        return Round(new.began, new.pace, plans[-1], chosen, returns, record, record.is_ahead_of(returns))


def _best(earned: Floats, returns: Floats) -> int:
    """The first is the policy so far, and another must be ahead of it by half a standard error.

    Its real `returns` count in place of its trials, if they all belie those.
    """
    gains = earned - earned[0]
    if len(returns) and returns.max() < earned[0].min():
        gains[1:] = earned[1:] - returns.mean()
    return int((gains.mean(axis=1) - gains.std(axis=1) / (2 * np.sqrt(gains.shape[1]))).argmax())


def _time_limit(steps: Transitions) -> int:
    """Returns the length of the episodes that were cut off, if any was."""
    firsts = np.flatnonzero(steps.first)
    cut = np.diff(firsts)[~steps.terminated[firsts[1:] - 1]]
    return int(min(cut.max() if len(cut) else np.inf, CONSTANTS.longest_trial))
