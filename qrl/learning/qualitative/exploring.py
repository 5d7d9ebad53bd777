"""Acting between two rounds of planning: greedily on hopeful values, which each step brings up to date."""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.compiled import hot_loop, inline, unsigned
from qrl.learning.luck import below
from qrl.learning.memory import NONE, Memory, has_room, remember
from qrl.learning.qualitative.evidence import Outline, recognise
from qrl.learning.world import World, position, running, step, steps_taken
from qrl.planning.backups import Backups, pair_value


class Hopes(NamedTuple):
    backups: Backups  # of the model with hoped-for rewards
    values: Floats
    reward: Floats  # hoped for on each outcome
    probability: Floats
    bonus: Floats  # of each pair, in case its probabilities are off
    owed: Ints  # tries of each pair, until which it is worth `ceiling`
    worth: Floats  # in steps, of each pair's guessed outcomes; empty where the graph was given
    discount: float
    best_reward: float
    ceiling: float
    doubt: float


class Lookout(NamedTuple):
    """What it takes to pass on the reward for entering a new state to the other ways in."""

    outline: Outline
    first_arrival: Ints
    arriving: Ints
    trust: float  # that they pay the same


@inline
def doubting(reward: float, times: float, best_reward: float, doubt: float) -> float:
    """A mean reward, raised toward the best by a doubt that fades fast as the outcome is seen."""
    return reward + (best_reward - reward) * min(1.0, doubt / (1 + times) ** 2)


@hot_loop
def explore(world: World, hopes: Hopes, lookout: Lookout, memory: Memory, luck: Ints, until: int) -> None:
    while running(world) and steps_taken(world) < until and has_room(memory):
        state = position(world)
        pair = _back_up(hopes, state, luck)
        reward, reached, ended, _ = step(world, pair)
        new_state = not ended and memory.latest_arrival[reached] == NONE
        seen = memory.outcomes[remember(memory, state, pair, reward, reached, ended)]
        tries = memory.tries[pair]
        hopes.bonus[pair] *= np.sqrt(tries / (tries + 1))
        hopes.owed[pair] -= hopes.owed[pair] > 0

        hoped = doubting(seen.total / seen.count, seen.count, hopes.best_reward, hopes.doubt)
        _expect(hopes, lookout.outline, pair, reached, ended, hoped, 1.0)
        if len(hopes.worth):
            _lean(hopes, pair, reached, ended, hoped)
        if new_state:
            for other in lookout.arriving[lookout.first_arrival[reached] : lookout.first_arrival[reached + 1]]:
                _expect(hopes, lookout.outline, other, reached, False, reward, lookout.trust)


@hot_loop
def spread(hopes: Hopes, order: Ints, sweeps: int, luck: Ints) -> None:
    """Sweeps outward and inward by turns, since hope can lie anywhere."""
    for turn in range(sweeps):
        for state in order[:: -1 if turn % 2 else 1]:
            if hopes.backups.first_pair[state] < hopes.backups.first_pair[state + 1]:
                _back_up(hopes, state, luck)


@inline
def _back_up(hopes: Hopes, state: int, luck: Ints) -> int:
    """Returns the most promising pair."""
    backups = hopes.backups
    best, top, ties = backups.first_pair[state], -np.inf, 0
    for index in range(backups.first_pair[state], backups.first_pair[state + 1]):
        pair = unsigned(index)
        value = hopes.ceiling if hopes.owed[pair] else pair_value(backups, pair, hopes.values) + hopes.bonus[pair]
        if value > top:
            best, top, ties = pair, value, 1
        elif value == top:
            ties += 1
            best = pair if below(luck, ties) == 0 else best
    hopes.values[state] = top
    return best


@inline
def _expect(hopes: Hopes, outline: Outline, pair: int, reached: int, ended: bool, reward: float, trust: float) -> None:
    outcome = recognise(outline, pair, reached, ended) if pair < len(outline.first_outcome) - 1 else NONE
    if outcome != NONE:
        change = trust * (reward - hopes.reward[outcome])
        hopes.reward[outcome] += change
        hopes.backups.reward[pair] += hopes.probability[outcome] * change


@inline
def _lean(hopes: Hopes, pair: int, reached: int, ended: bool, reward: float) -> None:
    """Shifts the pair's probabilities toward what happened, so that a wrong guess cannot hold the agent in a loop."""
    backups = hopes.backups
    if hopes.worth[pair] == 0:
        backups.reward[pair] = reward
    hopes.worth[pair] += 1
    share = 1 / hopes.worth[pair]
    match = NONE
    for entry in range(backups.first_entry[pair], backups.first_entry[pair + 1]):
        backups.weight[entry] *= 1 - share
        lighter = match == NONE or (backups.target[match] != reached and backups.weight[entry] < backups.weight[match])
        if backups.target[entry] == reached or lighter:
            match = int(np.int64(entry))  # numba would make a float of signed and unsigned
    if match != NONE and not ended:
        backups.target[match] = reached  # an outcome that the graph lacks takes the least likely one's place
        backups.weight[match] += share * hopes.discount
