"""What a classic task provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

State = tuple[int, ...]
Choices = dict[str, list[tuple[Any, ...]]]  # as a Python task's rules return them


class ClassicTask(ABC):
    description: ClassVar[str]
    variables: ClassVar[tuple[str, ...]]  # the names of a state's items
    sizes: ClassVar[tuple[int, int, int]]  # the least, the default and the greatest
    in_costs: ClassVar[bool] = False

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.size, self.rng = size, rng

    @abstractmethod
    def extent(self) -> tuple[int, int]:
        """Returns roughly how many states and outcomes it has."""

    @abstractmethod
    def starts(self) -> Sequence[State]: ...

    @abstractmethod
    def outcomes(self, state: State) -> Choices: ...

    def is_goal(self, state: State) -> bool:
        return False
