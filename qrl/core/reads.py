"""The files that the user's code rests on: those listed under `reads`, and the modules that its source imports."""

import ast
import importlib
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PlainSerializer, ValidationInfo, model_validator

from qrl.core.settings import InputFile, Options, Settings, absolute, name_of, shown_path
from qrl.core.user_code import is_users, named_files

_OUTPUTS = ("results", "reports")  # of a study in the current folder
_SCRATCH = {".snakemake", "__pycache__", ".git"}


def _matched(pattern: Path, info: ValidationInfo) -> Path:
    if not (found := absolute(pattern, info)).exists() and not _matches(found):
        raise ValueError(f"there is no file or folder {found}")
    return found


Reads = Annotated[
    list[Annotated[Path, AfterValidator(_matched), PlainSerializer(shown_path)]] | None,
    Field(
        description="The files, folders and glob patterns that the code reads. Without it, the code runs every time."
    ),
]


def with_contents(patterns: Iterable[Path]) -> list[Path]:
    """Returns the files that match, or lie in a folder that does. qrl's own outputs count only if they are named."""
    files = []
    for pattern in patterns:
        outputs = [output for name in _OUTPUTS if not pattern.resolve().is_relative_to(output := Path(name).resolve())]
        for match in _matches(pattern):
            files += [file for file in _within(match) if not any(map(file.resolve().is_relative_to, outputs))]
    return files


def _matches(pattern: Path) -> list[Path]:
    """Only what does not exist as it is written is a pattern, so that brackets in a name stay text."""
    base = next(path for path in (pattern, *pattern.parents) if path.exists())
    return [pattern] if base == pattern else sorted(base.glob(str(pattern.relative_to(base))))


def _within(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links to folders are followed, but not in a circle."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.name not in _SCRATCH and path.resolve() not in above:
        for child in sorted(path.iterdir()):
            yield from _within(child, (*above, path.resolve()))


def imported_files(folder: Path, entry: Path | str) -> list[Path]:
    """Returns a file or module, and the user's modules that its import statements lead to, wherever they stand."""
    importlib.invalidate_caches()
    search = [str(folder), *sys.path]
    found = [entry] if isinstance(entry, Path) else [*_files_of(entry, search)]
    packages = [file.parent for file in found[:1] if file.stem == "__init__"]  # which may be installed
    for file in found:
        for name, level in _imports(file):
            for other in _files_of(name, [str(file.parents[level - 1])] if 0 < level <= len(file.parents) else search):
                if other not in found and (is_users(str(other)) or any(map(other.is_relative_to, packages))):
                    found.append(other)
    return found


def _imports(file: Path) -> Iterator[tuple[str, int]]:
    """Returns each name that may be a module, with how many dots precede it."""
    try:
        tree = ast.parse(file.read_bytes() if file.suffix == ".py" else "")
    except (SyntaxError, ValueError):  # which running it reports
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((f"{node.module or ''}.{alias.name}".lstrip("."), node.level) for alias in node.names)


def _files_of(name: str, search: list[str]) -> Iterator[Path]:
    """Finds the files of a module and the packages above it, without running them."""
    for part in name.split("."):
        if (spec := PathFinder.find_spec(part, search)) is None:
            return
        if spec.origin is not None:
            yield Path(spec.origin)
        search = list(spec.submodule_search_locations or [])


class RunsFile(Settings):
    """Settings that name a function or class in the user's file, or from Python hold the object itself."""

    path: InputFile | None = None
    options: Options = {}
    """Keyword arguments for the function or class. Of a learner or a policy, a list gives candidates."""
    reads: Reads = None

    @property
    @abstractmethod
    def callee(self) -> str | Callable[..., Any]: ...

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if isinstance(self.callee, str) == (self.path is None):
            raise ValueError("path: is required" if self.path is None else "path: leave it out beside an object")
        return self

    @property
    def title(self) -> str:
        """The name under which its errors are reported."""
        return name_of(self.callee) if self.path is None else self.path.name

    def files(self) -> list[Path]:
        if self.path is None:
            return []
        return [self.path, *named_files(self.path.parent, self.options), *(self.reads or [])]

    def inputs(self) -> list[Path]:
        return [] if self.path is None else with_contents(self.files()) + imported_files(self.path.parent, self.path)

    def code_folder(self) -> Path | None:
        return self.path and self.path.parent
