"""What a policy chooses on a table, before that is checked against the task."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qrl.core.arrays import Bools, Floats
from qrl.core.errors import InputError
from qrl.core.spreadsheet import unprotect
from qrl.formats.cells import value_of


class Choices(NamedTuple):
    weights: Floats  # of each pair
    others: dict[int, dict[str, float]]  # by state, the weights of actions that the state does not have
    listed: Bools | None = None  # the states that a lookup names


class Numbers:
    """Finds states or actions by their names, or as the objects that a user's code knows them by."""

    def __init__(self, names: Sequence[str], objects: Callable[[], Iterable[Any]]) -> None:
        self._by_name, self._objects = {name: number for number, name in enumerate(names)}, objects

    def __getitem__(self, given: Any) -> int:
        """Returns -1 for one that the task lacks."""
        if isinstance(given, str) and (name := unprotect(given)) in self._by_name:
            return self._by_name[name]
        if isinstance(given := plain(given), str):
            with suppress(InputError):
                given = value_of(given)
        if isinstance(given, Hashable) and given in self._by_object:
            return self._by_object[given]
        return self._by_name.get(str(given), -1)

    @cached_property
    def _by_object(self) -> dict[Any, int]:
        return {each: number for number, each in enumerate(self._objects()) if isinstance(each, Hashable)}


def plain(value: Any) -> Any:
    """Returns NumPy's numbers as Python's, and its arrays and lists as tuples."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.item() if value.size == 1 else value.tolist()
    return tuple(map(plain, value)) if isinstance(value, list) else value


def weighed(answer: Any) -> dict[Any, float]:
    """Returns the probabilities of a policy's answer, which is an action or a dict of actions' weights."""
    if not isinstance(answer, Mapping):
        return {plain(answer): 1.0}
    weights = {action: float(weight) for action, weight in answer.items() if weight != 0}
    if not weights or not all(0 < weight < np.inf for weight in weights.values()):
        raise InputError(f"policy: {answer!r:.80} should hold probabilities")
    return {action: weight / sum(weights.values()) for action, weight in weights.items()}
