"""Tables of rows, wherever they come from. All are read as the cells of a CSV file, so that one reader serves them."""

import io
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

EXTRA = "#extra"  # the column of cells beyond the header
_CHUNK = 500_000  # rows held as text at a time
_MANY_NUMBERS = 10_000  # distinct ones in a chunk, which take too long to write out and read again


@dataclass(frozen=True)
class Sheet:
    name: str  # for messages
    open: Callable[[int | None], TextIO]  # given how many lines are needed, or None for all

    @classmethod
    def of_csv(cls, path: Path) -> "Sheet":
        return cls(path.name, lambda _: path.open(encoding="utf-8-sig"))

    @classmethod
    def of_workbook(cls, path: Path, chosen: str | None) -> "Sheet":
        from qrl.formats.workbook import table_text

        content = table_text(path, chosen).encode()
        return cls(path.name, lambda _: io.TextIOWrapper(io.BytesIO(content), "utf-8"))

    def chunks(self, line: int, separator: str, columns: list[str], numbers: Container[str]) -> Iterator[pd.DataFrame]:
        """Yields the cells below a line as text, indexed by their line. The columns of `numbers` may hold floats."""
        with self.open(None) as file:
            for text in pd.read_csv(
                file,
                sep=separator,
                names=[*columns, EXTRA],
                skiprows=line,
                index_col=False,
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                chunksize=_CHUNK,
            ):
                yield text.set_axis(text.index + line + 1)


@dataclass(frozen=True)
class FrameSheet(Sheet):
    frame: pd.DataFrame
    header_lines: int
    first_line: int  # by which messages know the first row

    @classmethod
    def of(cls, frame: pd.DataFrame, header: bool, name: str = "data", first_line: int | None = None) -> "FrameSheet":
        """An index with a name is a column. Whole numbers stay whole beside a missing value."""
        frame = frame.reset_index(drop=not any(frame.index.names))

        def as_csv(lines: int | None) -> TextIO:
            return io.StringIO(frame.iloc[:lines].convert_dtypes().to_csv(index=False, header=header), None)

        return cls(name, as_csv, frame, int(header), first_line or 1 + header)

    def chunks(self, line: int, separator: str, columns: list[str], numbers: Container[str]) -> Iterator[pd.DataFrame]:
        """Unless the table lies within the frame's cells, its columns are taken as they are."""
        if (line, separator, len(columns)) != (self.header_lines, ",", self.frame.shape[1]):
            yield from super().chunks(line, separator, columns, numbers)
            return
        for first in range(0, len(self.frame), _CHUNK):
            rows = self.frame.iloc[first : first + _CHUNK]
            cells = {name: _cells(rows.iloc[:, place], name in numbers) for place, name in enumerate(columns)}
            index = rows.index + self.first_line
            yield pd.DataFrame({name: pd.Series(own, index, own.dtype) for name, own in cells.items()}).assign(
                **{EXTRA: ""}
            )


def _cells(column: pd.Series, may_be_numbers: bool) -> np.ndarray:
    if column.dtype == object:
        column = column.convert_dtypes().map(str, na_action="ignore")
    codes, distinct = pd.factorize(column)
    if may_be_numbers and column.dtype.kind == "f" and len(distinct) > _MANY_NUMBERS:
        return column.to_numpy(float, na_value=np.nan)
    return np.append(pd.Series(distinct).convert_dtypes().astype(str).to_numpy(object), "")[codes]


def is_empty(cells: pd.Series) -> np.ndarray:
    return np.asarray(cells.isna() if cells.dtype.kind == "f" else cells.to_numpy() == "")
