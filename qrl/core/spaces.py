"""Gymnasium's observation and action spaces, as lists of variables."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.errors import InputError

MAX_VARIABLES = 128
MAX_ACTIONS = 128  # for a learner that knows observations, which weighs each at every step
MAX_ACTION_NUMBERS = 4  # in a Box
_MOST_JOINT_ACTIONS = 100_000
_LEVELS = (7, 5, 3, 3)  # of each number in a Box, by how many those are
_MAX_SIZE = 1e30  # of a variable, so that single precision holds it


@dataclass(frozen=True)
class Space:
    starts: list[int]  # the least value of each variable
    sizes: list[int]  # how many values it has; 0 if it is continuous

    @classmethod
    def of(cls, space: Any, key: str) -> "Space":
        """`key` is the setting to blame."""
        found = cls.flattened(space, key)
        if not 0 < len(found.sizes) <= MAX_VARIABLES:
            raise InputError(f"{key}: the observation has {len(found.sizes):,} variables; the limit is {MAX_VARIABLES}")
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
        is_image = isinstance(space, spaces.Box) and len(space.shape) > 1 and (space.high == 255).all()
        if isinstance(space, spaces.Box) and not is_image:
            if space.dtype.kind == "f":
                return cls([0] * space.low.size, [0] * space.low.size)
            low, high = ([*map(int, bound.ravel())] for bound in (space.low, space.high))
            return cls(low, [last - first + 1 for first, last in zip(low, high, strict=True)])
        found = f"an image of shape {space.shape}" if is_image else f"{space!s:.80}"
        raise InputError(
            f"{key}: should be Discrete, MultiDiscrete, MultiBinary, a Box, or a Tuple or Dict of them, within "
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


@dataclass(frozen=True)
class ActionSpace(Space):
    """The one place that maps between what `step` takes and the numbers from 0 that agents and tables use.

    An action of several numbers is one of their combinations, and a continuous number has `sizes` levels.
    """

    shape: list[int] | None = None  # of an action that is an array
    dtype: str = "int64"
    bounds: list[list[float]] | None = None  # of a continuous one: each number's least, and each one's greatest

    @classmethod
    def of(cls, space: Any, key: str, levels: int | None = None) -> "ActionSpace":
        from gymnasium import spaces

        if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary | spaces.Box):
            raise InputError(f"{key}: should be Discrete, MultiDiscrete, MultiBinary or a Box, not {space!s:.80}")
        if isinstance(space, spaces.Box) and not (space.is_bounded() and space.low.size <= MAX_ACTION_NUMBERS):
            raise InputError(
                f"{key}: a Box needs bounds, and at most {MAX_ACTION_NUMBERS} numbers, unlike {space!s:.80}"
            )
        plain, bounds = Space.flattened(space, key), None
        if levels is not None and not plain.continuous:
            raise InputError("levels: has no effect, as the actions are not continuous; remove it")
        if isinstance(space, spaces.Box) and plain.continuous:
            plain = Space(plain.starts, [levels or _LEVELS[space.low.size - 1]] * space.low.size)
            bounds = [space.low.ravel().tolist(), space.high.ravel().tolist()]
        if isinstance(space, spaces.Discrete):
            return cls(plain.starts, plain.sizes)
        if plain.count > _MOST_JOINT_ACTIONS:
            raise InputError(f"{key}: it has {plain.count:,} combinations; the limit is {_MOST_JOINT_ACTIONS:,}")
        return cls(plain.starts, plain.sizes, [*space.shape], str(space.dtype), bounds)

    @cached_property
    def points(self) -> Floats:
        """Each action's numbers, indexed [action, number]."""
        places = np.indices(self.sizes).reshape(len(self.sizes), -1).T
        if self.bounds is None:
            return (places + self.starts).astype(float)
        low, high = np.array(self.bounds)
        return np.clip(low + (high - low) * places / (np.array(self.sizes) - 1), low, high)

    @property
    def names(self) -> list[str]:
        if self.shape is None:
            return [str(self.action(number)) for number in range(self.count)]
        parts = [", ".join(f"{number:.6g}" for number in point) for point in self.points.tolist()]
        return [f"({part})" for part in parts] if self.sizes[1:] else parts

    def action(self, number: int) -> Any:
        """Returns what `step` takes."""
        if self.shape is None:
            return self.starts[0] + int(number)
        return self.points[number].astype(self.dtype).reshape(self.shape)

    def checked(self, action: Any) -> Any:
        """Returns it as `step` takes it. A continuous one need not be among the levels."""
        number = self.number(action)
        return self.action(number) if self.bounds is None else np.reshape(action, self.shape or ()).astype(self.dtype)

    def number(self, action: Any) -> int:
        """Of a continuous action it is the nearest level's."""
        if self.shape is None:
            return int(self.variables(action, "action")[0]) - self.starts[0]
        if self.bounds is None:
            return int(
                np.ravel_multi_index(tuple(self.variables(action, "action").astype(int) - self.starts), self.sizes)
            )
        numbers, (low, high) = (
            Space(self.starts, [0] * len(self.sizes)).variables(action, "action"),
            np.array(self.bounds),
        )
        if (np.abs(numbers - numbers.clip(low, high)) > 1e-6 * (high - low)).any():
            raise InputError(f"action: {action!r:.60} is not in its space")
        return int(np.abs(self.points - numbers).sum(axis=1).argmin())

    def mask(self, legal: Any) -> Bools | None:
        """An action of several numbers may have a mask for each, one after the other."""
        if legal is None:
            return None
        given = np.concatenate([*map(np.ravel, legal)]) if isinstance(legal, tuple) else np.asarray(legal)
        if self.sizes[1:] and given.shape == (sum(self.sizes),):
            given = reduce(np.multiply.outer, np.split(given, np.cumsum(self.sizes)[:-1])).ravel()
        if given.shape != (self.count,) or not ((given == 0) | (given == 1)).all() or not given.any():
            count = (
                f"{self.count} actions" if len(self.sizes) == 1 else f"{sum(self.sizes)} values of the action's numbers"
            )
            raise InputError(f"legal: should be a mask with a 0 or 1 for each of the {count}, and at least one 1")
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
