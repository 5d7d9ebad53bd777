"""The learner that knows observations, where nothing is known of them beforehand: on a live task, or in a user's loop.

It counts where steps recur, and fits a regression where they do not. Which of the two holds is judged from its steps
and not from their type, and again as they grow. So are the variables that are mere noise, which it leaves out.
"""

from dataclasses import replace

import numpy as np

from qrl.agents.common.observations import keys_of
from qrl.agents.common.ridge import deviations, ridge
from qrl.agents.common.transitions import StepLog, Transitions
from qrl.agents.prior import ObservationKnowledge
from qrl.agents.qualitative.continuous.agent import ContinuousAgent
from qrl.agents.qualitative.discrete.agent import DiscreteAgent
from qrl.agents.qualitative.observing import LoggingAgent
from qrl.agents.saving import Arrays
from qrl.core.arrays import Bools, Floats
from qrl.core.threads import one_thread

_FIRST_REVIEW = 40  # steps; each later one comes after twice as many
_ENOUGH = 300  # steps, before rarity or noise means anything


class AdaptiveAgent(LoggingAgent):
    def __init__(self, prior: ObservationKnowledge, rng: np.random.Generator) -> None:
        self.prior = prior
        super().__init__(len(prior.variables), rng)
        self.kept = np.ones(len(prior.variables), bool)
        self.offered: list[Bools] = []  # at each step of the log
        self.legal = np.ones(prior.actions, bool)  # at the last choice
        self.inner: DiscreteAgent | ContinuousAgent | None = None
        self._changed_at = 0

    def act(self, observation: Floats, legal: Bools | None) -> int:
        self.legal = np.ones(self.prior.actions, bool) if legal is None else legal
        return self._inner(observation).act(observation[self.kept], legal)

    def observe(
        self, observation: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        self._inner(observation).observe(
            observation[self.kept], action, reward, after[self.kept], terminated, truncated
        )
        self.log.add(observation, action, reward, after, terminated, truncated)
        self.offered.append(self.legal | (np.arange(self.prior.actions) == action))
        if len(self.log) % _FIRST_REVIEW == 0 and (len(self.log) // _FIRST_REVIEW).bit_count() == 1:
            with one_thread():
                self._review()

    def action_values(self, observations: Floats) -> Floats:
        if self.inner is None:
            return np.zeros((len(observations), self.prior.actions))
        return self.inner.action_values(observations[:, self.kept])

    def policy_changed_since(self, step: int) -> bool:
        return self.inner is None or self._changed_at > step or self.inner.policy_changed_since(step)

    def effects(self, observations: Floats) -> Floats | None:
        if self.inner is None or (own := self.inner.effects(observations[:, self.kept])) is None:
            return None
        effects = np.zeros((*own.shape[:2], len(self.kept)))
        effects[:, :, self.kept] = own
        return effects

    def state(self) -> Arrays:
        offered = np.reshape(self.offered, (-1, self.prior.actions)) > 0
        own = {"log": self.log.rows, "kept": self.kept, "offered": offered, "last_legal": self.legal}
        return {**(self.inner.state() if self.inner else {"seed": np.array(self.seed)}), **own}

    def load_state(self, arrays: Arrays) -> None:
        self.log, self.kept, self.seed = StepLog(arrays["log"]), arrays["kept"], int(arrays["seed"])
        self.offered, self.legal = list(arrays["offered"]), arrays["last_legal"]
        if "legal" in arrays:
            self.inner = self._blank(counts="states" in arrays)
            self.inner.load_state({**arrays, "log": self._seen().rows})

    def _inner(self, first: Floats) -> DiscreteAgent | ContinuousAgent:
        """Whole numbers are counted, until the first review."""
        if self.inner is None:
            self.inner = self._blank(counts=bool((first == first.round()).all()))
        return self.inner

    def _blank(self, counts: bool) -> DiscreteAgent | ContinuousAgent:
        names = [name for name, is_kept in zip(self.prior.variables, self.kept, strict=True) if is_kept]
        agent = (DiscreteAgent if counts else ContinuousAgent)(
            replace(self.prior, variables=names), np.random.default_rng(self.seed)
        )
        agent.seed = self.seed
        return agent

    def _seen(self) -> StepLog:
        return StepLog(self.log.rows[:, [*self.kept, *self.kept, *[True] * 4]])

    def _review(self) -> None:
        before, self.kept = self.kept, ~is_noise(self.log.transitions(), self.prior.actions)
        counts = recurs((log := self._seen()).transitions())
        if counts != isinstance(self.inner, DiscreteAgent) or (before != self.kept).any():
            self.inner, self._changed_at = self._blank(counts), len(self.log)
            self.inner.take_over(log, self.offered)


def recurs(steps: Transitions) -> bool:
    """Returns whether counting will do: most states have had all actions, or the variables change in few ways.

    It will not where fractions seldom repeat. A variable of a few values, such as a flag, says nothing on changes.
    """
    count = len(steps.action)
    tried = np.unique(keys_of(np.column_stack([steps.before, steps.action])), return_counts=True)[1]
    states = len(np.unique(keys_of(steps.before)))
    if (tried == 1).sum() < 0.3 * count and len(tried) > 0.7 * states * (steps.action.max() + 1):
        return True
    if count >= _ENOUGH and states > 0.7 * count:
        return False
    values = np.array([len(np.unique(column)) for column in steps.after.T])
    if ((values > max(20, count / 20)) & (steps.after != steps.after.round()).any(axis=0)).any():
        return False
    graded = values > 4
    changes = ((steps.after - steps.before) / deviations(steps.after))[:, graded].round(4)
    return not any(graded) or len(np.unique(changes, axis=0)) <= min(30, 0.6 * count)


def is_noise(steps: Transitions, actions: int) -> Bools:
    """Marks the variables that are drawn anew on each step, and tell a forest no more than a shuffled copy does."""
    count, variables = steps.before.shape
    if count < _ENOUGH:
        return np.zeros(variables, bool)
    before, after = ((own - own.mean(axis=0)) / deviations(own) for own in (steps.before, steps.after))
    missed = ridge(np.column_stack([before, np.eye(actions)[steps.action]]), after, np.ones(count))[1].var(axis=0)
    fresh = (missed > 0.95) & ((steps.after == np.median(steps.after, axis=0)).mean(axis=0) < 0.8)
    if not fresh.any() or fresh.all():
        return np.zeros(variables, bool)
    from sklearn.ensemble import ExtraTreesRegressor

    rng = np.random.default_rng(count)
    rows = rng.permutation(count)[:5000]
    targets = np.column_stack([steps.reward, steps.terminated, (steps.after - steps.before)[:, ~fresh]])[rows]
    shuffled = rng.permuted(steps.before[rows][:, np.resize(np.flatnonzero(fresh), max(fresh.sum(), 10))], axis=0)
    inputs = np.column_stack([steps.before[rows], shuffled, np.eye(actions)[steps.action[rows]]])
    forest = ExtraTreesRegressor(20, min_samples_leaf=5, random_state=0).fit(inputs, targets / deviations(targets))
    own, copies = np.split(forest.feature_importances_[:-actions], [variables])
    return fresh & (own <= 2 * copies.max())
