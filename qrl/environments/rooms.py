"""Square rooms joined by doors: can a learner carry value through bottlenecks?"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.core.settings import Count
from qrl.environments.base import Size
from qrl.environments.grid import Floorplan, Grid, generated


class Rooms(Grid):
    kind: Literal["rooms"] = "rooms"
    rows: Count = 2
    columns: Count = 3
    room_size: Annotated[int, Field(ge=2)] = 10
    door_width: Count = 1

    @model_validator(mode="after")
    def _doors_fit(self) -> Self:
        if self.door_width >= self.room_size:
            raise ValueError("door_width: should be less than room_size")
        return self

    def describe(self) -> str:
        return self.walk_through(f"{self.rows} × {self.columns} rooms of {self.room_size} × {self.room_size} cells")

    def size(self) -> Size:
        doors = 2 * self.rows * self.columns - self.rows - self.columns
        return self.size_of(self.rows * self.columns * self.room_size**2 + doors * self.door_width)

    def floorplan(self, rng: np.random.Generator) -> Floorplan:
        pitch = self.room_size + 1
        floor = np.ones((self.rows * pitch - 1, self.columns * pitch - 1), bool)
        floor[self.room_size :: pitch] = floor[:, self.room_size :: pitch] = False
        for view, rows, columns in ((floor, self.rows, self.columns), (floor.T, self.columns, self.rows)):
            row, wall = np.indices((rows, columns - 1))
            first = row * pitch + rng.integers(self.room_size - self.door_width + 1, size=row.shape)
            for offset in range(self.door_width):
                view[first + offset, wall * pitch + self.room_size] = True
        return generated(floor)
