"""Acting between two rounds of planning: greedily on the optimistic model, with one backup at each step.

That is real-time dynamic programming (Barto, Bradtke and Singh, 1995). `agent` gives the model's equations.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.compiled import hot_loop, inline, kernel, unsigned
from qrl.graph import Graph
from qrl.learning.counts import NONE, TransitionCounts, is_full, record
from qrl.learning.qualitative.constants import CONSTANTS
from qrl.learning.qualitative.evidence import Successors, recognise
from qrl.learning.qualitative.posterior import Posterior
from qrl.mdp import MDP
from qrl.planning.backups import Backups, arrange, pair_value
from qrl.simulation.rng import below


class OptimisticModel(NamedTuple):
    backups: Backups
    values: Floats
    reward: Floats  # of each outcome
    probability: Floats
    bonus: Floats  # of each pair, in case its probabilities are off
    forced_visits: Ints  # of each pair, until which it is worth `ceiling`
    discount: float
    best_reward: float
    ceiling: float
    exploration_scale: float

    @classmethod
    def of(
        cls, model: MDP, posterior: Posterior, values: Floats, tries: Floats, scale: float, ceiling: float
    ) -> "OptimisticModel":
        graph, best = model.graph, posterior.best_reward
        plausible = np.minimum(model.reward + CONSTANTS.deviations * np.sqrt(posterior.rewards_estimate.variance), best)
        reward = _all_raised(plausible, posterior.evidence.times, best, scale)
        backups = arrange(replace(model, reward=reward), np.arange(graph.states), solve_loops=False)
        bonus, forced = np.zeros(graph.unrolled.pairs), np.zeros(graph.unrolled.pairs, np.int32)
        if scale:
            bonus[: graph.pairs] = scale * upside(model, values) / np.sqrt(tries + 1)
        unset = np.empty(graph.unrolled.states)
        return cls(backups, unset, reward, model.probability, bonus, forced, model.discount, best, ceiling, scale)


class Explorer(NamedTuple):
    model: OptimisticModel
    successors: Successors
    first_predecessor: Ints  # of each state
    predecessors: Ints  # the pairs that lead there
    trust: float  # that all ways into a state pay the same
    counts: TransitionCounts
    rng_state: Ints
    clock: Ints  # the steps taken, and the step at which to pause

    @classmethod
    def of(
        cls, model: OptimisticModel, graph: Graph, trust: float, counts: TransitionCounts, rng_state: Ints
    ) -> "Explorer":
        clock = np.full(2, counts.tries.sum(), np.int64)
        return cls(model, Successors.of(graph), *graph.arrivals, float(trust), counts, rng_state, clock)

    @property
    def explorer(self) -> "Explorer":
        return self

    def with_room(self) -> "Explorer":
        return self._replace(counts=self.counts.with_room())

    def act(self, state: int) -> int:
        return _back_up(self.model, state, self.rng_state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        _note_step(self, state, pair, reward, next_state, terminated)

    def paused(self) -> bool:
        return self.clock[0] == self.clock[1] or is_full(self.counts)


class GraphExplorer(NamedTuple):
    """On a guessed graph, whose outcomes it also corrects at each step."""

    explorer: Explorer
    pseudo_counts: Floats  # the steps that each pair's guessed outcomes are worth

    def with_room(self) -> "GraphExplorer":
        return self._replace(explorer=self.explorer.with_room())

    def act(self, state: int) -> int:
        return self.explorer.act(state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        optimistic = _note_step(self.explorer, state, pair, reward, next_state, terminated)
        if self.pseudo_counts[pair] == 0:
            self.explorer.model.backups.reward[pair] = optimistic
        self.pseudo_counts[pair] += 1
        _lean(self.explorer.model, pair, next_state, terminated, 1 / self.pseudo_counts[pair])

    def paused(self) -> bool:
        return self.explorer.paused()


def upside(model: MDP, values: Floats) -> Floats:
    """How much more than its mean each pair's best outcome is worth."""
    graph = model.graph
    gain = model.reward + model.discount * model.with_redraw(values)[graph.successor] * ~graph.ends
    return np.maximum.reduceat(gain, graph.first_outcome[:-1]) - model.expected(gain)


