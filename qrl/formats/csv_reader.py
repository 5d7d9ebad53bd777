"""Reading the CSV form of a task, one outcome a row."""

import csv
import warnings
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from qrl.arrays import Floats, Ints, mask
from qrl.errors import InputError
from qrl.formats.csv_header import FLAGS, REQUIRED, find_header
from qrl.formats.listing import READABLE, Listing, ReadOptions
from qrl.formats.near_misses import near_miss
from qrl.formats.text import not_utf8
from qrl.graph import REDRAW
from qrl.mdp import SUM_TOLERANCE, Outcomes, refuse_oversize
from qrl.spreadsheet import unprotect

_NUMBERS = ("probability", "reward", "start")
_TRUTH = {"": 0, "0": 0, "0.0": 0, "false": 0, "no": 0, "1": 1, "1.0": 1, "true": 1, "yes": 1}
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,000 or 1.000: one, or a thousand?
_CHUNK = 500_000  # rows held as text at a time


def read_csv(path: Path, options: ReadOptions) -> Listing:
    try:
        return _Reader(path, options.ignore).read(options.idoutcome, options.named)
    except UnicodeDecodeError:
        raise not_utf8(path, READABLE) from None
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        problem = str(error).split("C error: ")[-1].strip()
        raise InputError(f"{path.name}: the rows do not match the header: {problem}") from None


