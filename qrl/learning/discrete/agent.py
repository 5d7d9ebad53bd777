"""The learner for discrete variables: the rounds of `qualitative`, on states that it numbers by itself.

It first takes the untried actions that probably lead somewhere new. Once there are none it tries all the others
too, as a rare exception is often what a task is about. Its policy trusts the pooled effects all along.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from qrl.arrays import Bools, Floats
from qrl.learning.counts import NONE, TransitionCounts
from qrl.learning.discrete.constants import CONSTANTS
from qrl.learning.discrete.estimate import Numbered, estimate_with_effects, number_states
from qrl.learning.discrete.points import numbers_in
from qrl.learning.observer import Observer
from qrl.learning.prior import ObservationKnowledge, PriorKnowledge
from qrl.learning.q_table import TableAgent, greedy_table
from qrl.learning.qualitative.agent import LearnedGraphAgent, Pools
from qrl.learning.qualitative.exploring import neglected_pair
from qrl.learning.qualitative.memory import Changes, as_unsure_as_new
from qrl.learning.qualitative.rounds import met_unknown_pairs, new_round
from qrl.learning.ridge import deviations, one_thread
from qrl.learning.saved_state import Arrays, restored, state_of, stored
from qrl.learning.transitions import StepLog, Transitions


class _Round(TableAgent):
    over = False

    def resume(self) -> None:
        self.over = True


@stored(
    "seed states=points legal policy_values=q mean_changes=changes source_weights=weights probability_mixture=mixture "
    "=round"
)
class DiscreteObserver(Observer):
    def __init__(self, prior: ObservationKnowledge, rng: np.random.Generator) -> None:
        self.prior, self.seed, self.log = prior, int(rng.integers(2**62)), StepLog.empty(len(prior.variables))
        spare = PriorKnowledge.dense(CONSTANTS.fewest_spare, prior.actions, prior.discount, (0, 1))
        blank = LearnedGraphAgent(spare, Pools(probabilities=True, rewards=True), rng)
        self.round, self.weights, self.mixture = _Round(blank.core), blank.weights, blank.mixture
        self.legal = np.ones((spare.states, prior.actions), bool)  # as last offered
        self.points = np.zeros((0, len(prior.variables)))  # of the states that have a number
        self.remembered = self.log.transitions()  # the steps from earlier tasks that still seem to hold
        self.numbers: dict[bytes, int] = {}
        self.q, self.changes = np.zeros((0, prior.actions)), np.zeros((0, prior.actions, len(prior.variables)))

    def act(self, point: Floats, legal: Bools | None) -> int:
        state = self._number(point)
        if legal is not None and (legal != self.legal[state]).any():
            self.legal[state] = legal
            self.round.restrict(state, legal)
        core = self.round.core
        forced = NONE if self.prior.reward_bounds else neglected_pair(core.table, core.counts.tries, state)
        return (self.round.act(state) if forced == NONE else forced) - state * self.prior.actions

    def observe(
        self, point: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        state, successor = self._number(point), self._number(after)
        if not self.legal[state, action]:
            self.act(point, self.legal[state] | (np.arange(self.prior.actions) == action))
        self.log.add(point, action, reward, after, terminated, truncated)
        self.round.observe(state, state * self.prior.actions + action, reward, successor, terminated, truncated)
        if self.round.over or len(self.points) + 3 >= len(self.legal):
            with one_thread():
                self._new_round()

    def action_values(self, points: Floats) -> Floats:
        return self._looked_up(self.q, points)

    def visited(self) -> Floats:
        return self.log.transitions().before

    def effects(self, points: Floats) -> Floats:
        return self._looked_up(self.changes, points)

    def carry_over(self, earlier: Self, holds: Callable[[Transitions], Bools]) -> None:
        steps = earlier.remembered.then(earlier.log.transitions())
        self.remembered = steps.at(np.flatnonzero(holds(steps)))
        if len(self.remembered.action):
            self.points, self.legal, self.round = earlier.points, earlier.legal, earlier.round
            with one_thread():
                self._new_round()

    def state(self) -> Arrays:
        return state_of(self) | {"log": self.log.rows}

    def load_state(self, arrays: Arrays) -> None:
        restored(self, arrays)
        self.log, self.numbers = StepLog(arrays["log"]), _numbered(self.points)

    def _looked_up(self, table: Floats, points: Floats) -> Floats:
        """A state that the last round did not even imagine gets the row of the nearest one."""
        if not len(table):
            return np.zeros((len(points), *table.shape[1:]))
        state = np.array([self.numbers.get(_name(point), len(table)) for point in points])
        if (missing := state >= len(table)).any():
            unit = deviations(self.points)
            state[missing] = KDTree(self.points[: len(table)] / unit).query(points[missing] / unit)[1]
        return table[state]

    def _number(self, point: Floats) -> int:
        if _name(point) not in self.numbers:
            if len(self.points) + 2 >= len(self.legal):  # it was asked in many new states, with no step between
                return len(self.points) + (len(self.points) + 1 < len(self.legal))
            self.numbers[_name(point)], self.points = len(self.points), np.vstack([self.points, point])
        return self.numbers[_name(point)]

    def _new_round(self) -> None:
        task, last = number_states(self.remembered.then(self.log.transitions()), self.prior), self.round.core
        states, listed, actions = task.prior.states, len(task.points), self.prior.actions
        earlier = np.pad(numbers_in(self.points, task.points), (0, states - listed), constant_values=NONE)
        legal = self.legal[earlier] | (earlier == NONE)[:, None]
        values = np.where(earlier == NONE, last.posterior.values.min(), last.posterior.values[earlier])

        estimate = estimate_with_effects(task, legal.ravel(), self.weights, self.mixture)
        counts = task.counts
        if len(self.remembered.action):
            counts = task.counts_of(self.log.transitions())
            estimate = as_unsure_as_new(estimate, counts, task.counts.tries)
            self._forget(task, counts)
        table = greedy_table(task.prior.first_pair, np.random.default_rng([self.seed, len(self.log)]))
        table.q[~legal.ravel()] = -np.inf
        core, q = new_round(task.prior, estimate, table, counts, values, met_unknown_pairs(last))
        self.round, self.points, self.numbers, self.legal = _Round(core), task.points, _numbered(task.points), legal
        self.q, self.changes = (
            q.reshape(states, actions)[:listed],
            task.predicted.mean_changes(task.points, actions),
        )

    def _forget(self, task: Numbered, counts: TransitionCounts) -> None:
        """The remembered steps of the pairs that have changed."""
        steps = self.remembered
        changes = Changes.between(task.counts_of(steps).listed, counts, task.prior.reward_range)
        pair = numbers_in(task.points, steps.before) * self.prior.actions + steps.action
        self.remembered = steps.at(np.flatnonzero(~(changes.moves | changes.rewards)[pair]))


def _name(point: Floats) -> bytes:
    return (point + 0.0).tobytes()  # -0 is 0


def _numbered(points: Floats) -> dict[bytes, int]:
    return {_name(point): state for state, point in enumerate(points)}
