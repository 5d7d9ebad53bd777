"""The steps that a learner has seen, in the task's variables."""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints


class Transitions(NamedTuple):
    before: Floats  # indexed [step, variable]
    action: Ints
    reward: Floats
    after: Floats
    terminated: Bools
    first: Bools  # whether the step began an episode

    def at(self, steps: Ints | Bools | slice) -> "Transitions":
        return Transitions._make(column[steps] for column in self)

    def then(self, later: "Transitions") -> "Transitions":
        return Transitions._make(map(np.concatenate, zip(self, later, strict=True)))


class StepLog:
    """A row for each step: the variables before and after, the action, the reward, `terminated` and `truncated`."""

    def __init__(self, rows: Floats) -> None:
        self._rows, self._size = rows, len(rows)

    def __len__(self) -> int:
        return self._size

    @property
    def rows(self) -> Floats:
        return self._rows[: self._size]

    def add(
        self, observation: Floats, action: int, reward: float, after: Floats, terminated: bool, truncated: bool
    ) -> None:
        if self._size == len(self._rows):
            self._rows = np.pad(self._rows, ((0, self._size + 64), (0, 0)))
        self._rows[self._size] = *observation, *after, action, reward, terminated, truncated
        self._size += 1

    def transitions(self, since: int = 0) -> Transitions:
        before, after = np.split(self.rows[since:, :-4], 2, axis=1)
        action, reward, terminated, truncated = self.rows[since:, -4:].T
        first = np.append(True, terminated + truncated > 0)[:-1]
        return Transitions(before.copy(), action.astype(int), reward.copy(), after.copy(), terminated > 0, first)
