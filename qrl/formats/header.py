"""Finding a table's header, and what each of its columns means."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from qrl.core.errors import InputError
from qrl.core.mdp import DEFAULT_DISCOUNT
from qrl.core.settings import suggestion
from qrl.formats.listing import READABLE, Columns, Mapped
from qrl.formats.sheets import Sheet

SUCCESSOR = "to "  # begins our name for a column that holds one successor's probability
PART = ": "  # parts `state` or `next_state` from a variable, in our name for a column that holds one

_SPELLINGS = {
    "state": "s from fromstate currentstate obs observation observations states idstatefrom",
    "action": "a actions idaction",
    "next_state": "sp s' s2 to tostate next nextobs nextobservation nextobservations nextstates successor idstateto",
    "probability": "p prob",
    "reward": "r rew rewards",
    "terminal": "done isdone end ends absorbing terminated isterminal terminals dones terminations",
    "truncated": "timeout timeouts truncations",
    "episode": "episodeid trajectory",
    "step": "t timestep",
}
_HINTS = {  # in names that are no known spelling; the first that fits counts
    "stream": "^env(ironment)?(id|ind?e?x|number)?$|worker",
    "propensity": "propens|pscore|(action|behaviou?r|logging)prob",
    "probability": "prob|chance|likel",
    "reward": "reward|payoff|profit",
    "action": "action|decision|choice",
    "next_state": "next|success(or|ive)|dest|(new|after)(state|obs)",
    "state": "state|obs|origin|source",
}
_ONE_SUCCESSOR = re.compile(r"p(?:rob)?[_ ](.+)", re.I)
_STATE_ITEM = re.compile(r"(?:states?|obs|observations?)(?:[_ \[]?(\d+)\]?|\.[^\W\d].*)", re.I)
_FOR_PEOPLE = re.compile(r"(note|comment|remark|description)s?|id|index|row|#|unnamed:0")
_DISCOUNT = re.compile(r"(?:discount(?: factor)?|gamma|\N{GREEK SMALL LETTER GAMMA})\W+(\d*[.,]?\d+)(?![\d%/])", re.I)
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,eE+/% -]*")
_MOST_TITLE_LINES = 30
_MOST_SHOWN = 12  # columns in a message


@dataclass(frozen=True)
class Vocabulary:
    """The columns of one kind of table. `cost` may stand for `reward`."""

    required: tuple[str, ...]
    optional: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return *self.required, *self.optional, "cost"

    @property
    def may_imply_next(self) -> bool:
        return "next_state" in self.optional

    def lacking(self, names: list[str | None]) -> list[str]:
        found = {"reward" if name == "cost" else name for name in names}
        found |= {name.partition(PART)[0] for name in filter(None, names)}
        if any(name.startswith(SUCCESSOR) for name in filter(None, names)):
            found |= {"next_state", "probability"}
        return [name for name in self.required if name not in found]


@dataclass(frozen=True)
class Header:
    line: int  # before the first row
    separator: str
    columns: list[str]  # our name for each, or its position
    unknown: dict[str, str]  # the columns that must be empty, each with the message if it is not
    discount: float
    variables: Sequence[str] = ()  # if the state is given in several columns
    state_title: str = "state"  # the file's own, if it is given in one

    def with_state_as_variable(self) -> "Header":
        if self.variables:
            return self
        columns = [name + PART + self.state_title if name in ("state", "next_state") else name for name in self.columns]
        return replace(self, columns=columns, variables=[self.state_title])


def find_header(sheet: Sheet, vocabulary: Vocabulary, given: Columns, ignore: list[str]) -> Header:
    splits = _splits(lines := _first_lines(sheet))
    if isinstance(given, list):
        return _listed(sheet, vocabulary, given, ignore, splits, lines)
    if vocabulary.may_imply_next and "state" not in given:
        given = given | _state_in_items(splits, ignore)
    given = _with_next_columns(given, {_plain(cell) for split in splits for cell in split[2]}, vocabulary)
    spellings, ignored = _spellings(vocabulary, given), {*map(_plain, ignore)}

    def meanings(cells: list[str]) -> list[str | None]:
        names = [None if _plain(cell) in ignored else spellings.get(_plain(cell)) for cell in cells]
        is_settled = {"next_state", "probability"} & set(names) or "successors" in given
        if is_settled or "probability" not in vocabulary.required:
            return names
        wide = [None if _plain(cell) in ignored else _ONE_SUCCESSOR.fullmatch(cell.strip()) for cell in cells]
        return [name or (match and SUCCESSOR + match[1]) for name, match in zip(names, wide, strict=True)]

    def fit(split: tuple[int, str, list[str]]) -> tuple[int, int]:
        return -len(vocabulary.lacking(meanings(split[2]))), sum(map(bool, split[2]))

    number, separator, cells = max(splits, key=fit)
    names, spelled = meanings(cells), [*map(_plain, cells)]
    for key, wanted in (("columns", _theirs(given)), ("ignore", ignore)):
        if absent := [name for name in wanted if _plain(name) not in spelled]:
            raise InputError(f"{key}: {sheet.name} has no column {absent[0]!r}; it has {_shown(cells)}")
    if vocabulary.lacking(names):
        raise InputError(f"{sheet.name}: {_what_to_write(vocabulary, cells, names, given)}")

    unknown, same = {}, ["reward" if name == "cost" else name for name in names]
    # Where the next row gives the next state, a column id may well say whose rows belong together.
    needs_id = vocabulary.may_imply_next and not {"next_state", "episode"} & {*names, *given}
    for position, (cell, word, name) in enumerate(zip(cells, spelled, same, strict=True)):
        if name and same.count(name) > 1:
            twins = " and ".join(repr(other) for other, its in zip(cells, same, strict=True) if its == name)
            raise InputError(f"{sheet.name}, line {number}: the column {name} appears twice, as {twins}")
        is_for_people = _FOR_PEOPLE.fullmatch(word) and not (needs_id and word == "id")
        if not (name or word in ignored or is_for_people or (position, word) == (0, "")):
            hint = suggestion(word, sorted(set(vocabulary.names) - set(names))) or "."
            advice = "If it is no part of the task, list it under ignore" if word else "Name it, or delete it"
            meant = "episode" if word == "id" else _meaning(cell)
            if meant in vocabulary.optional and meant not in {*names, *given}:
                advice = f"If it gives the {meant}, write columns: {{{meant}: {cell!r}}}. {advice}"
            unknown[f"#{position}"] = f"unknown column {cell!r}{hint} {advice}"

    for line, title in enumerate(lines[: number - 1], 1):
        row = {name: cell for name, cell in zip(same, _cells(title, separator), strict=False) if name and cell}
        if not vocabulary.lacking([*row]) and _NUMBER.fullmatch(row.get("probability") or row.get("reward", "")):
            raise InputError(f"{sheet.name}, line {line}: this row stands above the header; move it below")
    columns = [name or f"#{at}" for at, name in enumerate(names)]
    variables = parts if isinstance(parts := given.get("state"), list) else []
    title = cells[names.index("state")].strip() if "state" in names else "state"
    return Header(number, separator, columns, unknown, _discount(sheet, lines[: number - 1]), variables, title)


def find_titles(sheet: Sheet, wanted: str) -> tuple[int, str, list[str]]:
    """Returns the line, separator and cells of a header whose other columns may be called anything."""
    splits = [split for split in _splits(_first_lines(sheet)) if wanted in map(_plain, split[2])]
    if not splits:
        raise InputError(f"{sheet.name} has no column {wanted!r}; it begins {_shown(first_row(sheet))}")
    number, separator, cells = min(splits, key=lambda split: (split[0], -len(split[2])))
    return number, separator, [wanted if _plain(cell) == wanted else cell.strip() for cell in cells]


def first_row(sheet: Sheet) -> list[str]:
    """Returns the cells of the first line that has several."""
    with sheet.open(_MOST_TITLE_LINES) as file:
        rows = (
            max(([*filter(None, _cells(line, mark))] for mark in ";\t|,"), key=lambda cells: len(cells) > 1)
            for line in file
        )
        return next((row for row in islice(rows, _MOST_TITLE_LINES) if len(row) > 1), [])


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _first_lines(sheet: Sheet) -> list[str]:
    with sheet.open(_MOST_TITLE_LINES) as file:
        return list(islice(file, _MOST_TITLE_LINES)) or [""]


def _splits(lines: list[str]) -> list[tuple[int, str, list[str]]]:
    """Returns each line's number and cells, with each separator."""
    return [(number, mark, _cells(line, mark)) for number, line in enumerate(lines, 1) for mark in ",;\t|"]


