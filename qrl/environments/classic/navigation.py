"""Tasks of getting somewhere, in which a move's effect is not plain."""

from itertools import product

from qrl.environments.classic.base import Choices, ClassicTask, State
from qrl.environments.grid import MOVES

_WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
_TOP_SPEED = 2


class Windy(ClassicTask):
    """Probes whether a learner assumes too much: a wind of differing strength shifts each move upward.

    Sutton and Barto, 2018, example 6.5, stretched to a width of `size`.
    """

    description = "A grid on which a wind pushes the walker off course"
    variables, sizes = ("x", "y"), (10, 10, 500)

    def extent(self) -> tuple[int, int]:
        return self.size * self.size * 7 // 10, self.size * self.size * 3

    def starts(self) -> list[State]:
        return [(0, self.size * 7 // 20)]

    def is_goal(self, state: State) -> bool:
        return state == (self.size * 7 // 10, self.size * 7 // 20)

    def outcomes(self, state: State) -> Choices:
        x, y = state
        wind, right, bottom = _WIND[x * len(_WIND) // self.size], self.size - 1, self.size * 7 // 10 - 1
        moves = list(MOVES.items())[: 0 if self.is_goal(state) else 4]
        return {
            name: [(1, (min(max(x + dx, 0), right), min(max(y + dy - wind, 0), bottom)), -1)]
            for name, (dx, dy) in moves
        }


class Racetrack(ClassicTask):
    """Probes momentum and risk: nine accelerations on a right turn, of which one in ten fails.

    The track runs up the left side of a square of side `size`, and along its top. Leaving it costs a step
    and puts the car back at the start. After Sutton and Barto, 2018, exercise 5.12.
    """

    description = "A car that must take a bend at speed without crashing"
    variables, sizes = ("x", "y", "speed_x", "speed_y"), (6, 10, 200)

    def extent(self) -> tuple[int, int]:
        return 5 * self.size * self.size, 90 * self.size * self.size

    def starts(self) -> list[State]:
        return [(0, 0, 0, 0)]

    def is_goal(self, state: State) -> bool:
        return state[0] == self.size

    def outcomes(self, state: State) -> Choices:
        pushes = [] if self.is_goal(state) else product((-1, 0, 1), repeat=2)
        return {
            f"{ax:+} {ay:+}": [(0.9, self._drive(state, ax, ay), -1), (0.1, self._drive(state, 0, 0), -1)]
            for ax, ay in pushes
        }

    def _drive(self, state: State, ax: int, ay: int) -> State:
        speed_x, speed_y = (
            min(max(speed + push, 0), _TOP_SPEED) for speed, push in zip(state[2:], (ax, ay), strict=True)
        )
        x, y, width = state[0] + speed_x, state[1] + speed_y, self.size // 3
        if y >= self.size or (x >= width and y < self.size - width):
            return self.starts()[0]
        return (self.size, self.size - 1, 0, 0) if x >= self.size else (x, y, speed_x, speed_y)
