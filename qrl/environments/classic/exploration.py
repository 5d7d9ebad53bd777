"""Tasks whose best reward is hard to find."""

from functools import cached_property

import numpy as np

from qrl.environments.classic.base import Choices, ClassicTask, State


class RiverSwim(ClassicTask):
    """Probes persistence: a small sure reward downstream, and a large one up a current that mostly wins.

    Strehl and Littman, 2008, with `size` states.
    """

    description = "A river, with a small prize near the start and a large one far upstream, against the current"
    variables, sizes = ("position",), (2, 6, 10_000)

    def extent(self) -> tuple[int, int]:
        return self.size, 4 * self.size

    def starts(self) -> list[State]:
        return [(0,)]

    def outcomes(self, state: State) -> Choices:
        (at,) = state
        down, up = (max(at - 1, 0),), (at + 1,)
        swim = [(0.3, up, 0), (0.6, state, 0), (0.1, down, 0)]
        if at == self.size - 1:
            swim = [(0.3, state, 10_000), (0.7, down, 0)]
        return {"drift": [(1, down, 5 * (at == 0))], "swim": swim}


class DeepSea(ClassicTask):
    """Probes deep exploration: the treasure needs `size` right moves in a row, and each costs a little.

    Dithering takes 2 ** size episodes. Which action goes right is drawn for each state, so no habit helps.
    Osband et al., Behaviour Suite for Reinforcement Learning, 2020.
    """

    description = "A dive in which only one sequence of costly moves reaches the treasure"
    variables, sizes = ("depth", "column"), (2, 10, 1000)

    def extent(self) -> tuple[int, int]:
        return (self.size + 1) * (self.size + 2) // 2, self.size * (self.size + 1)

    def starts(self) -> list[State]:
        return [(0, 0)]

    def outcomes(self, state: State) -> Choices:
        depth, column = state
        if depth == self.size:
            return {}
        left = [(1, (depth + 1, max(column - 1, 0)), 0)]
        right = [(1, (depth + 1, column + 1), (column == self.size - 1) - 0.01 / self.size)]
        return dict(zip("ab", (right, left) if self._swapped[state] else (left, right), strict=True))

    @cached_property
    def _swapped(self) -> np.ndarray:
        return self.rng.random((self.size, self.size)) < 0.5


class Garnet(ClassicTask):
    """Probes learning with no structure to exploit: four actions, each with random successors and a random reward.

    Archibald, McKinnon and Thomas, 1995, with `size` states.
    """

    description = "A random model with no structure"
    variables, sizes = ("number",), (3, 100, 200_000)

    def extent(self) -> tuple[int, int]:
        return self.size, 12 * self.size

    def starts(self) -> list[State]:
        return [(state,) for state in range(self.size)]

    def outcomes(self, state: State) -> Choices:
        return {action: self._draw() for action in "abcd"}  # each state is asked once, in order

    def _draw(self) -> list[tuple[float, State, float]]:
        successors, reward = self.rng.choice(self.size, 3, replace=False).tolist(), self.rng.random()
        return [
            (chance, (after,), reward) for chance, after in zip(self.rng.dirichlet([1] * 3), successors, strict=True)
        ]
