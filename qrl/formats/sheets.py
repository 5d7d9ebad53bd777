"""Tables of rows, wherever they come from. A workbook or a data frame becomes CSV, so that one reader serves all."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import pandas as pd


@dataclass(frozen=True)
class Sheet:
    name: str  # for messages
    open: Callable[[], TextIO]

    @classmethod
    def of_csv(cls, path: Path) -> "Sheet":
        return cls(path.name, lambda: path.open(encoding="utf-8-sig"))

    @classmethod
    def of_workbook(cls, path: Path, chosen: str | None) -> "Sheet":
        from qrl.formats.workbook import table_text

        return cls._of_text(path.name, table_text(path, chosen))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, header: bool) -> "Sheet":
        """An index with a name is a column. Whole numbers stay whole beside a missing value."""
        frame = frame.reset_index(drop=not any(frame.index.names))
        return cls._of_text("data", frame.convert_dtypes().to_csv(index=False, header=header))

    @classmethod
    def _of_text(cls, name: str, text: str) -> "Sheet":
        content = text.encode()
        return cls(name, lambda: io.TextIOWrapper(io.BytesIO(content), "utf-8"))
