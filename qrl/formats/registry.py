"""The formats of a task, by suffix. What needs pandas or networkx is imported late, as they load slowly."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qrl.core.arrays import Bools
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.formats.arrays import read_arrays
from qrl.formats.listing import Listing, ReadOptions
from qrl.formats.mat_reader import read_mat
from qrl.formats.npz_reader import read_npz

if TYPE_CHECKING:
    from qrl.formats.sheets import Sheet

Marks = Callable[[], dict[str, Bools]]  # further flags on the states, worked out only for a format that holds them


def sheet_of(source: Any, options: ReadOptions) -> "Sheet":
    """The source is a path or a data frame."""
    from qrl.formats.sheets import Sheet

    if not isinstance(source, Path):
        return Sheet.of_frame(source, header=isinstance(options.columns, dict))
    return Sheet.of_workbook(source, options.sheet) if format_of(source) is FORMATS[".xlsx"] else Sheet.of_csv(source)


def _read_rows(source: Any, options: ReadOptions) -> Listing:
    from qrl.formats.outcome_table import read_outcomes

    rewards = None if options.rewards is None else sheet_of(options.rewards, ReadOptions())
    return read_outcomes(sheet_of(source, options), options, rewards)


@dataclass(frozen=True)
class Format:
    read: Callable[[Any, ReadOptions], Listing]
    keys: tuple[str, ...]  # those of a table's keys that it uses, and not all formats do
    bytes_per_outcome: int = 1
    libraries: tuple[str, ...] = ()


_ROWS, _ARRAYS = ("columns", "rewards", "idoutcome"), ("arrays", "layout")
FORMATS = {
    ".csv": Format(_read_rows, _ROWS, 20, ("pandas",)),
    ".xlsx": Format(_read_rows, (*_ROWS, "sheet"), 10, ("pandas", "openpyxl")),
    ".npz": Format(read_npz, _ARRAYS, 2),
    ".mat": Format(read_mat, _ARRAYS, 2),
}


def format_of(source: Any) -> Format:
    """The source is a path, a data frame or a dict of arrays. Any unknown suffix is read as CSV."""
    if isinstance(source, dict):
        return Format(read_arrays, _ARRAYS)
    return FORMATS.get(source.suffix.lower() if isinstance(source, Path) else "", FORMATS[".csv"])


def write(mdp: MDP, path: Path, marks: Marks) -> None:
    from qrl.formats.writers import write_csv, write_graphml, write_npz

    writers = {".npz": write_npz, ".csv": write_csv, ".graphml": lambda mdp, path: write_graphml(mdp, path, marks())}
    if path.suffix not in writers:
        raise InputError(f"{path.name}: the name should end in one of {', '.join(writers)}")
    writers[path.suffix](mdp, path)
