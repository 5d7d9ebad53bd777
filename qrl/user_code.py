"""Running a user's Python file, and finding what it depends on."""

import ast
import os
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qrl.errors import InputError


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Turns an exception in the user's code into a message with the file and line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path.name}, line {frames[-1].lineno}" if frames else path.name
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error


def run_file(path: Path, needed: str) -> dict[str, Any]:
    """The file's global names. It may import the files beside it."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # Bytecode for the files beside it would hide an edit that keeps their size and date.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with blamed_on(path):
            names = runpy.run_path(str(path))
    finally:
        sys.dont_write_bytecode = before
    if not callable(names.get(needed)):
        raise InputError(f"{path.name} does not define {needed!r}")
    return names


def files_used(path: Path, options: dict[str, Any]) -> list[Path]:
    """The file, the local modules that it imports, and the files that they or the options name."""
    found: list[Path] = []
    pending = [path, *(path.parent / value for value in options.values() if isinstance(value, str))]
    while pending:
        file = pending.pop()
        if os.path.isfile(file) and file not in found:  # noqa: PTH113 (Path.is_file raises on a long text)
            found.append(file)
            if file.suffix == ".py":
                pending += [folder / name for name in _mentions(file) for folder in (file.parent, path.parent)]
    return found


def _mentions(file: Path) -> Iterator[str]:
    with blamed_on(file):
        tree = ast.parse(file.read_bytes(), file.name)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            for alias in node.names:
                parts = f"{package}.{alias.name}".strip(".").split(".")
                for depth in range(1, len(parts) + 1):
                    yield from (f"{'/'.join(parts[:depth])}{end}" for end in (".py", "/__init__.py"))