def _state_in_items(splits: list[tuple[int, str, list[str]]], ignore: list[str]) -> Mapped:
    """Finds a state in columns such as obs_0 and obs_1, or state.x. Without a 0, state_2 may be the next state."""
    for _, _, cells in splits:
        items = [
            match
            for cell in cells
            if cell not in ignore and (match := _STATE_ITEM.fullmatch(cell.removeprefix("# ").strip()))
        ]
        if cells[1:] and any(match[1] in ("0", None) for match in items):
            return {"state": [match[0] for match in items]}
    return {}


def _with_next_columns(given: Mapped, present: set[str], vocabulary: Vocabulary) -> Mapped:
    """A state in the columns x and y is followed by one in next_x and next_y, unless others are given."""
    state, after = given.get("state"), given.get("next_state")
    if isinstance(state, list) and after is None and all(_plain(f"next_{name}") in present for name in state):
        after = [f"next_{name}" for name in state]
    if state and isinstance(state, list) and after is None and vocabulary.may_imply_next:
        return given
    if isinstance(state, list) or isinstance(after, list):
        if not (isinstance(state, list) and isinstance(after, list) and 0 < len(state) == len(after)):
            raise InputError(
                "columns: state and next_state should list equally many, as in [x, y] and [next_x, next_y]"
            )
        return given | {"next_state": after}
    return given


