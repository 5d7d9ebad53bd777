"""A task given as data: a table of its outcomes, arrays, or a log of its steps."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, ValidationInfo, model_validator

from qrl.core.arrays import Bools, mask
from qrl.core.errors import InputError
from qrl.core.mdp import MDP, find_states
from qrl.core.settings import InputFile, PythonObject
from qrl.environments.base import Environment, Size, in_costs_if_nothing_pays, require_way_to_goal, source_of
from qrl.environments.variables import states_from
from qrl.formats.cells import name_of, value_of
from qrl.formats.listing import Columns, Listing, ReadOptions
from qrl.formats.registry import FORMATS, format_of, sheet_of

MAX_BYTES = 2_000_000_000

BinCount = Annotated[int, Field(ge=1, le=1000)]
Edges = Annotated[list[FiniteFloat], Field(min_length=1, max_length=1000)]
Names = str | int | list[str | int | float | list[str | int | float]] | None


class Numbered(int):
    """A name that is a whole number. It equals its text too, so that a function may compare it with either."""

    def __eq__(self, other: object) -> bool:
        return str(self) == other if isinstance(other, str) else int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


class Listed(Environment):
    path: InputFile | None = None
    data: PythonObject = None  # in place of the path: a data frame, or a dict of arrays
    start: Names = None
    """A state's name, or a list. By default what the file says."""
    goal: Names = None
    """A state's name, or a list. Entering one ends the episode. By default the best-paying terminal states."""
    columns: Columns = {}
    """qrl's name for a column to the file's, or a list of qrl's names for a file with no header."""
    variables: InputFile | None = None
    """A file with a column state, and a column for each variable."""
    variable_data: PythonObject = None  # in place of that file
    sheet: str | None = None
    """Of a workbook that has several."""
    ignore: list[str] = []
    """Columns or arrays that are no part of the task. Any other that qrl does not know is refused."""

    @model_validator(mode="before")
    @classmethod
    def _variables_as_an_object(cls, given: Any, info: ValidationInfo) -> Any:
        variables = given.get("variables") if isinstance(given, dict) and info.context is None else None
        is_object = isinstance(variables, dict) or hasattr(variables, "to_csv")
        return given | {"variables": None, "variable_data": variables} if is_object else given

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.data is None):
            raise ValueError("path: is required" if self.path is None else "path: give it or data, and not both")
        if not (self.data is None or isinstance(self.data, dict) or hasattr(self.data, "to_csv")):
            raise ValueError(f"data: should be a pandas data frame, not {type(self.data).__name__}")
        return self

    @abstractmethod
    def listing(self, options: ReadOptions) -> Listing: ...

    @property
    def source(self) -> Any:
        return self.data if self.path is None else self.path

    def files(self) -> list[Path]:
        return [path for path in (self.path, self.variables) if path is not None]

    @property
    def has_variables(self) -> bool:
        return bool(self._state_columns or self.variables) or self.variable_data is not None

    @property
    def _state_columns(self) -> list[str]:
        state = self.columns.get("state") if isinstance(self.columns, dict) else None
        return state if isinstance(state, list) else []

    def states_as_given(self, mdp: MDP) -> Sequence[Any]:
        if not self._state_columns:
            return _as_given(mdp.state_names[: mdp.layer_size])
        return states_from(mdp, self._state_columns)

    def actions_as_given(self, mdp: MDP) -> Sequence[Any]:
        return _as_given(mdp.action_names)

    def unused(self) -> dict[str, str]:
        unused = {key for form in FORMATS.values() for key in form.keys} - set(format_of(self.source).keys)
        suffixes = {
            key: " or ".join(suffix for suffix, form in FORMATS.items() if key in form.keys) for key in sorted(unused)
        }
        return {key: f"a file in the {text} format" for key, text in suffixes.items() if key in type(self).model_fields}

    def libraries(self) -> tuple[str, ...]:
        return tuple(name for path in self.files() for name in format_of(path).libraries)

    def size(self) -> Size:
        for path in self.files():
            if (length := path.stat().st_size) > MAX_BYTES:
                raise InputError(f"path: {path.name} has {length:,} bytes; the limit is {MAX_BYTES:,}")
        rows = sum(path.stat().st_size // format_of(path).bytes_per_outcome for path in self.files()) + 1
        return Size(rows // 10 + 1, rows)

    def build(self) -> MDP:
        goals, starts = self._listed(self.goal), self._listed(self.start)
        listing = self.listing(ReadOptions(self.ignore, goals, starts, self.columns, self.sheet))
        if self.goal is not None:
            goal = _named(listing, goals, "goal")
            listing = replace(
                listing,
                rows=listing.rows._replace(wins=None),
                start=None if listing.start is None else listing.start * ~goal,
                goal=goal,
                terminal=goal if listing.terminal is None else goal | listing.terminal,
            )
        if self.start is not None:
            chosen = _named(listing, starts, "start")
            if (stuck := chosen & ~listing.acting).any():
                raise InputError(f"start: {listing.names[int(stuck.argmax())]!r} is terminal")
            listing = replace(listing, start=chosen.astype(float), episodes=0)
        if (variables := self.variables or self.variable_data) is not None:
            from qrl.formats.by_state import with_variables

            listing = with_variables(listing, variables)
        mdp = listing.model() if listing.exported else in_costs_if_nothing_pays(listing.model())
        return mdp if self.goal is None else require_way_to_goal(mdp)

    def _listed(self, names: Names) -> list[str]:
        """A state in several columns may be given as the list of its values."""
        listed: list[Any] = names if isinstance(names, list) else [] if names is None else [names]
        is_one = len(self._state_columns) == len(listed) > 1 and not str(listed[0]).startswith(("(", "["))
        return [
            name_of(value_of(str(part)) for part in name) if isinstance(name, list) else str(name)
            for name in ([listed] if is_one else listed)
        ]


class Table(Listed):
    kind: Literal["table"] = "table"
    rewards: InputFile | None = None
    """A second file, with a reward for each state, or for each state and action."""
    idoutcome: str | int | None = None
    """Which model to take from a craam file that holds several."""
    arrays: dict[str, str] = {}
    """qrl's name for an array to the file's, as in {P: tx_mat}."""
    layout: Literal["action_state_next", "state_action_next", "state_next_action"] | None = None
    """The axes of the arrays, where their shape does not tell."""

    def describe(self) -> str:
        return f"A table of outcomes from {source_of(self.path)}"

    def files(self) -> list[Path]:
        return super().files() + ([] if self.rewards is None else [self.rewards])

    def listing(self, options: ReadOptions) -> Listing:
        idoutcome = None if self.idoutcome is None else str(self.idoutcome)
        options = replace(options, rewards=self.rewards, idoutcome=idoutcome, arrays=self.arrays, layout=self.layout)
        return format_of(self.source).read(self.source, options)


class Log(Listed):
    kind: Literal["log"] = "log"
    bins: BinCount | dict[str, BinCount | Edges] | None = None
    """Cuts the state's numbers: into so many equally filled bins, or by column a number or a list of edges."""

    @model_validator(mode="after")
    def _has_rising_edges(self) -> Self:
        for name, edges in self.bins.items() if isinstance(self.bins, dict) else []:
            if isinstance(edges, list) and edges != sorted({*edges}):
                raise ValueError(f"bins: the edges of {name} should rise")
        return self

    @property
    def has_variables(self) -> bool:
        """Only the file tells."""
        return True

    def describe(self) -> str:
        return f"A model counted from the log in {source_of(self.path)}"

    def states_as_given(self, mdp: MDP) -> Sequence[Any]:
        is_in_columns = mdp.variables and not (self._state_columns or self.variables) and self.variable_data is None
        return states_from(mdp) if is_in_columns else super().states_as_given(mdp)

    def unused(self) -> dict[str, str]:
        return {key: need for key, need in super().unused().items() if key != "columns"}

    def libraries(self) -> tuple[str, ...]:
        return *super().libraries(), "pandas"

    def listing(self, options: ReadOptions) -> Listing:
        from qrl.formats.step_log import read_log

        options = replace(options, is_log=True, bins=self.bins or None)
        return read_log(sheet_of(self.source, options), options)


def _as_given(names: Sequence[str]) -> list[Any]:
    return [Numbered(name) if re.fullmatch(r"0|-?[1-9][0-9]*", name) else name for name in names]


def _named(listing: Listing, names: list[str], key: str) -> Bools:
    if not names:
        raise InputError(f"{key}: the list is empty")
    return mask(find_states(listing.names, listing.layout, names, key), len(listing.names))
