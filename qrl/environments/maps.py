"""Maps from files: MovingAI benchmarks, and the text grids of BaRL, MushroomRL, simple_rl and FrozenLake."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from qrl.core.arrays import Ints
from qrl.core.errors import InputError
from qrl.core.mdp import MAX_STATES, MDP
from qrl.core.settings import Count, InputFile
from qrl.environments.base import Size
from qrl.environments.grid import Cell, Floorplan, Grid, Tile
from qrl.formats.text import read_text

MAX_BYTES = 32_000_000

Meaning = Literal["wall", "floor", "start", "goal", "hole", "rough"] | float
Lines = list[tuple[int, str]]  # with their numbers in the file
Rows = Sequence[tuple[int, Sequence[str]]]  # the same, cut into cells

_FORMATS = "qrl reads a map as a text grid or in the .map and .scen formats of MovingAI, all in UTF-8"
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d\d?)?")
_SIZE = re.compile(r"(\d{1,7})[\s,;x]+(\d{1,7})[,;]*")
_MOVINGAI: dict[str, Meaning] = {**dict.fromkeys(".GS", "floor"), **dict.fromkeys("@OTW", "wall")}
_TEXT: dict[str, Meaning] = {
    **dict.fromkeys("#w", "wall"),
    **dict.fromkeys(".-F", "floor"),
    **dict.fromkeys("Sa", "start"),
    **dict.fromkeys("Gg", "goal"),
    **dict.fromkeys("*lH", "hole"),
}
_SIZED: dict[str, Meaning] = {**_TEXT, "X": "wall"}  # after a size line


def _text_keys(legend: Any) -> Any:
    return {str(symbol): meaning for symbol, meaning in legend.items()} if isinstance(legend, dict) else legend


class Map(Grid):
    kind: Literal["map"] = "map"
    path: InputFile
    legend: Annotated[dict[str, Meaning], BeforeValidator(_text_keys)] = {}
    """Further symbols: wall, floor, start, goal, hole, rough, or a number paid on entry."""
    collect: Literal["once", "always"] | None = None
    """How often in an episode a number in the map pays. By default once."""
    scenario: InputFile | None = None
    """A MovingAI .scen file that gives the start and goal."""
    scenario_line: Count = 1
    """Which of its problems, counted from 1."""

    def files(self) -> list[Path]:
        return [self.path] if self.scenario is None else [self.path, self.scenario]

    def unused(self) -> dict[str, str]:
        unused = {} if self.rough else {"layout_seed": "rough"}
        if self.scenario is None:
            unused["scenario_line"] = "scenario"
        elif self.start and self.goal:
            unused["scenario"] = "a start or goal left for it to give"
        return unused

    def describe(self) -> str:
        return self.walk_through(f"the map in the file {self.path.name}")

    def size(self) -> Size:
        length = self.path.stat().st_size
        if length > MAX_BYTES:
            raise InputError(f"path: {self.path.name} has {length:,} bytes; the limit is {MAX_BYTES:,}")
        return self.size_of(min(length, MAX_STATES))

    def build(self) -> MDP:
        if self.scenario is None:
            return super().build()
        start, goal = _read_scenario(self.scenario, self.scenario_line, self.floorplan().tiles.shape)
        chosen = {"scenario": None, "start": self.start or [start], "goal": self.goal or [goal]}
        return self.model_copy(update=chosen).build()

    def floorplan(self, rng: np.random.Generator | None = None) -> Floorplan:
        blank = "" if " " in self.legend else None
        lines = [(number, line.strip(blank)) for number, line in _lines(self.path, comments="/" not in self.legend)]
        if lines[0][1].lower().startswith("type"):
            plan = _read_movingai(self.path, lines, _MOVINGAI | self.legend)
        else:
            plan = self._read_text_grid(lines)
        if self.collect is not None and not plan.items.any():
            raise InputError("collect: has no effect without a number in the map; remove it")
        return Floorplan(plan.tiles, plan.pay + plan.items, 0 * plan.items) if self.collect == "always" else plan

    def _read_text_grid(self, lines: Lines) -> Floorplan:
        stated = _SIZE.fullmatch(lines[0][1])
        if stated and lines[1:]:
            rows = _split(lines[1:], self.legend)
            if sorted(map(int, stated.groups())) == sorted([len(rows), len(rows[0][1])]):
                return _read_rows(self.path, rows, _SIZED | self.legend)
        rows = _split(lines, self.legend)
        plan = _read_rows(self.path, rows, _TEXT | self.legend)
        has_goal = self.goal is not None or (plan.tiles == Tile.GOAL).any()
        if not has_goal and set(chain(*(row for _, row in rows))) <= set("w-al"):
            _mark_corners(plan.tiles, has_start=self.start is not None or (plan.tiles == Tile.START).any())
        return plan


def _mark_corners(tiles: Ints, has_start: bool) -> None:
    """Puts the goal top right and the start bottom left, as simple_rl does where its grid marks none."""
    for cell, tile, key in [((0, -1), Tile.GOAL, "goal"), ((-1, 0), Tile.START, "start")][: 2 - has_start]:
        if tiles[cell] != Tile.FLOOR:
            raise InputError(f"{key}: is required, as the map marks none and its usual corner is no floor")
        tiles[cell] = tile


def _split(lines: Lines, legend: dict[str, Meaning]) -> Rows:
    """Splits the lines into cells as a spreadsheet saves them, by spaces, or else by characters."""
    first = lines[0][1]
    if mark := next((mark for mark in ",;" if mark in first and mark not in legend), None):
        texts = (line.rstrip(mark + " ") for _, line in lines)
        cells = csv.reader(texts, delimiter=mark, skipinitialspace=True)
        rows = [(number, [cell.strip() for cell in row]) for (number, _), row in zip(lines, cells, strict=False)]
        return [(number, row) for number, row in rows if row] or [(1, [""])]
    spaced = " " not in legend and len(first.split()) > 1
    return [(number, line.split() if spaced else line) for number, line in lines]


def _lines(path: Path, comments: bool = False) -> Lines:
    text = re.sub("//.*", "", read_text(path, _FORMATS)) if comments else read_text(path, _FORMATS)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path.name} is empty")
    return lines


def _read_movingai(path: Path, lines: Lines, legend: dict[str, Meaning]) -> Floorplan:
    header = " ".join(line for _, line in lines[:4]).lower()
    stated = [re.search(rf"{side}\s+(\d+)", header) for side in ("height", "width")]
    height, width = (int(match[1]) if match else 0 for match in stated)
    if not (height and width and header.endswith("map") and lines[4:]):
        raise InputError(f"{path.name}: a MovingAI map begins with the lines type, height, width and map")
    plan = _read_rows(path, lines[4:], legend)
    if plan.tiles.shape != (height, width):
        found = "{1} wide and {0} high".format(*plan.tiles.shape)
        raise InputError(f"{path.name}: the header says {width} wide and {height} high, but the map is {found}")
    return plan


def _read_rows(path: Path, lines: Rows, legend: dict[str, Meaning]) -> Floorplan:
    rows = [row for _, row in lines]
    cells = Counter(() if isinstance(rows[0], str) else chain(*rows))
    legend = _other_spellings(cells, legend) | legend
    items = _items(cells, legend)
    legend = legend | dict.fromkeys(items, "floor")
    for (number, _), row in zip(lines, rows, strict=True):
        if unknown := set(row) - set(legend):
            column = min(map(row.index, unknown))
            place = f"{path.name}, line {number}, column {column + 1}"
            formats = f". Otherwise, {_FORMATS}" if row is rows[0] else ""
            raise InputError(f"{place}: unknown symbol {row[column][:20]!r}; give its meaning under legend{formats}")
        if len(row) != len(rows[0]):
            place = f"{path.name}, line {number}, column {min(len(row), len(rows[0])) + 1}"
            raise InputError(f"{place}: the row has {len(row)} cells, but the first has {len(rows[0])}")

    code = {symbol: index for index, symbol in enumerate(legend)}
    codes = np.array([np.fromiter(map(code.__getitem__, row), np.int32) for row in rows])
    tiles = np.array([Tile[m.upper()] if isinstance(m, str) else Tile.FLOOR for m in legend.values()], np.int8)
    pay = np.array([0.0 if isinstance(m, str) else m for m in legend.values()])
    return Floorplan(tiles[codes], pay[codes], np.array([items.get(symbol, 0.0) for symbol in legend])[codes])


def _other_spellings(cells: Counter[str], legend: dict[str, Meaning]) -> dict[str, Meaning]:
    """Returns other spellings of the legend's numbers, such as the 1.000e+00 that NumPy writes."""
    numbers = {float(symbol): meaning for symbol, meaning in legend.items() if _NUMBER.fullmatch(symbol)}
    return {cell: numbers[float(cell)] for cell in cells if _NUMBER.fullmatch(cell) and float(cell) in numbers}


