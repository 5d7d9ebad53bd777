"""A perfect maze, with one way between any two cells: long paths and many dead ends."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qrl.environments.base import Size
from qrl.environments.grid import Floorplan, Grid, generated


class Maze(Grid):
    kind: Literal["maze"] = "maze"
    width: Annotated[int, Field(ge=3)] = 21
    """In cells, walls included. Junctions lie on even coordinates, so an even size ends in a wall."""
    height: Annotated[int, Field(ge=3)] = 21

    def describe(self) -> str:
        return self.walk_through(f"a maze of {self.width} × {self.height} cells")

    def size(self) -> Size:
        return self.size_of(2 * ((self.width + 1) // 2) * ((self.height + 1) // 2) - 1)

    def floorplan(self, rng: np.random.Generator) -> Floorplan:
        """Digs depth first from the top left."""
        floor = np.zeros((self.height, self.width), bool)
        floor[0, 0] = True
        trail = [(0, 0)]
        while trail:
            x, y = trail[-1]
            around = ((x + 2, y), (x, y + 2), (x - 2, y), (x, y - 2))
            solid = [(u, v) for u, v in around if 0 <= u < self.width and 0 <= v < self.height and not floor[v, u]]
            if solid:
                u, v = solid[int(rng.random() * len(solid))]
                floor[v, u] = floor[(y + v) // 2, (x + u) // 2] = True
                trail.append((u, v))
            else:
                trail.pop()
        return generated(floor)
