"""Running the user's Python code: as it is on disk now, apart from any other, and blamed for its own errors."""

import importlib
import os
import runpy
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar

from qrl.core.errors import InputError
from qrl.core.fingerprint import PACKAGE

_MOST_FRAMES = 10
_LIBRARIES = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"), PACKAGE]
_NOT_USERS = (*(f"{folder}{os.sep}" for folder in _LIBRARIES), "<")


def is_users(file: str) -> bool:
    """Returns whether a source file is neither Python's, nor an installed library's, nor qrl's."""
    return not file.startswith(_NOT_USERS)


class Code:
    """Code that the user has loaded, and handed over as an object."""

    @contextmanager
    def running(self, what: str) -> Iterator[None]:
        """`what` is blamed for an error that passes through none of the user's frames."""
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(_describe(error, what)) from error


class UserCode(Code):
    """The code in one folder. The modules that it imports are its own, and are in `sys.modules` only while it runs."""

    imported: ClassVar[set[str]] = set()  # the files of all such modules in this process

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._modules: dict[str, ModuleType] = {}
        self._search_path = [str(folder)]
        importlib.invalidate_caches()
        # What a notebook has imported under the name of a file here may be another file, or an older one.
        tops = {name.partition(".")[0] for name, module in list(sys.modules.items()) if _is_users(module)}
        rivals = {name for name in tops - {"__main__"} if self._holds(name)}
        self._rivals = [name for name in sys.modules if name.partition(".")[0] in rivals]

    def load(self, path: Path, needed: str) -> dict[str, Any]:
        """Returns the file's global names."""
        with self.running(path.name):
            names = runpy.run_path(str(path))
        if names.get(needed) is None:
            raise InputError(f"{path.name} does not define {needed!r}")
        return names

    @contextmanager
    def running(self, what: str) -> Iterator[None]:
        hidden = {name: sys.modules.pop(name) for name in [*self._rivals, *self._modules] if name in sys.modules}
        others, path = set(sys.modules), list(sys.path)
        sys.modules.update(self._modules)
        sys.path += self._search_path
        sys.meta_path.insert(0, self)
        try:
            with super().running(what):
                yield
        finally:
            sys.meta_path.remove(self)
            self._search_path, sys.path[:] = [entry for entry in sys.path if entry not in path], path
            own = [name for name in sys.modules.keys() - others if _is_users(sys.modules[name])]
            self._modules = {name: sys.modules.pop(name) for name in own}
            self.imported.update(filter(None, (vars(module).get("__file__") for module in self._modules.values())))
            sys.modules.update(hidden)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """This import hook looks in the folder first, and compiles the user's modules from their source."""
        if name.partition(".")[0] in sys.stdlib_module_names:
            return None
        spec = PathFinder.find_spec(name, [str(self.folder)] if path is None and self._holds(name) else path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader) or not is_users(spec.loader.path):
            return None
        spec.loader = _SourceOnlyLoader(name, spec.loader.path)
        return spec

    def _holds(self, name: str) -> bool:
        return name != "qrl" and any((self.folder / file).is_file() for file in (f"{name}.py", f"{name}/__init__.py"))


class _SourceOnlyLoader(SourceFileLoader):
    """Cached bytecode would hide an edit that keeps the file's size and date."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def load_callee(path: Path | None, callee: str | Callable[..., Any]) -> tuple[Code, dict[str, Any], Callable[..., Any]]:
    """Returns a function or class, given itself or by its name in a file, with its code and the file's global names."""
    if not isinstance(callee, str):
        return Code(), {}, callee
    assert path is not None
    names = (code := UserCode(path.parent)).load(path, callee)
    return code, names, names[callee]


def named_files(folder: Path, options: dict[str, Any]) -> list[Path]:
    """Returns the files whose names the options hold."""
    paths = [folder / value for value in options.values() if isinstance(value, str)]
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (Path.is_file raises on a long text)


def _is_users(module: ModuleType | None) -> bool:
    names = getattr(module, "__dict__", {})  # not getattr on the module, which may import lazily
    places = [names["__file__"]] if names.get("__file__") else getattr(names.get("__path__"), "_path", [])
    return any(is_users(f"{place}{os.sep}") for place in places)


def _describe(error: BaseException, what: str) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    places = [f"{Path(frame.filename).name}, line {frame.lineno}" for frame in frames]
    calls = [f"\n  {place}, in {frame.name}: {frame.line}" for place, frame in zip(places, frames, strict=True)]
    return f"{places[-1] if places else what}: {type(error).__name__}: {error}{''.join(calls[-_MOST_FRAMES:])}"
