"""Writing a table as CSV in which names stay text."""

from functools import cache
from pathlib import Path

import pandas as pd

from qrl.core.spreadsheet import protect


def write_table(table: pd.DataFrame, path: Path) -> None:
    text = {name: _protected(table[name]) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    table.assign(**text).to_csv(path, index=False)


def _protected(column: pd.Series) -> pd.Series:
    once = cache(protect)  # names repeat
    return column.map(lambda cell: once(cell) if isinstance(cell, str) else cell)
