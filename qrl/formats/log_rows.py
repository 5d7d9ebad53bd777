"""A log's rows, which may hold real numbers as their state, and may only show where an episode ended."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from qrl.core.errors import InputError
from qrl.core.settings import suggestion
from qrl.core.words import listed
from qrl.formats.bins import cut
from qrl.formats.cells import value_of
from qrl.formats.header import PART, Header, is_number
from qrl.formats.listing import Bins
from qrl.formats.rows import Rows
from qrl.formats.sheets import Sheet, is_empty

_FEWEST_TO_JUDGE = 100  # rows
_NEARLY_ALL, _MOST_FRACTIONS = 0.9, 0.5  # of the rows, that may bring a new value


class LogRows(Rows):
    """Without next_state, a row with no action shows an episode's last state. Its action is -1."""

    def __init__(self, sheet: Sheet, header: Header, bins: Bins | None) -> None:
        header = header if bins is None else header.with_state_as_variable()
        self.implies_next = not any(column.startswith("next_state") for column in header.columns)
        self.edges: dict[str, list[float]] = {}
        self._given, self._is_first_chunk = bins, True
        self._bins = dict(bins) if isinstance(bins, Mapping) else dict.fromkeys(header.variables if bins else [], bins)
        if unknown := [name for name in self._bins if name not in header.variables]:
            hint = suggestion(unknown[0], header.variables) or f"; those are {listed(header.variables)}"
            raise InputError(f"bins: {unknown[0]!r} is no column of the state{hint}")
        super().__init__(sheet, header, unnamed=("terminal", "truncated"))
        if twins := self._parts.twins():
            raise InputError(
                "{}: {} is both {!r} and {!r}; spell them alike, or further apart".format(sheet.name, *twins)
            )
        rows, states = len(self.table), self.table["state"].nunique()
        if rows >= _FEWEST_TO_JUDGE and states > _NEARLY_ALL * rows:
            remedy = "Use fewer columns, or fewer bins" if bins else "Cut its numbers, as in bins: 3"
            raise InputError(f"{sheet.name}: {_too_new('the state', states, rows)} {remedy}")

    def _may_be_floats(self) -> set[str]:
        return super()._may_be_floats() | {key + PART + name for key in ("state", "next_state") for name in self._bins}

    def _may_lack(self, column: str) -> bool:
        return self.implies_next and column == "action"

    def _convert(self, text: pd.DataFrame) -> pd.DataFrame:
        if self._is_first_chunk and len(text):
            self._is_first_chunk = False
            if isinstance(self._given, int):
                self._bins = {
                    name: own for name, own in self._bins.items() if _holds_numbers(text[f"state{PART}{name}"])
                }
                if not self._bins:
                    raise InputError("bins: has no effect, as no column of the state holds numbers; remove it")
            self._refuse_new_values(text)
        if self.implies_next and (is_last := is_empty(text["action"])).any():
            for column in text.columns.intersection(["reward", "cost", "propensity"]):
                text.loc[is_last & is_empty(text[column]), column] = "0" if text[column].dtype == object else 0.0
        table = super()._convert(text)
        self._require(text, (table["action"] >= 0) | (table["reward"] == 0), "action is empty")
        if "propensity" in table:
            is_chance = table["propensity"].between(0, 1 + 1e-6, inclusive="right") | (table["action"] < 0)
            self._require(
                text, is_chance, "propensity should be the chance of the logged action, above 0 and at most 1"
            )
        return table

    def _part(self, text: pd.DataFrame, column: str, variable: str) -> np.ndarray:
        """A variable that is to be cut keeps its numbers, until all are known."""
        if variable not in self._bins:
            return super()._part(text, column, variable)
        numbers, filled = np.full(len(text), np.nan), ~is_empty(text[column])
        numbers[filled] = self._numbers(text if filled.all() else text[filled], column)
        return numbers

    def _join_states(self) -> None:
        for name, wanted in self._bins.items():
            columns = [key + PART + name for key in ("state", "next_state") if key + PART + name in self.table]
            numbers = [self.table[column].to_numpy() for column in columns]
            assert wanted is not None
            codes, names, means, edges = cut(np.concatenate(numbers), numbers[0], wanted)
            for column, own in zip(columns, np.split(codes, len(columns)), strict=True):
                self.table[column] = own
            self._parts.declare(name, names, means)
            self.edges |= {name: edges} if edges else {}
        super()._join_states()

    def _refuse_new_values(self, text: pd.DataFrame) -> None:
        """A model of such states repeats each logged step, luck and all."""
        titles = {f"state{PART}{name}": name for name in self._variables if name not in self._bins}
        titles |= {} if self._variables else {"state": self.header.state_title}
        found = {title: count for column, title in titles.items() if (count := _count_if_too_new(text[column]))}
        if found:
            title, bins = next(iter(found)), ", ".join(f"{name}: {10 if len(found) < 3 else 4}" for name in found)
            is_numeric = _holds_numbers(text[next(column for column in titles if titles[column] == title)])
            remedy = f"Cut it, as in bins: {{{bins}}}" if is_numeric else "Give the columns that describe the situation"
            raise InputError(
                f"{self.sheet.name}: {_too_new(f'the column {title!r}', found[title], len(text))} {remedy}"
            )
        if count := _count_if_too_new(text["action"]):
            raise InputError(f"{self.sheet.name}: {_too_new('the action', count, len(text))} Round it to a few levels")


def _holds_numbers(cells: pd.Series) -> bool:
    """Most of its values decide, so that a slip among numbers is refused as one."""
    if cells.dtype.kind == "f":
        return True
    words = [word for word in cells[:1000].unique() if word]
    return 2 * sum(map(is_number, words)) > len(words)


def _count_if_too_new(cells: pd.Series) -> int:
    distinct = cells.unique()
    has_fractions = any(
        isinstance(value_of(word.replace(",", ".")), float) for word in distinct[:20] if is_number(word)
    )
    limit = (_MOST_FRACTIONS if has_fractions else _NEARLY_ALL) * len(cells)
    return len(distinct) if len(cells) >= _FEWEST_TO_JUDGE and len(distinct) > limit else 0


def _too_new(what: str, values: int, rows: int) -> str:
    return f"{what} has {values:,} values in {rows:,} rows, so hardly any recurs, and nothing can be learned of them."
