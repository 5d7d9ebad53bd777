"""Sweeps of modified policy iteration: one over all actions, then cheap ones over those that won."""

import numpy as np

from qrl.core.arrays import Floats
from qrl.core.compiled import hot_loop, unsigned
from qrl.planning.backups import Backups, pair_value

POLICY_SWEEPS = 8  # even, so that the result lands in the array that they began from
PRECISION = 1e-14  # a change below this share of a value is rounding


class Sweeper:
    def __init__(self, backups: Backups) -> None:
        self.backups = backups
        # One pair for each state, so `first_pair` goes unused.
        first, reward = np.zeros_like(backups.first_pair), np.empty(len(backups.first_pair) - 1)
        self.greedy = Backups(first, first, np.empty_like(backups.target), np.empty_like(backups.weight), reward)

    def improve(self, old: Floats, new: Floats, enough: float = 0.0) -> tuple[float, int]:
        """Backs up every state, in place if `new` is `old`.

        Returns the greatest change, and the first state that moved by more than `enough` and by
        more than rounding. That is past the last state if none did.
        """
        return _improve(self.backups, self.greedy, old, new, enough)

    def follow(self, old: Floats, new: Floats, begin: int = 0) -> None:
        """Sweeps the last winners, from the state `begin` on. The result is in `old`."""
        _follow(self.greedy, old, new, begin)


@hot_loop
def _improve(backups: Backups, greedy: Backups, old: Floats, new: Floats, enough: float) -> tuple[float, int]:
    change, unsettled, size = 0.0, len(old), unsigned(0)
    for index in range(len(old)):
        state = unsigned(index)
        first, last = backups.first_pair[state], backups.first_pair[unsigned(index + 1)]
        best = greedy.reward[state] = 0.0
        if first < last:
            best, winner = -np.inf, first
            for pair in range(first, last):
                value = pair_value(backups, unsigned(pair), old)
                winner = unsigned(pair) if value > best else winner
                best = value if value > best else best
            greedy.reward[state] = backups.reward[winner]
            entry, end = backups.first_entry[winner], backups.first_entry[unsigned(winner + 1)]
            while entry != end:
                greedy.target[size], greedy.weight[size] = backups.target[entry], backups.weight[entry]
                size, entry = unsigned(size + 1), unsigned(entry + 1)
        greedy.first_entry[unsigned(index + 1)] = size

        moved = abs(best - old[state])  # NaN from -inf to -inf, which passes no test below
        new[state] = best
        change = moved if moved > change else change
        if unsettled > index and moved > enough and moved > PRECISION * abs(best):
            unsettled = index
    return change, unsettled


@hot_loop
def _follow(greedy: Backups, old: Floats, new: Floats, begin: int) -> None:
    for _ in range(POLICY_SWEEPS):
        for state in range(begin, len(old)):
            new[unsigned(state)] = pair_value(greedy, unsigned(state), old)
        old, new = new, old
