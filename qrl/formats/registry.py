"""The file formats of a task, by suffix. Each function imports its own module, as pandas and networkx load slowly."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qrl.arrays import Bools
from qrl.errors import InputError
from qrl.formats.listing import Listing, ReadOptions
from qrl.mdp import MDP

Marks = Callable[[], dict[str, Bools]]  # further flags on the states, worked out only for a format that holds them


def _read_csv(path: Path, options: ReadOptions) -> Listing:
    from qrl.formats.csv_reader import read_csv

    return read_csv(path, options)


def _read_npz(path: Path, options: ReadOptions) -> Listing:
    from qrl.formats.npz_reader import read_npz

    return read_npz(path, options)


@dataclass(frozen=True)
class Format:
    read: Callable[[Path, ReadOptions], Listing]
    keys: tuple[str, ...]  # those of a table's keys that only this format uses
    bytes_per_outcome: int


FORMATS = {".csv": Format(_read_csv, ("idoutcome",), 20), ".npz": Format(_read_npz, ("layout",), 2)}


def format_to_read(path: Path) -> Format:
    """Tables of text come under many suffixes, so any other is taken for CSV."""
    return FORMATS.get(path.suffix.lower(), FORMATS[".csv"])


def write(mdp: MDP, path: Path, marks: Marks) -> None:
    from qrl.formats.writers import write_csv, write_graphml, write_npz

    writers = {".npz": write_npz, ".csv": write_csv, ".graphml": lambda mdp, path: write_graphml(mdp, path, marks())}
    if path.suffix not in writers:
        raise InputError(f"{path.name}: the name should end in one of {', '.join(writers)}")
    writers[path.suffix](mdp, path)
