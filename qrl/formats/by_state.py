"""Tables with a row for each state: its variables, or a policy's actions."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from qrl.core.errors import InputError, blaming
from qrl.formats.cells import value_of
from qrl.formats.header import find_titles
from qrl.formats.listing import Listing, ReadOptions
from qrl.formats.registry import sheet_of
from qrl.formats.rows import Numbering, parsing
from qrl.formats.sheets import Sheet

_FOR_PEOPLE = re.compile(r"(note|comment|remark|description)s?|unnamed: ?0", re.I)


def read_columns(sheet: Sheet, wanted: str) -> pd.DataFrame:
    """Returns the rows that hold something as text, indexed by their line. One column must have the `wanted` title."""
    with parsing(sheet):
        line, separator, titles = find_titles(sheet, wanted)
        options: dict[str, Any] = {"dtype": object, "na_filter": False, "skipinitialspace": True, "index_col": False}
        with sheet.open(None) as file:
            names = range(len(titles) + 1)
            table = pd.read_csv(file, sep=separator, names=names, skiprows=line, skip_blank_lines=False, **options)
    table.index += line + 1
    table, titles = table.map(str.strip), [*titles, ""]
    for place, title in enumerate(titles):
        if not title and place and (filled := table[place] != "").any():
            raise InputError(f"{sheet.name}, line {filled.idxmax()}: a cell has no title above it (a decimal comma?)")
        if title and titles.count(title) > 1:
            raise InputError(f"{sheet.name}, line {line}: the column {title!r} appears twice")
    kept = {place: title for place, title in enumerate(titles) if title and not _FOR_PEOPLE.fullmatch(title)}
    table = table[[*kept]].rename(columns=kept)
    return table[(table != "").any(axis=1)]


def places_among(cells: pd.Series, names: list[str]) -> np.ndarray:
    """Returns the number of each cell among the names, or -1. Cells are cleaned as in a table of outcomes."""
    known = Numbering()
    known.names.update({name: number for number, name in enumerate(names)})
    numbers = known.of(cells)
    return np.where(numbers < len(names), numbers, -1)


def with_variables(listing: Listing, source: Any) -> Listing:
    """The source is a path, a data frame, or a dict of arrays in the states' order."""
    with blaming("variables"):
        sheet = sheet_of(
            _by_name(source, listing) if isinstance(source, Mapping | pd.DataFrame) else source, ReadOptions()
        )
        table = read_columns(sheet, "state")
        state = places_among(cells := table.pop("state"), [*listing.names])
        if (twice := pd.Series(state, table.index).duplicated() & (state >= 0)).any():
            raise InputError(f"{sheet.name}, line {twice.idxmax()}: {cells[twice.idxmax()]!r} has a row already")
        if table.columns.empty:
            raise InputError(f"{sheet.name} has no column beside state")
        variables = {}
        for name in table:
            values = np.full(len(listing.names), None)
            with blaming(f"{sheet.name}, column {name!r}"):
                values[state[state >= 0]] = [*map(cache(value_of), table[name][state >= 0])]
            if (missing := pd.isna(values) & listing.moving).any():
                raise InputError(f"{sheet.name} gives no {name} for the state {listing.names[missing.argmax()]!r}")
            variables[name] = values.tolist()
        if shared := variables.keys() & listing.variables.keys():
            raise InputError(f"the states have a variable {min(shared)!r} already")
    return replace(listing, variables=listing.variables | variables)


def _by_name(source: Mapping[str, Any] | pd.DataFrame, listing: Listing) -> pd.DataFrame:
    """Adds the column of states to a table that is in their order, or has them as its index."""
    try:
        frame = pd.DataFrame(source)
    except ValueError as error:
        raise InputError(f"should hold one array for each variable, with an entry for each state ({error})") from None
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool), int))
    if "state" in frame:
        return frame
    if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        return frame.rename_axis("state")
    if len(frame) != len(listing.names):
        raise InputError(f"should have an entry for each of the {len(listing.names):,} states, not {len(frame):,}")
    return frame.assign(state=listing.names)
