"""Reading a table's rows. Every field is read as text, so that names such as NA and 007 survive, and then converted."""

import csv
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from unicodedata import normalize

import numpy as np
import pandas as pd

from qrl.core.arrays import Bools, Floats, Ints, mask
from qrl.core.errors import InputError
from qrl.core.mdp import refuse_oversize
from qrl.core.spreadsheet import unprotect
from qrl.formats.cells import ERROR_CELLS, Value
from qrl.formats.header import PART, SUCCESSOR, Header
from qrl.formats.listing import READABLE
from qrl.formats.near_misses import near_miss
from qrl.formats.sheets import EXTRA, Sheet, is_empty
from qrl.formats.state_columns import StateColumns
from qrl.formats.text import not_utf8

_FLAGS = ("terminal", "intended", "goal", "redraw", "truncated")
_SIGNED = ("reward", "cost", "step")
_NUMBERS = ("probability", "propensity", "start", *_SIGNED)
_TRUTH = {"": 0, "false": 0, "no": 0, "true": 1, "yes": 1}
_PRINTED_FLOAT = re.compile(r"-?\d+\.\d{6,}(e[-+]\d\d)?")  # as numpy.savetxt writes every number
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,000 or 1.000: one, or a thousand?


class Numbering(dict[str, int]):
    """It numbers cells on first sight. Each spelling is cleaned once, and an empty one is -1."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}

    def __missing__(self, cell: str) -> int:
        name = unprotect(normalize("NFC", cell.strip()))
        if _PRINTED_FLOAT.fullmatch(name) and float(name).is_integer():
            name = str(int(float(name)))
        if (whole := name.removesuffix(".0")).lstrip("-").isdecimal():  # pandas writes 7.0 in a column with a gap
            name = next((known for known in (whole, f"{whole}.0") if known in self.names), name)
        self[cell] = number = self.names.setdefault(name, len(self.names)) if name else -1
        return number

    def of(self, column: pd.Series) -> Ints:
        return np.fromiter(map(self.__getitem__, column.to_numpy()), np.int32, len(column))

    def in_order(self) -> tuple[list[str], Ints]:
        """Returns the names in order of appearance, or of size if all are whole numbers, and each number's place."""
        wholes = {name: name.removesuffix(".0") for name in self.names}
        names = (
            sorted(wholes, key=lambda name: int(wholes[name]))
            if all(map(str.isdecimal, wholes.values()))
            else [*wholes]
        )
        return names, np.argsort([self.names[name] for name in names]).astype(np.int32)


@contextmanager
def parsing(sheet: Sheet) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            yield
    except UnicodeDecodeError:
        raise not_utf8(sheet.name, READABLE) from None
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        problem = str(error).split("C error: ")[-1].strip()
        raise InputError(f"{sheet.name}: the rows do not match the header: {problem}") from None