def _listed(
    sheet: Sheet,
    vocabulary: Vocabulary,
    given: list[str],
    ignore: list[str],
    splits: list[tuple[int, str, list[str]]],
    lines: list[str],
) -> Header:
    """Reads a file with no header. Its rows begin at the first line that has enough cells."""
    names = [None if name in ignore else name for name in given]
    _refuse_unknown(vocabulary, [*filter(None, names)])
    if (missing := vocabulary.lacking(names)) or len(set(given)) < len(given) or {"cost", "reward"} <= set(names):
        raise InputError(f"columns: the list lacks {', '.join(missing)}" if missing else "columns: a name is repeated")
    needed = max(at for at, name in enumerate(names) if name in (*vocabulary.required, "cost"))
    fitting = [split for split in splits if len(split[2]) > needed and sum(map(bool, split[2])) >= max(needed, 2)]
    if not fitting:
        raise InputError(f"columns: the list names {len(given)}, but the rows of {sheet.name} have fewer")
    # A comma comes last, as it may be a decimal one.
    number, separator, cells = min(fitting, key=lambda split: (split[0], split[1] == ","))
    spare = {f"#{at}": "a row has more fields than columns names" for at in range(len(given), len(cells))}
    columns = [name or f"#{at}" for at, name in enumerate(names)] + list(spare)
    return Header(number - 1, separator, columns, spare, _discount(sheet, lines[: number - 1]))