@inline
def raised(reward: float, times: float, best_reward: float, scale: float) -> float:
    """A reward, raised toward the best by a share that fades fast as its outcome is seen."""
    return reward + (best_reward - reward) * min(1.0, scale / (1 + times) ** 2)


@kernel
def _all_raised(reward: Floats, times: Floats, best_reward: float, scale: float) -> Floats:
    return np.array([raised(reward[index], times[index], best_reward, scale) for index in range(len(reward))])


@hot_loop
def spread(model: OptimisticModel, order: Ints, sweeps: int, rng_state: Ints) -> None:
    """Sweeps outward and inward by turns, since optimism can lie anywhere."""
    for turn in range(sweeps):
        for state in order[:: -1 if turn % 2 else 1]:
            if model.backups.first_pair[state] < model.backups.first_pair[state + 1]:
                _back_up(model, state, rng_state)


@inline
def _note_step(explorer: Explorer, state: int, pair: int, reward: float, next_state: int, terminated: bool) -> float:
    """Returns the outcome's optimistic reward."""
    model, counts = explorer.model, explorer.counts
    is_new = not terminated and counts.latest_arrival[next_state] == NONE
    seen = counts.outcomes[record(counts, state, pair, reward, next_state, terminated)]
    explorer.clock[0] += 1
    model.bonus[pair] *= np.sqrt(counts.tries[pair] / (counts.tries[pair] + 1))
    model.forced_visits[pair] -= model.forced_visits[pair] > 0

    optimistic = raised(seen.total / seen.count, seen.count, model.best_reward, model.exploration_scale)
    _expect(model, explorer.successors, pair, next_state, terminated, optimistic, 1.0)
    if is_new:
        first, last = explorer.first_predecessor[next_state], explorer.first_predecessor[next_state + 1]
        for other in explorer.predecessors[first:last]:
            _expect(model, explorer.successors, other, next_state, False, reward, explorer.trust)
    return optimistic


@inline
def _back_up(model: OptimisticModel, state: int, rng_state: Ints) -> int:
    """Returns the most promising pair."""
    backups = model.backups
    best, top, ties = backups.first_pair[state], -np.inf, 0
    for index in range(backups.first_pair[state], backups.first_pair[state + 1]):
        pair = unsigned(index)
        value = (
            model.ceiling if model.forced_visits[pair] else pair_value(backups, pair, model.values) + model.bonus[pair]
        )
        if value > top:
            best, top, ties = pair, value, 1
        elif value == top:
            ties += 1
            best = pair if below(rng_state, ties) == 0 else best
    model.values[state] = top
    return best


@inline
def _expect(
    model: OptimisticModel,
    successors: Successors,
    pair: int,
    reached: int,
    terminated: bool,
    reward: float,
    trust: float,
) -> None:
    outcome = recognise(successors, pair, reached, terminated) if pair < len(successors.first_outcome) - 1 else NONE
    if outcome != NONE:
        change = trust * (reward - model.reward[outcome])
        model.reward[outcome] += change
        model.backups.reward[pair] += model.probability[outcome] * change


@inline
def _lean(model: OptimisticModel, pair: int, reached: int, terminated: bool, share: float) -> None:
    """Shifts the pair's probabilities toward what happened, so that a wrong guess cannot hold the agent in a loop."""
    backups, match = model.backups, NONE
    for entry in range(backups.first_entry[pair], backups.first_entry[pair + 1]):
        backups.weight[entry] *= 1 - share
        lighter = match == NONE or (backups.target[match] != reached and backups.weight[entry] < backups.weight[match])
        if backups.target[entry] == reached or lighter:
            match = int(np.int64(entry))  # numba would make a float of signed and unsigned
    if match != NONE and not terminated:
        backups.target[match] = reached  # an outcome that the graph lacks takes the least likely one's place
        backups.weight[match] += share * model.discount
