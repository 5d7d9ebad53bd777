"""Recording what the user's code really reads, as a compiler records the headers that it includes.

Each dependency is a question, such as ("content", path), with the answer that the code got. A result
is current for as long as every question still has that answer.
"""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from qrl.fingerprint import PACKAGE, digest, file_digest

Dependencies = dict[str, str]  # "kind:name" to the answer
UNSEEN = "unseen:"  # the code reads by means that Python does not report

_SITES = tuple(f"{folder}{os.sep}" for folder in [*site.getsitepackages(), site.getusersitepackages()])
_STANDARD = (f"{sysconfig.get_path('stdlib')}{os.sep}", "<frozen")
_OUTPUTS = ("results", "reports", ".snakemake", "__pycache__")
_SET_FOR_EACH_JOB = re.compile(r"\w+_THREADS|PYTHON\w+|TE?MP(DIR)?|SLURM_\w+|SHLVL|(OLD)?PWD|_")
_NATIVE_READERS = ("h5py", "netCDF4", "tables", "pyarrow", "polars", "duckdb", "cv2", "mujoco")
_stat = os.stat


def is_users(file: str) -> bool:
    """Whether a source file is neither Python's, nor an installed library's, nor qrl's."""
    return not file.startswith((*_SITES, *_STANDARD, f"{PACKAGE}{os.sep}", "<"))


def are_current(dependencies: Dependencies, ask: Callable[[str], str]) -> bool:
    return UNSEEN not in dependencies and all(ask(question) == old for question, old in dependencies.items())


def answer(question: str) -> str:
    kind, name = question.split(":", 1)
    if kind == "variable":
        return digest(repr(os.environ.get(name)))  # which may be a secret
    path = Path(name)
    try:
        if kind == "listing":
            return digest(repr(sorted(entry.name for entry in path.iterdir() if entry.name not in _OUTPUTS)))
        return file_digest(path) if kind == "content" and path.is_file() else oct(_stat(path).st_mode >> 12)
    except OSError:
        return "missing"


class Recorder:
    """Listens while the user's code runs. Audit hooks cannot be removed, so only a job's own process makes one."""

    current: "Recorder | None" = None

    def __init__(self) -> None:
        self.found: Dependencies = {}
        self._listening = False
        self._written: set[str] = set()
        self._variables = dict(os.environ)
        self._libraries = {name.partition(".")[0] for name in sys.modules}  # whose versions are in the job's key
        self._skipped = (*(f"{Path(name).absolute()}{os.sep}" for name in _OUTPUTS), "/proc/", "/sys/", "/dev/")
        Recorder.current = self
        sys.addaudithook(self._hear)
        # Python raises no audit event for these two.
        self._tap(os, "stat", "os.stat", 0)
        self._tap(type(os.environ), "__getitem__", "os.getenv", 1)

    @classmethod
    @contextmanager
    def listening(cls) -> Iterator[None]:
        recorder = cls.current
        if recorder is None:
            yield
            return
        before, recorder._listening = recorder._listening, True
        try:
            yield
        finally:
            recorder._listening = before

    def _tap(self, owner: Any, name: str, event: str, position: int) -> None:
        real = getattr(owner, name)

        def tapped(*arguments: Any, **options: Any) -> Any:
            if len(arguments) > position:
                self._hear(event, arguments[position:])
            return real(*arguments, **options)

        setattr(owner, name, tapped)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._listening and event.startswith(("open", "os.", "import", "sqlite3.", "ctypes.", "subpr", "socket.")):
            self._listening = False  # answering opens files too
            try:
                self._note(event, *arguments)
            finally:
                self._listening = True

    def _note(self, event: str, first: Any = None, second: Any = None, flags: Any = 0, *_: Any) -> None:
        if event == "open" and flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._written.add(_absolute(first))
        elif event in ("open", "sqlite3.connect", "ctypes.dlopen"):
            self._note_path("content", first)
        elif event in ("os.listdir", "os.scandir"):
            if not sys._getframe(2).f_code.co_filename.startswith("<frozen importlib"):
                self._note_path("listing", first or ".")
        elif event == "os.stat":
            self._note_path("type", first)
        elif event == "os.getenv":
            library = _caller().f_globals.get("__name__", "").partition(".")[0]
            if library not in self._libraries and not _SET_FOR_EACH_JOB.fullmatch(str(first)):
                self.found[f"variable:{first}"] = digest(repr(self._variables.get(first)))
        elif event == "import" and second is not None:  # a compiled module
            self._note_path("content", second)
        elif event == "socket.connect" or (
            (event in ("subprocess.Popen", "os.system") or (event == "import" and first in _NATIVE_READERS))
            and is_users(_caller().f_code.co_filename)
        ):
            self.found[UNSEEN] = event

    def _note_path(self, kind: str, given: Any) -> None:
        path = _absolute(given)
        with suppress(ValueError):
            path = source_from_cache(path)
        library = next((path.removeprefix(folder) for folder in _SITES if f"{path}{os.sep}".startswith(folder)), None)
        if library is None:
            ours = not is_users(path) or f"{path}{os.sep}".startswith(self._skipped) or f"{os.sep}kernels-" in path
        else:
            ours = kind != "content" or re.split(r"[/\\.]", library)[0] in self._libraries
        if path and not ours and path not in self._written and f"{kind}:{path}" not in self.found:
            self.found[f"{kind}:{path}"] = answer(f"{kind}:{path}")


def _absolute(path: Any) -> str:
    """With links left in it, so that redirecting one is a change. Empty for a file descriptor."""
    return str(Path(os.fsdecode(path)).absolute()) if isinstance(path, str | bytes | os.PathLike) else ""


def _caller() -> FrameType:
    """The innermost frame outside this module and the standard library."""
    frame = sys._getframe()
    while frame.f_back and (
        (file := frame.f_code.co_filename) == __file__ or (file.startswith(_STANDARD) and not file.startswith(_SITES))
    ):
        frame = frame.f_back
    return frame