def _items(cells: Counter[str], legend: dict[str, Meaning]) -> dict[str, float]:
    """Returns what each number in the map pays. None does where numbers seem to be symbols, as 0 and 1 often are."""
    items = {cell: float(cell) for cell in cells if cell not in legend and _NUMBER.fullmatch(cell)}
    symbols = any(map(_NUMBER.fullmatch, legend)) or 2 * sum(cells[item] for item in items) > cells.total()
    return {} if symbols or 0 in items.values() else items


def _read_scenario(path: Path, problem: int, shape: tuple[int, ...]) -> tuple[Cell, Cell]:
    lines = [(number, line) for number, line in _lines(path) if line.split()[0].lower() != "version"]
    if problem > len(lines):
        raise InputError(f"scenario_line: {path.name} has only {len(lines)} problems")
    number, line = lines[problem - 1]
    fields = line.split()  # counted from the end, as the map's path may hold spaces
    if len(fields) < 9 or not all(field.isdecimal() for field in fields[-7:-1]):
        raise InputError(f"{path.name}, line {number}: expected the nine fields of a MovingAI scenario")
    width, height, start_x, start_y, goal_x, goal_y = map(int, fields[-7:-1])
    if (height, width) != shape:
        raise InputError(
            f"{path.name}, line {number}: it is for another map, {width} wide and {height} high. MovingAI would scale "
            "the map to that size, which qrl does not do; give start and goal instead"
        )
    return (start_x, start_y), (goal_x, goal_y)