class _Reader:
    """Reads every field as text, so that names such as NA and 007 survive, and converts it itself."""

    def __init__(self, path: Path, ignore: list[str]) -> None:
        self.path, self.header = path, find_header(path, ignore)
        state_numbers, action_numbers = _Numbering(), _Numbering()
        self.numberings = {"state": state_numbers, "next_state": state_numbers, "action": action_numbers}
        self.states, self.actions = state_numbers.names, action_numbers.names
        self.decimal_marks: set[str] = set()
        self.doubtful: dict[str, InputError] = {}  # by mark: the first number that it may group

    def read(self, idoutcome: str | None, named: list[str]) -> Listing:
        chunks, rows = [], 0
        for text in self._chunks(idoutcome):
            chunks.append(self._convert(text))
            rows += len(text)
            refuse_oversize(len(self.states), rows)
        if not rows:
            raise InputError(f"{self.path.name} has no rows" + (f" with idoutcome {idoutcome}" if idoutcome else ""))
        for mark, error in self.doubtful.items():
            usual = mark == "." and self.header.separator != ";" and "," not in self.decimal_marks
            if not usual and self.decimal_marks != {mark}:
                raise error
        table = pd.concat(chunks)
        del chunks
        self._check_sums(table)
        self._check_marks(table)
        self._check_spelling(table, named)
        return self._listing(table)

    def _chunks(self, idoutcome: str | None) -> Iterator[pd.DataFrame]:
        """The rows that hold something, as text, indexed by their line."""
        if ("idoutcome" in self.header.columns) != (idoutcome is not None):
            found = "has no such column" if idoutcome else "holds several models; choose one with this key"
            raise InputError(f"idoutcome: {self.path.name} {found}")
        with self.path.open(encoding="utf-8-sig") as file, warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            for text in pd.read_csv(
                file,
                sep=self.header.separator,
                names=[*self.header.columns, "#extra"],
                skiprows=self.header.line,
                index_col=False,
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                chunksize=_CHUNK,
            ):
                text.index += self.header.line + 1
                self._require(text, text["#extra"] == "", "the row has more fields than the header (a decimal comma?)")
                for column, problem in self.header.unknown.items():
                    if (text[column].str.strip() != "").any():
                        raise InputError(f"{self.path.name}, line {self.header.line}: {problem}")
                unnamed = text[text["state"] == ""]
                text = text.drop(unnamed.index[(unnamed[list(REQUIRED)] == "").all(axis=1)])
                yield text if idoutcome is None else text[text["idoutcome"].str.strip() == idoutcome]

    def _convert(self, text: pd.DataFrame) -> pd.DataFrame:
        table = pd.DataFrame(index=text.index)
        for column in FLAGS:
            if column in text:
                codes, spellings = pd.factorize(text[column])
                truth = np.array([_TRUTH.get(word.strip().lower(), -1) for word in spellings], int)[codes]
                self._require(text, truth >= 0, f"{column} should be 0 or 1")
                table[column] = truth > 0
        for column, numbering in self.numberings.items():
            table[column] = numbering.of(text[column])
            excused = table.get("redraw", False) if column == "next_state" else False
            self._require(text, (table[column] >= 0) | excused, f"{column} is empty")
        for column in _NUMBERS:
            if column in text:
                table[column] = self._numbers(text, column)
                self._require(text, (table[column] >= 0) | (column == "reward"), f"{column} is negative")
        return table

    def _numbers(self, text: pd.DataFrame, column: str) -> Floats:
        words = text[column].to_numpy()
        if self.header.separator == ";" or self.decimal_marks or "," in "".join(words):
            self._note_marks(text, column)
        try:
            values = words.astype(float)
        except ValueError:
            values = np.array([_spelled_number(word, column) for word in words])
        self._require(text, np.isfinite(values), f"{column} is not a plain, finite number")
        return values

    def _note_marks(self, text: pd.DataFrame, column: str) -> None:
        codes, unique = pd.factorize(text[column])
        words = pd.Series(unique, dtype=object)
        grouped = words.str.strip().str.fullmatch(_GROUPED).to_numpy(bool) & (column == "reward")
        for mark in ".,":
            marked = words.str.contains(mark, regex=False).to_numpy(bool)
            if (marked & ~grouped).any():
                self.decimal_marks.add(mark)
            if (marked & grouped).any():
                line = text.index[np.argmax((marked & grouped)[codes])]
                problem = f"is {text.at[line, column]!r} thousands or decimals? Write it without grouping"
                self.doubtful.setdefault(
                    mark, self._error(line, text.at[line, "state"], text.at[line, "action"], problem)
                )

    def _check_sums(self, table: pd.DataFrame) -> None:
        pair = table["state"].astype(np.int64) * len(self.actions) + table["action"]
        total = table["probability"].groupby(pair).transform("sum")
        wrong = (total - 1).abs() > SUM_TOLERANCE
        if wrong.any():
            line = wrong.idxmax()
            raise self._row_error(table, line, f"the probabilities sum to {total[line]:.6g}, not 1")

    def _check_spelling(self, table: pd.DataFrame, named: list[str]) -> None:
        """A state with no rows is terminal, so a misspelt name would silently end episodes, or take an action away."""
        names, after = np.array(list(self.states), object), table["next_state"].to_numpy()
        unmarked = ~table[[flag for flag in ("terminal", "goal", "redraw") if flag in table]].any(axis=1).to_numpy(bool)
        acting = mask(table["state"].to_numpy(), len(names))
        suspects = set(names[mask(after[unmarked], len(names)) & ~acting]) - set(named)
        if slip := near_miss(suspects, names[acting]):
            line = table.index[np.argmax(unmarked & (after == self.states[slip[0]]))]
            problem = f"{slip[0]!r} has no rows; did you mean {slip[1]!r}? If not, mark it in a column named terminal"
            raise self._row_error(table, line, problem)
        orphans = set(names[acting & ~mask(after[after >= 0], len(names))]) - set(named)
        if "start" not in table and (slip := near_miss(orphans, names[acting])):
            problem = f"nothing leads to this state; did you mean {slip[1]!r}? If not, list it under start"
            self._refuse(table, table["state"] == self.states[slip[0]], problem)

    def _check_marks(self, table: pd.DataFrame) -> None:
        if "start" in table:
            greatest = table["start"].groupby(table["state"]).transform("max")
            self._refuse(table, (table["start"] > 0) & (table["start"] != greatest), "its state has two start weights")
        if "redraw" in table:
            ending = table.get("terminal", False) | table.get("goal", False)
            self._refuse(table, table["redraw"] & ending, "an outcome cannot both redraw and end the episode")
            self._refuse(table, table["redraw"] & (table["next_state"] >= 0), "a redraw cannot name its next_state")

    def _refuse(self, table: pd.DataFrame, wrong: pd.Series, problem: str) -> None:
        if wrong.any():
            raise self._row_error(table, wrong.idxmax(), problem)

    def _row_error(self, table: pd.DataFrame, line: int, problem: str) -> InputError:
        state, action = list(self.states)[table.at[line, "state"]], list(self.actions)[table.at[line, "action"]]
        return self._error(line, state, action, problem)

    def _listing(self, table: pd.DataFrame) -> Listing:
        names, state_rank = _in_order(self.states)
        action_names, action_rank = _in_order(self.actions)
        columns = {name: table[name].to_numpy() for name in table}
        state = state_rank[columns["state"]]
        successor = np.where(columns.get("redraw", False), REDRAW, state_rank[columns["next_state"]])
        numbers = columns["probability"], columns["reward"], columns.get("terminal"), columns.get("intended")
        rows = Outcomes(state, action_rank[columns["action"]], successor, *numbers)
        start = goal = None
        if "start" in columns:
            start = np.zeros(len(names))
            np.maximum.at(start, state, columns["start"])
        if "goal" in columns:
            goal = mask(successor[columns["goal"]], len(names))
            rows = rows._replace(ends=columns["goal"] | columns.get("terminal", False), wins=columns["goal"])
        return Listing(rows, names, action_names, start, goal, discount=self.header.discount)

    def _require(self, text: pd.DataFrame, fine: pd.Series | np.ndarray, problem: str) -> None:
        if not fine.all():
            line = text.index[np.argmin(fine)]
            raise self._error(line, text.at[line, "state"], text.at[line, "action"], problem)

    def _error(self, line: int, state: str, action: str, problem: str) -> InputError:
        return InputError(f"{self.path.name}, line {line}, state {state!r}, action {action!r}: {problem}")


class _Numbering(dict[str, int]):
    """From cells to numbers, given on first sight. Each spelling is cleaned once, and an empty one is -1."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}

    def __missing__(self, cell: str) -> int:
        name = unprotect(normalize("NFC", cell.strip()))
        self[cell] = number = self.names.setdefault(name, len(self.names)) if name else -1
        return number

    def of(self, column: pd.Series) -> Ints:
        return np.fromiter(map(self.__getitem__, column.to_numpy()), np.int32, len(column))


def _in_order(numbers: dict[str, int]) -> tuple[list[str], Ints]:
    """Names in order of appearance, or of size if all are whole numbers, and each number's place."""
    names = sorted(numbers, key=int) if all(name.isdecimal() for name in numbers) else list(numbers)
    return names, np.argsort([numbers[name] for name in names]).astype(np.int32)


def _spelled_number(word: str, column: str) -> float:
    """A number as spreadsheets and people write it, or NaN."""
    word = word.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        if column == "reward":
            return float(word)
        if word.endswith("%"):
            return float(word[:-1]) / 100
        numerator, _, denominator = word.partition("/")
        return float(numerator or 0 if column == "start" else numerator) / float(denominator or 1)
    except (ValueError, ZeroDivisionError):
        return np.nan
