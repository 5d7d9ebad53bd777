"""Gymnasium's observation and action spaces, as lists of variables."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.errors import InputError

MAX_VARIABLES = 16  # where any is continuous
MAX_DISCRETE_VARIABLES = 32
MAX_ACTIONS = 64  # for a learner that knows observations, which weighs each at every step
_MAX_SIZE = 1e30  # of a variable, so that single precision holds it


@dataclass(frozen=True)
class Space:
    starts: list[int]  # the least value of each variable
    sizes: list[int]  # how many values it has; 0 if it is continuous

    @classmethod
    def of(cls, space: Any, key: str) -> "Space":
        """`key` is the setting to blame."""
        found = cls.flattened(space, key)
        limit = MAX_VARIABLES if found.continuous else MAX_DISCRETE_VARIABLES
        if not 0 < len(found.sizes) <= limit:
            raise InputError(f"{key}: the observation has {len(found.sizes):,} variables; the limit is {limit}")
        return found

    @classmethod
    def flattened(cls, space: Any, key: str) -> "Space":
        from gymnasium import spaces

        if isinstance(space, spaces.Discrete):
            return cls([int(space.start)], [int(space.n)])
        if isinstance(space, spaces.MultiDiscrete):
            return cls(space.start.ravel().tolist(), space.nvec.ravel().tolist())
        if isinstance(space, spaces.MultiBinary):
            return cls([0] * math.prod(space.shape), [2] * math.prod(space.shape))
        if isinstance(space, spaces.Tuple | spaces.Dict):
            parts = [cls.flattened(part, key) for part in _parts(space.spaces)]
            return cls([start for part in parts for start in part.starts], [n for part in parts for n in part.sizes])
        if isinstance(space, spaces.Box) and len(space.shape) <= 1:
            if space.dtype.kind == "f":
                return cls([0] * space.low.size, [0] * space.low.size)
            low, high = ([*map(int, bound.ravel())] for bound in (space.low, space.high))
            return cls(low, [last - first + 1 for first, last in zip(low, high, strict=True)])
        found = f"an image or other Box of shape {space.shape}" if isinstance(space, spaces.Box) else f"{space!s:.80}"
        raise InputError(
            f"{key}: should be Discrete, MultiDiscrete, MultiBinary, a flat Box, or a Tuple or Dict of them, within "
            f"the limit of {MAX_VARIABLES} variables, not {found}"
        )

    @property
    def continuous(self) -> bool:
        return 0 in self.sizes

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    @property
    def names(self) -> list[str]:
        return [f"observation_{place}" for place in range(len(self.sizes))] if self.sizes[1:] else ["observation"]

    def variables(self, observation: Any, key: str) -> Floats:
        numbers = _flat(observation)
        if len(numbers) != len(self.sizes) or not all(map(_is_among, numbers, self.starts, self.sizes)):
            raise InputError(f"{key}: {observation!r:.60} is not in its space, or not finite")
        return np.array(numbers, float)


class ActionSpace(Space):
    """The one place that maps between what `step` takes and the numbers from 0 that agents and tables use."""

    @classmethod
    def of(cls, space: Any, key: str) -> "ActionSpace":
        from gymnasium.spaces import Discrete

        if not isinstance(space, Discrete):
            raise InputError(
                f"{key}: should be Discrete, as qrl cannot choose continuous or joint actions, not {space}"
            )
        return cls([int(space.start)], [int(space.n)])

    @property
    def actions(self) -> range:
        """What `step` takes, by number."""
        return range(self.starts[0], self.starts[0] + self.count)

    @property
    def names(self) -> list[str]:
        return [*map(str, self.actions)]

    def number(self, action: Any) -> int:
        return int(self.variables(action, "action")[0]) - self.starts[0]

    def mask(self, legal: Any) -> Bools | None:
        if legal is None:
            return None
        given = np.asarray(legal)
        if given.shape != (self.count,) or not ((given == 0) | (given == 1)).all() or not given.any():
            wanted = f"a mask with a 0 or 1 for each of the {self.count} actions, and at least one 1"
            raise InputError(f"legal: should be {wanted}")
        return given == 1


@dataclass(frozen=True)
class Bins:
    """Equal cells between bounds. What lies beyond belongs to the outermost cell."""

    low: list[float]
    high: list[float]
    counts: list[int]

    @classmethod
    def of(cls, space: Any, counts: list[int] | int, bounds: list[tuple[float, float]] | None) -> "Bins":
        if not hasattr(space, "low") or len(space.shape) != 1:
            raise InputError(f"bins: they need a flat Box observation, not {space}")
        low, high = np.array([space.low, space.high], float) if bounds is None else np.reshape(bounds, (-1, 2)).T
        for key, given in (("bins", np.array(counts)), ("bounds", low)):
            if given.shape not in ((), space.shape):
                raise InputError(f"{key}: the observation has {space.shape[0]} dimensions, not {len(given)}")
        if not ((low < high) & (high - low < _MAX_SIZE)).all():
            raise InputError("bounds: give a finite [low, high] for each dimension of the observation")
        return cls(low.tolist(), high.tolist(), np.broadcast_to(counts, low.shape).tolist())

    @classmethod
    def one_each(cls, space: Space) -> "Bins":
        """Gives each observation of a discrete space a cell."""
        low = [start - 0.5 for start in space.starts]
        return cls(low, [first + size for first, size in zip(low, space.sizes, strict=True)], space.sizes)

    @property
    def cells(self) -> int:
        return math.prod(self.counts)

    @property
    def centres(self) -> Floats:
        """Indexed [cell, variable]."""
        shares = (np.indices(tuple(self.counts)).reshape(len(self.counts), -1).T + 0.5) / self.counts
        return self.low + shares * np.subtract(self.high, self.low)

    def cell_of(self, observations: Floats) -> Ints:
        position = np.floor((observations - self.low) / np.subtract(self.high, self.low) * self.counts).astype(int)
        return np.ravel_multi_index(tuple(position.T), self.counts, mode="clip")

    def index(self, observation: Floats) -> int:
        """Does `cell_of` for one observation, where NumPy's calls would cost more than a step."""
        cell = 0
        for number, low, high, count in zip(observation.tolist(), self.low, self.high, self.counts, strict=True):
            cell = cell * count + min(max(math.floor((number - low) / (high - low) * count), 0), count - 1)
        return cell


def _is_among(number: Any, start: int, size: int) -> bool:
    if not isinstance(number, int | float):
        return False
    return start <= number < start + size and number == int(number) if size else abs(number) < _MAX_SIZE


def _parts(whole: Any) -> Any:
    """A dict's parts are taken in the order of their keys."""
    return [whole[key] for key in sorted(whole)] if isinstance(whole, dict) else whole


def _flat(observation: Any) -> list[Any]:
    if isinstance(observation, tuple | list | dict):
        return [number for part in _parts(observation) for number in _flat(part)]
    return [observation] if type(observation) is int else np.ravel(observation).tolist()
