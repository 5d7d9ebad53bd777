"""Predators hunt a randomly moving prey on a torus (rules after Kok and Vlassis, The Pursuit Domain Package).

A state is each predator's offset from the prey when the predators choose, so a step is their move
followed by the prey's. Who moves first then changes only the start distribution. The last state is
the capture.
"""

from functools import cached_property
from itertools import product
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.core.arrays import Floats, Ints, mask
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP, Layout, Outcomes, refuse_oversize
from qrl.core.settings import Settings, Share
from qrl.core.words import counted
from qrl.environments.base import Environment, Size

MOVE_NAMES = ("up", "right", "down", "left", "stay")
MOVES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (0, 0)], np.int16)
STAY = 4


class EventRewards(Settings):
    step: float = -0.1
    capture: float = 1.0
    collision: float = -1.0
    penalty: float = -0.2


class Pursuit(Environment):
    episode_length_matters: ClassVar[bool] = True

    kind: Literal["pursuit"] = "pursuit"
    side: Annotated[int, Field(ge=3, alias="size")] = 15
    """The side of the torus."""
    predators: Annotated[int, Field(ge=1, le=2)] = 1
    prey_stays: Share = 0.2
    """The chance that the prey stays, where no predator is next to it."""
    prey_blocked: Literal["moves", "rescales"] = "moves"
    """The chance of a blocked move goes to the prey's other moves, or to all that remains, staying included."""
    moves_first: Literal["prey", "predators"] = "prey"
    capture: Literal["same_cell", "supported"] = "same_cell"
    """A predator steps on the prey; or both are next to it, and exactly one does."""
    rewards: EventRewards = EventRewards()
    """Each cycle pays exactly one of these."""

    @model_validator(mode="after")
    def _support_takes_two(self) -> Self:
        if self.capture == "supported" and self.predators < 2:
            raise ValueError("capture: supported needs predators: 2")
        return self

    def describe(self) -> str:
        board = f"a {self.side} × {self.side} board whose edges wrap round"
        return f"A hunt by {counted(self.predators, 'predator')} for a randomly moving prey, on {board}"

    def size(self) -> Size:
        states = self.side ** (2 * self.predators)
        size = Size(states, states * 5 ** (self.predators + 1))
        refuse_oversize(*size)
        return size

    @cached_property
    def offsets(self) -> Ints:
        """Each predator's offset from the prey, indexed [state, predator, x or y]."""
        cells = np.indices((self.side, self.side), np.int16).reshape(2, -1).T[:, ::-1] - self.side // 2
        placed = cells[cells.any(axis=1)][
            np.indices((self.side**2 - 1,) * self.predators).reshape(self.predators, -1).T
        ]
        return placed[~_collide(placed)]

    @property
    def joint_moves(self) -> Ints:
        """Each predator's move in each action."""
        return np.array(list(product(range(5), repeat=self.predators)))

    def wrap(self, offsets: Ints) -> Ints:
        return (offsets + self.side // 2) % self.side - self.side // 2

    def state_at(self, offsets: Ints) -> Ints:
        return self._numbers[self._code(offsets)]

    def build(self) -> MDP:
        captured = len(self.offsets)
        fled, chance = self._prey_moves()
        moved = self.wrap(self.offsets[:, None] + MOVES[self.joint_moves])  # [state, action, predator, axis]
        collision = _collide(moved)
        contact = (~moved.any(axis=-1)).any(axis=-1) & ~collision
        supported = (np.abs(self.offsets).sum(axis=-1) == 1).all(axis=-1, keepdims=True)
        capture = contact & (supported | (self.capture == "same_cell"))

        pay = self.rewards
        reward = np.select([capture, collision, contact], [pay.capture, pay.collision, pay.penalty], pay.step)
        event = (collision | contact)[..., None]
        between = self.state_at(moved)
        successor = np.where(event, np.where(capture, captured, REDRAW)[..., None].astype(np.int32), fled[between])
        state, action, flight = np.indices(successor.shape, np.int32)
        rows = Outcomes(
            state.ravel(),
            action.ravel(),
            successor.ravel(),
            np.where(event, flight == STAY, chance[between]).ravel(),
            reward.repeat(5),
        )
        after_prey = np.bincount(fled.ravel(), chance.ravel())
        start = after_prey if self.moves_first == "prey" else np.ones(captured)
        return MDP.from_outcomes(
            rows,
            np.append(start, 0),
            goal=mask([captured], captured + 1),
            action_names=["+".join(names) for names in product(MOVE_NAMES, repeat=self.predators)],
            names=["".join(f"({x},{y})" for x, y in state) for state in self.offsets.tolist()] + ["captured"],
            layout=self._layout() if self.predators == 1 else None,
            variables=self._variables(),
        )

    def _prey_moves(self) -> tuple[Ints, Floats]:
        """Returns the state after each of the prey's moves from each state, and its probability."""
        fled = self.state_at(self.wrap(self.offsets[:, None] - MOVES[:, None]))
        free = fled >= 0
        ways = free[:, :STAY].sum(axis=1, keepdims=True) if self.prey_blocked == "moves" else STAY
        chance = (1 - self.prey_stays) * free / ways
        chance[:, STAY] = self.prey_stays
        return np.where(free, fled, 0), chance / chance.sum(axis=1, keepdims=True)

    def _code(self, offsets: Ints) -> Ints:
        digits = (offsets % self.side).reshape(*offsets.shape[:-2], -1)
        return digits @ self.side ** np.arange(digits.shape[-1])

    @cached_property
    def _numbers(self) -> Ints:
        numbers = np.full(self.side ** (2 * self.predators), -1, np.int32)
        numbers[self._code(self.offsets)] = np.arange(len(self.offsets))
        return numbers

    def _variables(self) -> dict[str, Floats]:
        """With two predators, a capture has no one place."""
        names = ["x", "y"] if self.predators == 1 else ["x1", "y1", "x2", "y2"]
        captured = np.full(len(names), 0.0 if self.predators == 1 else np.nan)
        return dict(zip(names, np.vstack([self.offsets.reshape(-1, len(names)), captured]).T.copy(), strict=True))

    def _layout(self) -> Layout:
        cells = np.vstack([self.offsets[:, 0], [(0, 0)]]).astype(float)
        axes = ("x from the prey", "y from the prey")
        return Layout(cells, self.side, self.side, MOVES.astype(float), -(self.side // 2), axes)


def pursuit_of(mdp: MDP) -> Pursuit | None:
    """Returns the rules behind a model, if it is a pursuit with no horizon."""
    return Pursuit.model_validate(mdp.source) if mdp.source.get("kind") == "pursuit" and not mdp.horizon else None


def _collide(offsets: Ints) -> np.ndarray:
    return (offsets[..., :1, :] == offsets[..., 1:, :]).all(axis=-1).any(axis=-1)
