"""Square rooms joined by single doors: can a learner carry value through bottlenecks?"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qrl.environments.base import Size
from qrl.environments.grid import Floorplan, Grid, generated
from qrl.settings import Count


class Rooms(Grid):
    kind: Literal["rooms"] = "rooms"
    rows: Count = 2
    columns: Count = 3
    room_size: Annotated[int, Field(ge=2)] = 10

    def size(self) -> Size:
        doors = 2 * self.rows * self.columns - self.rows - self.columns
        return self.size_of(self.rows * self.columns * self.room_size**2 + doors)

    def floorplan(self, rng: np.random.Generator) -> Floorplan:
        pitch = self.room_size + 1
        floor = np.ones((self.rows * pitch - 1, self.columns * pitch - 1), bool)
        floor[self.room_size :: pitch] = floor[:, self.room_size :: pitch] = False
        for view, (rows, columns) in (
            (floor, (self.rows, self.columns)),
            (floor.T, (self.columns, self.rows)),
        ):
            row, wall = np.indices((rows, columns - 1))
            view[row * pitch + rng.integers(self.room_size, size=row.shape), wall * pitch + self.room_size] = True
        return generated(floor)
