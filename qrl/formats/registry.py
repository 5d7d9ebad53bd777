"""The formats of a task, by suffix. What needs pandas or networkx is imported late, as they load slowly."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from qrl.core.arrays import Bools
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.formats.arrays import read_arrays
from qrl.formats.listing import READABLE, Listing, ReadOptions
from qrl.formats.mat_reader import read_mat
from qrl.formats.npz_reader import read_npz

if TYPE_CHECKING:
    from qrl.formats.sheets import Sheet

T = TypeVar("T")
Marks = Callable[[], dict[str, Bools]]  # further flags on the states, worked out only for a format that holds them
Reader = Callable[[Any, ReadOptions], T]


def _csv(path: Path, options: ReadOptions) -> "Sheet":
    from qrl.formats.sheets import Sheet

    return Sheet.of_csv(path)


def _workbook(path: Path, options: ReadOptions) -> "Sheet":
    from qrl.formats.sheets import Sheet

    return Sheet.of_workbook(path, options.sheet)


def _frame(frame: Any, options: ReadOptions) -> "Sheet":
    from qrl.formats.records import flattened
    from qrl.formats.sheets import FrameSheet

    return FrameSheet.of(
        flattened(frame, options.ignore) if options.is_log else frame, isinstance(options.columns, dict)
    )


def _records(reader: str) -> Reader["Sheet"]:
    """The reader is given by its name in `records`, which is not imported until then."""

    def read(source: Any, options: ReadOptions) -> "Sheet":
        from qrl.formats import records
        from qrl.formats.sheets import FrameSheet

        frame, name = getattr(records, reader)(source, options.ignore), getattr(source, "name", "data")
        return FrameSheet.of(frame, isinstance(options.columns, dict), name, first_line=1)

    return read


def _read_rows(source: Any, options: ReadOptions) -> Listing:
    from qrl.formats.outcome_table import read_outcomes

    rewards = None if options.rewards is None else sheet_of(options.rewards, ReadOptions())
    return read_outcomes(sheet_of(source, options), options, rewards)


@dataclass(frozen=True)
class Format:
    read: Reader[Listing]  # a table of outcomes
    sheet: Reader["Sheet"] | None  # its rows, for a log or any other table
    keys: tuple[str, ...]  # those of a table's keys that it uses, and not all formats do
    bytes_per_outcome: int = 1
    libraries: tuple[str, ...] = ()


_ROWS, _ARRAYS = ("columns", "rewards", "idoutcome"), ("arrays", "layout")
FORMATS = {
    ".csv": Format(_read_rows, _csv, _ROWS, 20, ("pandas",)),
    ".xlsx": Format(_read_rows, _workbook, (*_ROWS, "sheet"), 10, ("pandas", "openpyxl")),
    ".jsonl": Format(_read_rows, _records("of_json_lines"), _ROWS, 60, ("pandas",)),
    ".parquet": Format(_read_rows, _records("of_parquet"), _ROWS, 3, ("pandas",)),
    ".npz": Format(read_npz, _records("of_npz"), _ARRAYS, 2),
    ".mat": Format(read_mat, None, _ARRAYS, 2),
}


def format_of(source: Any) -> Format:
    """The source is a path, a data frame or a dict of arrays. Any unknown suffix is read as CSV."""
    if isinstance(source, Path):
        return FORMATS.get(source.suffix.lower(), FORMATS[".csv"])
    if isinstance(source, dict):
        return Format(read_arrays, _records("of_arrays"), _ARRAYS)
    return Format(_read_rows, _frame, _ROWS)


def sheet_of(source: Any, options: ReadOptions) -> "Sheet":
    if (read := format_of(source).sheet) is None:
        raise InputError(f"{source.name} is not read as rows; {READABLE}")
    return read(source, options)


def write(mdp: MDP, path: Path, marks: Marks) -> None:
    from qrl.formats.writers import write_csv, write_graphml, write_npz

    writers = {".npz": write_npz, ".csv": write_csv, ".graphml": lambda mdp, path: write_graphml(mdp, path, marks())}
    if path.suffix not in writers:
        raise InputError(f"{path.name}: the name should end in one of {', '.join(writers)}")
    writers[path.suffix](mdp, path)
