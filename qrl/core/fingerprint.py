"""Content hashes of files and of source code, on which every cache is keyed."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# These import every kind, but a job runs only one, and adds that one itself.
_REGISTRIES = ("qrl.environments.registry", "qrl.agents.registry")
_IMPORT = re.compile(r"^\s*from (qrl[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def files_digest(paths: Iterable[Path]) -> str:
    return digest(" ".join(map(file_digest, paths)))


def source_stamp() -> str:
    """Changes whenever any of qrl's source is written, even if the edit is undone."""
    return digest(repr(_stamps()))


def _stamps() -> dict[str, tuple[int, int]]:
    """Returns each module's time and size."""
    names = []
    for folder, folders, files in os.walk(PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        names += [f"{folder}/{name}" for name in sorted(files) if name.endswith(".py")]
    return {name.removeprefix(f"{PACKAGE.parent}/")[:-3].replace("/", "."): _stamp(name) for name in names}


def _stamp(file: str | Path) -> tuple[int, int]:
    facts = os.stat(file)  # noqa: PTH116 (speed)
    return facts.st_mtime_ns, facts.st_size


_MODULES = _stamps()
STAMP_AT_IMPORT = digest(repr(_MODULES))


@cache
def source_digest(*modules: str) -> str | None:
    """Changes whenever one of the modules changes, or any part of qrl that they import.

    It is None if one was edited after qrl was imported, as the code in memory may then differ from that on disk.
    """
    used = with_imports(modules)
    found = digest(" ".join(map(_content, used)))
    return found if all(_stamp(source_file(name)) == _MODULES.get(name) for name in used) else None


def with_imports(modules: Iterable[str]) -> list[str]:
    found, pending = set(), [name for name in modules if source_file(name).is_file()]
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            if name not in _REGISTRIES:
                pending += _imports(name)
    return sorted(found)


@cache
def _content(module: str) -> str:
    return file_digest(source_file(module))


@cache
def source_file(module: str) -> Path:
    return PACKAGE.parent / f"{module.replace('.', '/')}.py"


@cache
def _imports(module: str) -> list[str]:
    names = []
    for origin, wrapped, inline in _IMPORT.findall(source_file(module).read_text("utf-8")):
        names += [origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", wrapped or inline))]
    return [name for name in names if source_file(name).is_file()]