class Rows:
    """`table` is indexed by line, and holds numbers in place of names. A cost has become a reward."""

    def __init__(
        self, sheet: Sheet, header: Header, idoutcome: str | None = None, unnamed: tuple[str, ...] = ("redraw",)
    ) -> None:
        """`unnamed` are the flags with which a row needs no next_state."""
        self.sheet, self.header, self.unnamed = sheet, header, unnamed
        self.states, self.actions = states, actions = Numbering(), Numbering()
        self._numberings = {"state": states, "next_state": states, "action": actions}
        self._numberings |= {"episode": Numbering(), "stream": Numbering()}
        self.in_costs, self._variables = "cost" in header.columns, header.variables
        self._parts = StateColumns(header.variables)
        self._decimal_marks: set[str] = set()
        self._doubtful: dict[str, InputError] = {}  # by mark: the first number that it may group

        chunks, rows = [], 0
        for text in self._chunks(idoutcome):
            chunks.append(self._convert(text))
            rows += len(chunks[-1])
            refuse_oversize(len(self.states.names), rows)
        if not rows:
            raise InputError(f"{sheet.name} has no rows" + (f" with idoutcome {idoutcome}" if idoutcome else ""))
        for mark, error in self._doubtful.items():
            usual = mark == "." and header.separator != ";" and "," not in self._decimal_marks
            if not usual and self._decimal_marks != {mark}:
                raise error
        self.table = pd.concat(chunks)
        if self._variables:
            self._join_states()

    def variables(self, names: list[str]) -> dict[str, list[Value | None]]:
        """Returns the values of these states, if they are given in several columns."""
        return self._parts.values_of(names)

    def flag(self, *names: str) -> Bools:
        """Returns the rows that have any of these, in so far as the table has them."""
        return self.table[[name for name in names if name in self.table]].any(axis=1).to_numpy(bool)

    def refuse(self, wrong: pd.Series | np.ndarray, problem: str) -> None:
        if wrong.any():
            row = int(np.argmax(wrong))
            keys = self.table.columns.intersection(["state", "action"])
            names = {key: [*self._numberings[key].names, ""][self.table[key].iloc[row]] for key in keys}
            raise self._error(self.table.index[row], names, problem)

    def refuse_misspelt_terminals(self, marked: Bools, named: list[str]) -> None:
        """A state with no rows is terminal, so a misspelt name would silently end episodes."""
        names, after = np.array(list(self.states.names), object), self.table["next_state"].to_numpy()
        acting = mask(self.table["state"].to_numpy(), len(names))
        entered = mask(after[~marked & (after >= 0)], len(names))
        if slip := near_miss(set(names[entered & ~acting]) - set(named), names[acting]):
            problem = f"{slip[0]!r} has no rows; did you mean {slip[1]!r}? If not, mark it in a column named terminal"
            self.refuse(~marked & (after == self.states.names[slip[0]]), problem)

    def refuse_misspelt_starts(self, named: list[str]) -> None:
        """A misspelt state would take an action away from the right one."""
        names, after = np.array(list(self.states.names), object), self.table["next_state"].to_numpy()
        acting = mask(self.table["state"].to_numpy(), len(names))
        if slip := near_miss(set(names[acting & ~mask(after[after >= 0], len(names))]) - set(named), names[acting]):
            problem = f"nothing leads to this state; did you mean {slip[1]!r}? If not, list it under start"
            self.refuse(self.table["state"] == self.states.names[slip[0]], problem)

    def _chunks(self, idoutcome: str | None) -> Iterator[pd.DataFrame]:
        """Returns the rows that hold something, as text, indexed by their line."""
        header = self.header
        if ("idoutcome" in header.columns) != (idoutcome is not None):
            found = "has no such column" if idoutcome else "holds several models; choose one with this key"
            raise InputError(f"idoutcome: {self.sheet.name} {found}")
        for text in self.sheet.chunks(header.line, header.separator, header.columns, self._may_be_floats()):
            self._require(text, is_empty(text[EXTRA]), "the row has more fields than the header (a decimal comma?)")
            for column, problem in header.unknown.items():
                if (text[column].str.strip() != "").any():
                    raise InputError(f"{self.sheet.name}, line {max(header.line, 1)}: {problem}")
            blank = np.arange(len(text))
            for column in (name for name in text if name[0] != "#" and name not in _FLAGS):
                blank = blank[is_empty(text[column].iloc[blank])]
            text = text.drop(text.index[blank]) if len(blank) else text
            yield text if idoutcome is None else text[text["idoutcome"].str.strip() == idoutcome]

    def _may_be_floats(self) -> set[str]:
        return {*_NUMBERS}

    def _may_lack(self, column: str) -> bool:
        return False

    def _part(self, text: pd.DataFrame, column: str, variable: str) -> np.ndarray:
        return self._parts.coded(variable, text[column], self.sheet.name)

    def _join_states(self) -> None:
        """Puts the columns state and next_state in place of their parts."""
        keys = [key for key in ("state", "next_state") if key + PART + self._variables[0] in self.table]
        codes = [np.concatenate([self.table.pop(key + PART + name) for key in keys]) for name in self._variables]
        is_missing = np.reshape([own < 0 for own in codes], (len(codes), len(keys), -1))
        for key, missing in zip(keys, is_missing.swapaxes(0, 1), strict=True):
            for name, own in zip(self._variables, missing, strict=True):
                self.refuse(own & ~missing.all(axis=0), f"the {name} of {key} is empty")
            self.refuse(missing[0] & ~(self.flag(*self.unnamed) & (key == "next_state")), f"{key} is empty")
        for key, own in zip(keys, np.split(self._parts.joined(codes, self.states.names), len(keys)), strict=True):
            self.table[key] = own

    def _convert(self, text: pd.DataFrame) -> pd.DataFrame:
        table = pd.DataFrame(index=text.index)
        for column in text.columns.intersection(_FLAGS):
            codes, spellings = pd.factorize(text[column])
            meanings = [_TRUTH.get(word.strip().lower(), _spelled_number(word, "step")) for word in spellings]
            truth = np.array(meanings)[codes]
            self._require(text, np.isin(truth, (0, 1)), f"{column} should be 0 or 1")
            table[column] = truth > 0
        for column, numbering in self._numberings.items():
            if column in text:
                table[column] = numbering.of(text[column])
                excused = table.filter(self.unnamed).any(axis=1) if column == "next_state" else False
                self._require(text, (table[column] >= 0) | excused | self._may_lack(column), f"{column} is empty")
                errors = [numbering.names[cell] for cell in ERROR_CELLS if cell in numbering.names]
                self._require(text, ~table[column].isin(errors), f"{column} holds a spreadsheet's error")
        for column in text.columns.intersection(_NUMBERS):
            table[column] = self._numbers(text, column)
        for column in (column for column in text if PART in column and not column.startswith(SUCCESSOR)):
            table[column] = self._part(text, column, column.partition(PART)[2])
        if "cost" in table:
            table["reward"] = 0 - table.pop("cost")
        parts = [
            table.assign(next_state=self._successor(column), probability=self._numbers(text, column))
            for column in text
            if column.startswith(SUCCESSOR)
        ]
        return pd.concat(parts).sort_index(kind="stable") if parts else table

    def _successor(self, column: str) -> int:
        """A header's case does not matter, unless it tells two states apart."""
        name = column.removeprefix(SUCCESSOR)
        alike = [known for known in self.states.names if known.casefold() == name.casefold()]
        return self.states[alike[0] if len(alike) == 1 else name]

    def _numbers(self, text: pd.DataFrame, column: str) -> Floats:
        words = text[column].to_numpy()
        if words.dtype == object and (self.header.separator == ";" or self._decimal_marks or "," in "".join(words)):
            self._note_marks(text, column)
        try:
            values = words.astype(float)
        except ValueError:
            values = np.array([_spelled_number(word, column) for word in words])
        what = f"the probability {column}" if column.startswith(SUCCESSOR) else " of ".join(column.split(PART, 1)[::-1])
        self._require(text, np.isfinite(values), f"{what} is not a plain, finite number")
        self._require(text, (values >= 0) | _is_signed(column), f"{what} is negative")
        return values

    def _note_marks(self, text: pd.DataFrame, column: str) -> None:
        codes, unique = pd.factorize(text[column])
        words = pd.Series(unique, dtype=object)
        grouped = words.str.strip().str.fullmatch(_GROUPED).to_numpy(bool) & _is_signed(column)
        for mark in ".,":
            marked = words.str.contains(mark, regex=False).to_numpy(bool)
            if (marked & ~grouped).any():
                self._decimal_marks.add(mark)
            if (marked & grouped).any():
                row = text.iloc[np.argmax((marked & grouped)[codes])]
                problem = f"is {row[column]!r} thousands or decimals? Write it without grouping"
                self._doubtful.setdefault(mark, self._error(row.name, row, problem))

    def _require(self, text: pd.DataFrame, fine: pd.Series | np.ndarray, problem: str) -> None:
        if not fine.all():
            row = text.iloc[np.argmin(fine)]
            raise self._error(row.name, row, problem)

    def _error(self, line: int, row: pd.Series | dict[str, str], problem: str) -> InputError:
        names = "".join(f", {key} {row[key]!r}" for key in ("state", "action") if key in row)
        return InputError(f"{self.sheet.name}, line {line}{names}: {problem}")


def _is_signed(column: str) -> bool:
    """The others are chances or weights."""
    return column in _SIGNED or column.startswith(("state" + PART, "next_state" + PART))


def _spelled_number(word: str, column: str) -> float:
    """Returns a number as spreadsheets and people write it, or NaN."""
    word = word.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        if _is_signed(column):
            return float(word)
        if word.endswith("%"):
            return float(word[:-1]) / 100
        numerator, _, denominator = word.partition("/")
        return float(numerator if column == "probability" else numerator or 0) / float(denominator or 1)
    except (ValueError, ZeroDivisionError):
        return np.nan
