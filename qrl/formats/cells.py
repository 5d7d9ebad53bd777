"""Cells that hold a variable's value, and the names of states that are given in several."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from qrl.core.errors import InputError
from qrl.core.spreadsheet import unprotect

Value = int | float | str

ERROR_CELLS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)([.,]\d+)?|\.\d+)([eE][-+]?\d{1,2})?")  # 007 stays text
_NUMBER_LIKE = re.compile(r"[-+]?(\d+([\s.,'\uff0e]\d+)+|nan|inf(inity)?|n/?a|null)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def value_of(cell: str) -> Value | None:
    """Returns None if the cell is empty."""
    text = unprotect(normalize("NFC", cell.strip()))
    if text in ERROR_CELLS:
        raise InputError(f"{text} is a spreadsheet's error")
    if not _NUMBER.fullmatch(digits := text.replace("\N{MINUS SIGN}", "-")):
        return text or None
    if _GROUPED.fullmatch(digits):
        raise InputError(f"is {text!r} thousands or decimals? Write it without grouping")
    if digits.lstrip("+-").isdecimal():
        return int(digits)
    number = float(digits.replace(",", "."))
    return int(number) if number.is_integer() else number


def name_of(values: Iterable[Value | None]) -> str:
    """Writes them as in (3,low). Text that could be taken for several values is quoted."""
    parts = [repr(value) if re.search("[,'\"]", str(value)) else str(value) for value in values]
    return f"({','.join(parts)})" if parts[1:] else parts[0]


def require_plain_numbers(variable: str, values: Iterable[Value | None]) -> None:
    """Among numbers, one that is written another way would turn the whole variable into text."""
    distinct = {*values}
    odd = sorted(value for value in distinct if isinstance(value, str) and _NUMBER_LIKE.fullmatch(value))
    if odd and any(isinstance(value, int | float) for value in distinct):
        raise InputError(f"{variable}: {odd[0]!r} stands among numbers; write it as a plain, finite number")
