"""Content hashes of files and of source code, on which every cache is keyed."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^\s*from (qrl[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def files_digest(paths: Iterable[Path]) -> str:
    return digest(" ".join(map(file_digest, paths)))


@cache
def source_digest(module: str) -> str:
    """Changes whenever the module changes, or any part of qrl that it imports."""
    found, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in found and _file(name).is_file():
            found.add(name)
            # A registry imports every kind, but a job runs only one, and adds that one itself.
            if not name.endswith(".registry"):
                pending += _imports(name)
    return files_digest(map(_file, sorted(found)))


def _file(module: str) -> Path:
    return PACKAGE.parent / f"{module.replace('.', '/')}.py"


@cache
def _imports(module: str) -> list[str]:
    names = []
    for origin, wrapped, inline in _IMPORT.findall(_file(module).read_text("utf-8")):
        names += [origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", wrapped or inline))]
    return names