def _spellings(vocabulary: Vocabulary, given: Mapped) -> dict[str, str]:
    """Our name for each plain spelling. The user's own replace the usual ones."""
    wide = given.get("successors", {}) if "probability" in vocabulary.required else {}
    named = {ours: theirs for ours, theirs in given.items() if not (wide and ours == "successors")}
    _refuse_unknown(vocabulary, [*named])
    parts = {ours: named[ours] for ours in ("state", "next_state") if isinstance(named.get(ours), list)}
    single = {ours: theirs for ours, theirs in named.items() if ours not in parts}
    if not isinstance(wide, dict) or not all(isinstance(theirs, str) for theirs in single.values()):
        raise InputError(
            "columns: successors takes a column for each state, as in {good: p_good}, state and next_state may take "
            "lists, and the others one name"
        )
    own = {_plain(str(theirs)): ours for ours, theirs in single.items()}
    own |= {_plain(theirs): SUCCESSOR + state for state, theirs in wide.items()}
    for ours, listed in parts.items():
        own |= {_plain(theirs): ours + PART + name for name, theirs in zip(parts["state"], listed, strict=True)}
    if len(own) < len(_theirs(given)):
        raise InputError("columns: one column is given for two names")
    replaced = {*named, "next_state", "probability"} if wide else {*named}
    replaced |= {"next_state"} if parts else set()
    usual = [name for name in vocabulary.names if name not in replaced]
    return {_plain(word): name for name in usual for word in [name, *_SPELLINGS.get(name, "").split()]} | own


def _refuse_unknown(vocabulary: Vocabulary, names: list[str]) -> None:
    if unknown := [name for name in names if name not in vocabulary.names]:
        hint = suggestion(unknown[0], vocabulary.names) or f"; ours are {', '.join(vocabulary.names)}"
        raise InputError(f"columns: {unknown[0]!r} is not one of qrl's names{hint}")


def _theirs(given: Mapped) -> list[str]:
    listed = (
        [*own.values()] if isinstance(own, dict) else [own] if isinstance(own, str) else own for own in given.values()
    )
    return [name for own in listed for name in own]


def _what_to_write(vocabulary: Vocabulary, cells: list[str], names: list[str | None], given: Mapping[str, Any]) -> str:
    missing = vocabulary.lacking(names)
    spare = [cell for cell, name in zip(cells, names, strict=True) if cell and not name]
    lacks = f"the header lacks {', '.join(missing)}"
    if len(cells) < 2 or cells[0].startswith(("{", "[{")):
        return f"{lacks}; {READABLE}"
    if any(map(is_number, cells)):
        order = ", ".join(vocabulary.required[: len(cells)])
        return f"{lacks}. It begins {_shown(cells)}; if it has no header, list its columns, as in columns: [{order}]"
    guesses = {ours: _guess(ours, spare) for ours in missing}
    if vocabulary.may_imply_next and "next_state" not in names and (guess := _guess("next_state", spare)) != "...":
        guesses["next_state"] = guess
    mapping = ", ".join(f"{ours}: {theirs}" for ours, theirs in {**given, **guesses}.items())
    may_lie_apart = "reward" in missing and "probability" in vocabulary.names
    elsewhere = ". A second file of rewards goes under rewards" if may_lie_apart else ""
    return f"{lacks}. Its columns are {_shown(cells)}. Say which is which, as in columns: {{{mapping}}}{elsewhere}"


def _guess(ours: str, spare: list[str]) -> str:
    """Returns the one column whose name suggests this meaning. A guess by position would be followed, and be wrong."""
    if ours == "state" and (parts := [cell for cell in spare if _plain(f"next_{cell}") in map(_plain, spare)])[1:]:
        return repr(parts)
    fitting = [cell for cell in spare if _meaning(cell) == ours]
    return repr(fitting[0]) if len(fitting) == 1 else "..."


def _meaning(cell: str) -> str:
    return next((name for name, hint in _HINTS.items() if re.search(hint, _plain(cell))), "")


def _discount(sheet: Sheet, titles: list[str]) -> float:
    stated = _DISCOUNT.search(" ".join(titles))
    discount = float(stated[1].replace(",", ".")) if stated else DEFAULT_DISCOUNT
    if discount > 1:
        raise InputError(f"{sheet.name}: the discount above the header should be from 0 to 1, not {discount:g}")
    return discount


def _shown(cells: list[str]) -> str:
    return ", ".join(f"{cell[:30]!r}" for cell in cells[:_MOST_SHOWN]) + (", ..." if cells[_MOST_SHOWN:] else "")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _plain(cell: str) -> str:
    """numpy.savetxt begins a header with `# `."""
    return re.sub(r"^# (?=\w)|[\s_-]", "", cell.lower())
