"""The one table of an .xlsx workbook, as the text of a CSV file."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter, range_boundaries

from qrl.core.errors import InputError

MAX_BYTES = 300_000_000  # unpacked: about the million rows that a sheet can hold
MAX_CELLS = 50_000_000  # up to the last filled row and column

# openpyxl's fast reader reports neither of these.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?c\b([^<>]*)>\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<]*</[^<>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?")

Cells = dict[int, list[Any]]  # the filled rows by their number, each up to its last filled cell


def table_text(path: Path, chosen: str | None) -> str:
    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_BYTES:,} bytes")
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = [(sheet, _cells(sheet)) for sheet in book.worksheets if chosen in (None, sheet.title)]
            tables = [(sheet, cells) for sheet, cells in sheets if any(row[1:] for row in cells.values())]
            # A program that writes formulas without working them out stores nothing, or 0 and a request to recalculate.
            is_unworked = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
            for sheet, cells in tables + [(sheet, cells) for sheet, cells in sheets if not cells]:
                source = archive.read(sheet._worksheet_path)
                _refuse_unworked_formulas(source, is_unworked)
                _fill_merged(cells, source)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path.name} is no workbook, or is damaged ({error})") from None
    if len(tables) != 1:  # a lone column holds notes
        raise InputError(f"sheet: choose the one that holds the table; {path.name} has {book.sheetnames}")

    cells, text = tables[0][1], io.StringIO()
    width = max(map(len, cells.values()))
    rows = (cells.get(number, []) for number in range(1, max(cells) + 1))
    csv.writer(text).writerows([*map(_plain, row), *[None] * (width - len(row))] for row in rows)
    return text.getvalue()


def _cells(sheet: Any) -> Cells:
    sheet.reset_dimensions()  # which may count cells that are only formatted
    cells, width, passed = Cells(), 0, 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row, passed = list(values), passed + len(values)
        while row and (row[-1] is None or str(row[-1]).isspace()):
            row.pop()
        if row:
            cells[number], width = row, max(width, len(row))
        if passed > MAX_CELLS or (row and number * width > MAX_CELLS):
            corner = f"{get_column_letter(max(width, len(values)))}{number}"
            raise InputError(f"its cells reach {corner}, beyond the limit of {MAX_CELLS:,}; delete any stray ones")
    return cells


def _refuse_unworked_formulas(source: bytes, is_unworked: bool) -> None:
    for attributes, value in (match.groups() for match in _FORMULA.finditer(source)):
        is_empty_text = b't="str"' in attributes and not is_unworked
        if (not value and not is_empty_text) or (value == b"0" and is_unworked):
            cell = re.search(rb'r="(\w+)"', attributes)
            raise InputError(
                f"the formula in {cell[1].decode() if cell else 'a cell'} has no stored value. Open the workbook in a "
                "spreadsheet program and save it again"
            )


def _fill_merged(cells: Cells, source: bytes) -> None:
    """A merged cell holds for each filled row that it spans. Across columns only a number does, as text is a title."""
    last = max(cells, default=0)
    for area in _MERGED.findall(source):
        left, top, right, bottom = range_boundaries(area.decode())
        for value in cells.get(top, [])[left - 1 : left]:
            right = right if isinstance(value, int | float) else left
            for row in filter(None, map(cells.get, range(top, min(bottom, last) + 1))):
                row += [None] * (right - len(row))
                row[left - 1 : right] = [value] * (right - left + 1)


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
