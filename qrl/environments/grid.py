"""Walking on a grid: the rules that rooms, mazes and maps share."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.errors import InputError
from qrl.core.graph import UNREACHABLE
from qrl.core.mdp import MDP, Layout, Outcomes, refuse_oversize
from qrl.core.settings import Natural, Share
from qrl.core.words import listed, number, that_hold
from qrl.environments.base import Environment, Size
from qrl.environments.items import with_items

MOVES = {
    "up": (0, -1),
    "right": (1, 0),
    "down": (0, 1),
    "left": (-1, 0),
    "up-right": (1, -1),
    "down-right": (1, 1),
    "down-left": (-1, 1),
    "up-left": (-1, -1),
}
ROUGH_COST = 5  # steps
_PATCH_RADIUS = 2.0  # cells


class Tile(IntEnum):
    WALL = 0
    FLOOR = 1
    START = 2
    GOAL = 3
    HOLE = 4
    ROUGH = 5


@dataclass(frozen=True)
class Floorplan:
    tiles: Ints  # indexed [y, x]
    pay: Floats  # on entering each cell
    items: Floats  # paid on the first entry of an episode only


def _as_cells(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError(f"should be [x, y] or a list of them, not {value!r}")
    return [value] if isinstance(value, list | tuple) and value and np.ndim(value[0]) == 0 else value


Cell = tuple[int, int]
Cells = Annotated[list[Cell], Field(min_length=1), BeforeValidator(_as_cells, Cell | list[Cell])]


class Grid(Environment):
    start: Cells | Literal["anywhere"] | None = None
    """[x, y] from the top left, a list of them, or anywhere. By default the map's marks, else anywhere."""
    goal: Cells | None = None
    """[x, y] or a list of them. By default the map's marks, or a generated grid's far corner."""
    moves: Annotated[Literal[4, 8], BeforeValidator(lambda n: {"4": 4, "8": 8}.get(str(n), n))] = 4
    """With 8, diagonals cost √2 steps and cut no corners."""
    walls: Literal["illegal", "bump"] = "illegal"
    """A move into a wall is not offered, or is offered and stays put."""
    slip: Share = 0.0
    """The chance of going sideways, half to each side."""
    step_reward: float = -1.0
    goal_reward: float = 0.0
    hole_reward: float | None = None
    """Added on entering a hole. By default so low that a hole never beats walking to a goal."""
    rough: Share = 0.0
    """The share of the floor, in random patches, where a step costs five."""
    layout_seed: Natural = 0

    @abstractmethod
    def floorplan(self, rng: np.random.Generator) -> Floorplan: ...

    def walk_through(self, where: str) -> str:
        rules = {
            f"a step pays {number(self.step_reward)}": True,
            f"the goal pays {number(self.goal_reward)}": self.goal_reward,
            f"{self.rough:.0%} of the floor costs five steps": self.rough,
            f"{100 * self.slip:g}% of the moves slip sideways": self.slip,
        }
        return f"A walk to a goal through {where}, in which {listed(that_hold(rules))}"

    def size_of(self, cells: int) -> Size:
        size = Size(cells, cells * self.moves * (3 if self.slip else 1))
        refuse_oversize(*size)
        return size

    def build(self) -> MDP:
        rng = np.random.default_rng(self.layout_seed)
        plan = self.floorplan(rng)
        floor = plan.tiles != Tile.WALL
        self.size_of(int(floor.sum()))
        tiles = plan.tiles[floor]
        goal = tiles == Tile.GOAL if self.goal is None else _cells_at(self.goal, floor, "goal")
        if not goal.any():
            raise InputError("goal: is required, as the map marks none")
        hole = (tiles == Tile.HOLE) & ~goal
        if self.hole_reward is not None and not hole.any():
            raise InputError("hole_reward: has no effect without a hole in the grid; remove it")
        items = plan.items[floor]
        cost = np.where((tiles == Tile.ROUGH) | _patches(floor, self.rough, rng), ROUGH_COST, 1)
        pay = self.goal_reward * goal + plan.pay[floor]

        rows = self._outcomes(floor, goal | hole, cost, pay)
        if not len(rows.state):
            raise InputError("goal: it is walled off from every cell")
        names = list(MOVES)[: self.moves]
        cells = np.argwhere(floor)[:, ::-1].astype(float)
        layout = Layout(cells, floor.shape[1], floor.shape[0], np.array([MOVES[name] for name in names], float))
        mobile = np.bincount(rows.state, minlength=len(tiles)) > 0
        mdp = MDP.as_listed(
            rows, mobile.astype(float), goal, action_names=names, layout=layout, variables=layout.variables
        )

        distance = mdp.graph.goal_distance
        starts = self._starts(floor, tiles, goal | hole, distance != UNREACHABLE, mdp)
        falling = self._fall_reward(mdp, distance, items) * mdp.graph.enters(hole)
        graph = replace(mdp.graph, starts=starts)
        mdp = replace(mdp, graph=graph, start=starts / starts.sum(), reward=mdp.reward + falling)
        return with_items(mdp, items) if items.any() else mdp

    def _outcomes(self, floor: Bools, terminal: Bools, cost: Ints, pay: Floats) -> Outcomes:
        index = np.full(np.add(floor.shape, 2), -1, np.int32)
        index[1:-1, 1:-1][floor] = np.arange(len(cost))
        y, x = np.add(np.nonzero(floor), 1)
        here = index[y, x]

        def after(dx: int, dy: int) -> Ints:
            clear = (index[y + dy, x + dx] >= 0) & (index[y + dy, x] >= 0) & (index[y, x + dx] >= 0)
            return np.where(clear, index[y + dy, x + dx], here)

        moves = list(MOVES.values())[: self.moves]
        chances = np.array([1 - self.slip, self.slip / 2, self.slip / 2][: 3 if self.slip else 1])
        lands = np.array([[after(dx, dy), after(dy, -dx), after(-dy, dx)][: len(chances)] for dx, dy in moves])
        offered = ~terminal & ((lands[:, 0] != here) | (self.walls == "bump"))
        state, action = (column.astype(np.int32) for column in np.nonzero(offered.T))
        successor = lands[action, :, state].ravel()
        pairs = len(state)
        state, action = state.repeat(len(chances)), action.repeat(len(chances))
        reward = self.step_reward * np.linalg.norm(moves, axis=1)[action] * cost[successor]
        reward += pay[successor] * (successor != state)
        intended = np.tile(np.arange(len(chances)) == 0, pairs)
        return Outcomes(state, action, successor, np.tile(chances, pairs), reward, terminal[successor], intended)

    def _starts(self, floor: Bools, tiles: Ints, terminal: Bools, connected: Bools, mdp: MDP) -> Bools:
        marked = (tiles == Tile.START) & (self.start is None)
        starts = _cells_at(self.start, floor, "start") if isinstance(self.start, list) else marked
        if not starts.any():
            if not (connected & ~terminal).any():
                raise InputError("goal: it is walled off from every cell")
            return connected & ~terminal
        for wrong, why in ((terminal, "is a goal or a hole"), (~connected, "is walled off from the goal")):
            if (starts & wrong).any():
                raise InputError(f"start: {mdp.first_name(starts & wrong)} {why}")
        return starts

    def _fall_reward(self, mdp: MDP, distance: Ints, items: Floats) -> float:
        if self.hole_reward is not None:
            return self.hole_reward
        longest_walk = (distance[distance != UNREACHABLE].max() + 1) / max(1 - self.slip, 0.1)
        return float(np.floor(2 * longest_walk * min(mdp.reward_bounds[0], 0) + items[items < 0].sum()) - 1)


def generated(floor: Bools) -> Floorplan:
    """Returns a plan with its goal in the far corner."""
    tiles = np.where(floor, Tile.FLOOR, Tile.WALL)
    tiles.flat[np.flatnonzero(floor)[-1]] = Tile.GOAL
    return Floorplan(tiles, *np.zeros((2, *floor.shape)))


def _cells_at(cells: list[Cell], floor: Bools, key: str) -> Bools:
    height, width = floor.shape
    chosen = np.zeros_like(floor)
    for x, y in cells:
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"{key}: [{x}, {y}] is off the map, which is {width} wide and {height} high")
        if not floor[y, x]:
            raise InputError(f"{key}: [{x}, {y}] is a wall (x is the column, counted from 0)")
        chosen[y, x] = True
    return chosen[floor]


def _patches(floor: Bools, share: float, rng: np.random.Generator) -> Bools:
    """Returns the given share of the floor, where smoothed noise is highest."""
    if share == 0:
        return np.zeros(floor.sum(), bool)
    from scipy.ndimage import gaussian_filter

    height = gaussian_filter(rng.standard_normal(floor.shape), _PATCH_RADIUS)[floor]
    return height >= np.quantile(height, 1 - share)
