"""Finding a CSV table's header, and what each of its columns means."""

import csv
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from qrl.errors import InputError
from qrl.formats.listing import READABLE
from qrl.mdp import DEFAULT_DISCOUNT
from qrl.settings import suggestion

REQUIRED = ("state", "action", "next_state", "probability", "reward")
FLAGS = ("terminal", "intended", "goal", "redraw")
_COLUMNS = (*REQUIRED, *FLAGS, "start", "idoutcome")
_SPELLINGS = {
    **{name.replace("_", ""): name for name in _COLUMNS},
    **{"idstatefrom": "state", "idaction": "action", "idstateto": "next_state"},  # craam's
    **dict.fromkeys(["done", "isdone", "end", "ends", "absorbing", "terminated", "isterminal"], "terminal"),
}
_FOR_PEOPLE = re.compile(r"(note|comment|remark|description)s?|id|index|row|#|unnamed:0")
_DISCOUNT = re.compile(r"(?:discount(?: factor)?|gamma|\N{GREEK SMALL LETTER GAMMA})\W+(\d*[.,]?\d+)(?![\d%/])", re.I)
_MOST_TITLE_LINES = 30


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    columns: list[str]  # our name for each, or its position
    unknown: dict[str, str]  # the columns that must be empty, each with the message if it is not
    discount: float


def find_header(path: Path, ignore: list[str]) -> Header:
    with path.open(encoding="utf-8-sig") as file:
        lines = list(islice(file, _MOST_TITLE_LINES)) or [""]
    splits = [(number, mark, _cells(line, mark)) for number, line in enumerate(lines, 1) for mark in ",;\t|"]
    number, separator, cells = max(splits, key=lambda split: sum(_meaning(cell) in REQUIRED for cell in split[2]))
    spelled, ignored = [*map(_plain, cells)], {*map(_plain, ignore)}
    names = [None if word in ignored else _SPELLINGS.get(word) for word in spelled]
    if missing := [name for name in REQUIRED if name not in names]:
        needs = READABLE if len(missing) == len(REQUIRED) else f"it needs {', '.join(REQUIRED)}"
        raise InputError(f"{path.name}: the header lacks {', '.join(missing)}; {needs}")
    if absent := [name for name in ignore if _plain(name) not in spelled]:
        raise InputError(f"ignore: {path.name} has no column {absent[0]!r}")

    unknown = {}
    for position, (cell, word, name) in enumerate(zip(cells, spelled, names, strict=True)):
        if name and names.count(name) > 1:
            twins = " and ".join(repr(other) for other, same in zip(cells, names, strict=True) if same == name)
            raise InputError(f"{path.name}, line {number}: the column {name} appears twice, as {twins}")
        if not (name or word in ignored or _FOR_PEOPLE.fullmatch(word) or (position, word) == (0, "")):
            hint = suggestion(word, sorted(set(_COLUMNS) - set(names))) or "."
            advice = "If it is no part of the task, list it under ignore" if word else "Name it, or delete it"
            unknown[f"#{position}"] = f"unknown column {cell!r}{hint} {advice}"

    titles = lines[: number - 1]
    for line, title in enumerate(titles, 1):
        row = dict(zip(names, _cells(title, separator), strict=False))
        if all(row.get(name) for name in REQUIRED) and re.match(r"\.?\d", row["probability"]):
            raise InputError(f"{path.name}, line {line}: this row stands above the header; move it below")
    stated = _DISCOUNT.search(" ".join(titles))
    discount = float(stated[1].replace(",", ".")) if stated else DEFAULT_DISCOUNT
    if discount > 1:
        raise InputError(f"{path.name}: the discount above the header should be from 0 to 1, not {discount:g}")
    return Header(number, separator, [name or f"#{at}" for at, name in enumerate(names)], unknown, discount)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _plain(cell: str) -> str:
    return re.sub(r"[\s_-]", "", cell.lower())


def _meaning(cell: str) -> str | None:
    return _SPELLINGS.get(_plain(cell))
