"""The learner for discrete variables: the rounds of `qualitative`, on states that it numbers by itself.

It first takes the untried actions that probably lead somewhere new. Once there are none it tries all the others
too, as a rare exception is often what a task is about. Its policy trusts the pooled effects all along.
"""

from typing import Self

import numpy as np

from qrl.agents.common.counts import NONE, TransitionCounts
from qrl.agents.common.matching import Matching
from qrl.agents.common.observations import keys_of, numbers_in
from qrl.agents.common.q_table import greedy_table, restrict
from qrl.agents.common.ridge import deviations
from qrl.agents.common.transitions import StepLog
from qrl.agents.prior import ObservationKnowledge, PriorKnowledge
from qrl.agents.qualitative.discrete.constants import CONSTANTS
from qrl.agents.qualitative.discrete.estimate import Numbered, estimate_with_effects, number_states
from qrl.agents.qualitative.observing import LoggingAgent
from qrl.agents.qualitative.tabular.agent import LearnedGraphAgent, Pools
from qrl.agents.qualitative.tabular.exploring import neglected_pair
from qrl.agents.qualitative.tabular.memory import Changes, as_unsure_as_new
from qrl.agents.qualitative.tabular.rounds import met_unknown_pairs, new_round
from qrl.agents.saving import Arrays, stored
from qrl.agents.tabular import compiled_call, observe_and_pause
from qrl.core.arrays import Bools, Floats
from qrl.core.threads import one_thread


@stored(
    "seed states=observations legal policy_values=q mean_changes=changes source_weights=weights "
    "probability_mixture=mixture =core"
)
class DiscreteAgent(LoggingAgent):
    def __init__(self, prior: ObservationKnowledge, rng: np.random.Generator) -> None:
        super().__init__(len(prior.variables), rng)
        self.prior = prior
        spare = PriorKnowledge.dense(CONSTANTS.fewest_spare, prior.actions, prior.discount, (0, 1))
        blank = LearnedGraphAgent(spare, Pools(probabilities=True, rewards=True), rng)
        self.core, self.weights, self.mixture = blank.core, blank.weights, blank.mixture
        self.legal = np.ones((spare.states, prior.actions), bool)  # as last offered
        self.observations = np.zeros((0, len(prior.variables)))  # of the states that have a number
        self.remembered = self.log.transitions()  # the steps from earlier tasks that still seem to hold
        self.numbers: dict[bytes, int] = {}
        self.q, self.changes = np.zeros((0, prior.actions)), np.zeros((0, prior.actions, len(prior.variables)))

    def act(self, observation: Floats, legal: Bools | None) -> int:
        state = self._number(observation)
        if legal is not None and (legal != self.legal[state]).any():
            self.legal[state] = legal
            restrict(self.core.table, state, legal)
        forced = NONE if self.prior.reward_bounds else neglected_pair(self.core.table, self.core.counts.tries, state)
        return int(self.core.act(state) if forced == NONE else forced) - state * self.prior.actions

    def observe(
        self, observation: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        state, successor = self._number(observation), self._number(after)
        if not self.legal[state, action]:
            self.act(observation, self.legal[state] | (np.arange(self.prior.actions) == action))
        self.log.add(observation, action, reward, after, terminated, truncated)
        pair = state * self.prior.actions + action
        paused = compiled_call(observe_and_pause, self.core, state, pair, reward, successor, terminated, truncated)
        if paused or len(self.observations) + 3 >= len(self.legal):
            with one_thread():
                self._new_round()

    def action_values(self, observations: Floats) -> Floats:
        return self._looked_up(self.q, observations)

    def effects(self, observations: Floats) -> Floats:
        return self._looked_up(self.changes, observations)

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        steps = earlier.remembered.then(earlier.log.transitions())
        self.remembered = steps.at(np.flatnonzero(matching.holds_for(steps)))
        if len(self.remembered.action):
            self.observations, self.legal, self.core = earlier.observations, earlier.legal, earlier.core
            with one_thread():
                self._new_round()

    def take_over(self, log: StepLog, offered: list[Bools]) -> None:
        """Goes on from steps that another agent took."""
        self.log, before = log, log.transitions().before
        last = len(before) - 1 - np.unique(keys_of(before[::-1]), return_index=True)[1]
        self._number(before[0])
        self._new_round()
        if not np.all(offered):
            self.legal[numbers_in(self.observations, before[last])] = np.array(offered)[last]
            self._new_round()

    def load_state(self, arrays: Arrays) -> None:
        super().load_state(arrays)
        self.log, self.numbers = StepLog(arrays["log"]), _numbered(self.observations)

    def _looked_up(self, table: Floats, observations: Floats) -> Floats:
        """A state that the last round did not even imagine gets the row of the nearest one."""
        if not len(table):
            return np.zeros((len(observations), *table.shape[1:]))
        state = np.array([self.numbers.get(_name(observation), len(table)) for observation in observations])
        if (missing := state >= len(table)).any():
            from scipy.spatial import KDTree

            unit = deviations(self.observations)
            state[missing] = KDTree(self.observations[: len(table)] / unit).query(observations[missing] / unit)[1]
        return table[state]

    def _number(self, observation: Floats) -> int:
        if _name(observation) not in self.numbers:
            if len(self.observations) + 2 >= len(self.legal):  # it was asked in many new states, with no step between
                return len(self.observations) + (len(self.observations) + 1 < len(self.legal))
            self.numbers[_name(observation)], self.observations = (
                len(self.observations),
                np.vstack([self.observations, observation]),
            )
        return self.numbers[_name(observation)]

    def _new_round(self) -> None:
        task, last = number_states(self.remembered.then(self.log.transitions()), self.prior), self.core
        states, listed, actions = task.prior.states, len(task.observations), self.prior.actions
        earlier = np.pad(numbers_in(self.observations, task.observations), (0, states - listed), constant_values=NONE)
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
        self.core, q = new_round(task.prior, estimate, table, counts, values, met_unknown_pairs(last))
        self.observations, self.numbers, self.legal = task.observations, _numbered(task.observations), legal
        self.q, self.changes = (
            q.reshape(states, actions)[:listed],
            task.predicted.mean_changes(task.observations, actions),
        )

    def _forget(self, task: Numbered, counts: TransitionCounts) -> None:
        """Drops the remembered steps of the pairs that have changed."""
        steps = self.remembered
        changes = Changes.between(task.counts_of(steps).listed, counts, task.prior.reward_range)
        pair = numbers_in(task.observations, steps.before) * self.prior.actions + steps.action
        self.remembered = steps.at(np.flatnonzero(~(changes.moves | changes.rewards)[pair]))


def _name(observation: Floats) -> bytes:
    return (observation + 0.0).tobytes()  # -0 is 0


def _numbered(observations: Floats) -> dict[bytes, int]:
    return {_name(observation): state for state, observation in enumerate(observations)}
