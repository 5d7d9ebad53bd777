"""Tables of rows, wherever they come from. A workbook or a data frame becomes CSV, so that one reader serves all."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import pandas as pd

from qrl.errors import InputError

MAX_WORKBOOK_BYTES = 300_000_000  # unpacked: about the million rows that a sheet can hold


@dataclass(frozen=True)
class Sheet:
    name: str  # for messages
    open: Callable[[], TextIO]

    @classmethod
    def of_csv(cls, path: Path) -> "Sheet":
        return cls(path.name, lambda: path.open(encoding="utf-8-sig"))

    @classmethod
    def of_workbook(cls, path: Path, chosen: str | None) -> "Sheet":
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise InputError(f"{path.name} unpacks to more than the limit of {MAX_WORKBOOK_BYTES:,} bytes")
            with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as book:
                names = [name for name in book.sheet_names if chosen in (None, name)]
                sheets = {name: book.parse(name, header=None, dtype=object, na_filter=False) for name in names}
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError) as error:
            raise InputError(f"{path.name} is no workbook, or is damaged ({error})") from None
        filled = [cells for cells in sheets.values() if cells.shape[1] > 1]  # a lone column holds notes
        if len(filled) != 1:
            raise InputError(f"sheet: choose the one that holds the table; {path.name} has {book.sheet_names}")
        return cls._of_text(path.name, filled[0].to_csv(index=False, header=False, na_rep="#ERROR"))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, header: bool) -> "Sheet":
        """An index with a name is a column. Whole numbers stay whole beside a missing value."""
        frame = frame.reset_index(drop=not any(frame.index.names))
        return cls._of_text("data", frame.convert_dtypes().to_csv(index=False, header=header))

    @classmethod
    def _of_text(cls, name: str, text: str) -> "Sheet":
        content = text.encode()
        return cls(name, lambda: io.TextIOWrapper(io.BytesIO(content), "utf-8"))
