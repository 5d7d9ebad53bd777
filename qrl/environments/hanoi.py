"""The Towers of Hanoi: bottlenecks with no geometry. A state lists each disk's peg, largest disk first.

Its variables are those pegs. `peg_1` is the smallest disk's.
"""

from itertools import permutations, product
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qrl.core.arrays import mask
from qrl.core.mdp import MDP, Outcomes
from qrl.core.words import counted
from qrl.environments.base import Environment, Size

_PEGS = "ABC"


class Hanoi(Environment):
    kind: Literal["hanoi"] = "hanoi"
    disks: Annotated[int, Field(ge=1, le=13)] = 4

    def describe(self) -> str:
        return f"The Towers of Hanoi with {counted(self.disks, 'disk')}"

    def size(self) -> Size:
        return Size(3**self.disks, 3 ** (self.disks + 1))

    def build(self) -> MDP:
        states = 3**self.disks
        playing = np.arange(states - 1)
        top = np.full((3, len(playing)), self.disks)  # the smallest disk on each peg
        for disk in reversed(range(self.disks)):
            top[playing // 3**disk % 3, playing] = disk

        source, target = np.array(list(permutations(range(3), 2))).T
        action, state = np.nonzero(top[source] < top[target])
        successor = state + (target - source)[action] * 3 ** top[source[action], state]
        ones = np.ones(len(state))
        return MDP.from_outcomes(
            Outcomes(state, action, successor, ones, -ones, intended=ones > 0),
            start=mask([0], states).astype(float),
            goal=mask([states - 1], states),
            action_names=[f"{a} to {b}" for a, b in permutations(_PEGS, 2)],
            names=["".join(pegs) for pegs in product(_PEGS, repeat=self.disks)],
            variables={f"peg_{disk + 1}": np.arange(states) // 3**disk % 3.0 for disk in reversed(range(self.disks))},
            texts={f"peg_{disk + 1}": [*_PEGS] for disk in range(self.disks)},
        )
