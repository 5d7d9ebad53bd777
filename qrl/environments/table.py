"""A task given as a table of outcomes: a CSV file, or arrays in an .npz file."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal

from qrl.arrays import Bools, mask
from qrl.environments.base import Environment, Size, require_way_to_goal
from qrl.errors import InputError
from qrl.formats.listing import Listing, ReadOptions
from qrl.formats.registry import FORMATS, format_to_read
from qrl.mdp import MDP, find_states
from qrl.settings import InputFile

MAX_BYTES = 2_000_000_000

Names = str | int | list[str | int] | None


class Table(Environment):
    has_variables: ClassVar[bool] = False

    kind: Literal["table"] = "table"
    path: InputFile
    start: Names = None
    """A state's name, or a list. By default what the file says, else all states that are not terminal."""
    goal: Names = None
    """A state's name, or a list. Entering one ends the episode. By default the best-paying endings."""
    idoutcome: str | int | None = None
    """Which model to take from a craam file that holds several."""
    layout: Literal["action_state_next", "state_action_next"] | None = None
    """The axes of an .npz file's arrays, where their shape does not tell."""
    ignore: list[str] = []
    """Columns or arrays that are no part of the task. Any other that qrl does not know is refused."""

    def files(self) -> list[Path]:
        return [self.path]

    def unused(self) -> dict[str, str]:
        return {
            key: f"a file in the {suffix} format"
            for suffix, form in FORMATS.items()
            for key in form.keys
            if form is not format_to_read(self.path)
        }

    def libraries(self) -> tuple[str, ...]:
        return ("pandas",)

    def size(self) -> Size:
        length = self.path.stat().st_size
        if length > MAX_BYTES:
            raise InputError(f"path: {self.path.name} has {length:,} bytes; the limit is {MAX_BYTES:,}")
        rows = length // format_to_read(self.path).bytes_per_outcome + 1
        return Size(rows // 10 + 1, rows)

    def build(self) -> MDP:
        named = [*map(str, _listed(self.goal) + _listed(self.start))]
        options = ReadOptions(self.ignore, named, None if self.idoutcome is None else str(self.idoutcome), self.layout)
        listing = format_to_read(self.path).read(self.path, options)
        if self.goal is not None:
            goal = _named(listing, self.goal, "goal")
            listing = replace(
                listing,
                rows=listing.rows._replace(wins=None),
                start=None if listing.start is None else listing.start * ~goal,
                goal=goal,
                terminal=goal if listing.terminal is None else goal | listing.terminal,
            )
        if self.start is not None:
            starts = _named(listing, self.start, "start")
            if (stuck := starts & ~listing.acting).any():
                raise InputError(f"start: {listing.names[int(stuck.argmax())]!r} is terminal")
            listing = replace(listing, start=starts.astype(float))
        return listing.model() if self.goal is None else require_way_to_goal(listing.model())


def _listed(names: Names) -> list[str | int]:
    return names if isinstance(names, list) else [] if names is None else [names]


def _named(listing: Listing, names: Names, key: str) -> Bools:
    if names == []:
        raise InputError(f"{key}: the list is empty")
    return mask(find_states(listing.names, listing.layout, _listed(names), key), len(listing.names))
