"""Decorators for compiled code.

numba's own cache misses a change to a callee in another file. Here the cache's folder is named
after the source of the kernel's module and of all that it imports, so old code never runs.
"""

import gc
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import config, event
from numba.core.caching import IndexDataCacheFile
from numba.extending import overload_method
from numba.misc.appdirs import AppDirs

from qrl.core.fingerprint import PACKAGE, digest, source_digest

F = TypeVar("F", bound=Callable[..., Any])

# numba tests a signed index for being negative, on every access.
unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compiles a function that Python calls."""
    return _cached(function)


def hot_loop(function: F, also: str = "") -> F:
    """Compiles a kernel that allocates nothing, and so needs no reference counting on each step.

    `also` names a module whose methods it calls without importing them.
    """
    return _cached(function, also, _nrt=False)


def inline(function: F) -> F:
    """Compiles a piece of a hot loop."""
    return _cached(function, _nrt=False, forceinline=True)


def vectorised(function: F) -> F:
    """Compiles a hot loop whose sums may be reordered, so that it can run on vector instructions."""
    return _cached(function, _nrt=False, fastmath={"reassoc", "contract", "nsz"})


def inline_methods(protocol: F) -> F:
    """Lets compiled code call the protocol's methods on any named tuple, and so specialises the caller to its class.

    A class that lacks one gets the protocol's own.
    """
    for name, method in vars(protocol).items():
        if not name.startswith("_"):
            _inline_method(method)
    return protocol


def _inline_method(method: Callable[..., Any]) -> None:
    @wraps(method)  # numba reads the signature
    def implementation(self: Any, *arguments: Any) -> Callable[..., Any]:
        return getattr(self.instance_class, method.__name__, method)

    options: dict[str, Any] = {
        "jit_options": {"error_model": "numpy", "_nrt": False, "forceinline": True},
        "strict": False,
    }
    overload_method(numba.types.BaseNamedTuple, method.__name__, **options)(implementation)


def specialised(function: F, *examples: Any) -> F:
    """Returns the kernel for arguments like these, which spares the look at their types on each call."""
    return cast(Any, function).compile(tuple(map(numba.typeof, examples)))


def _cached(function: F, also: str = "", **options: Any) -> F:
    home, source = cache_home(), source_digest(function.__module__, also)
    if home is None or source is None:
        return cast(F, numba.njit(function, **_OPTIONS, **options))
    settings, folder = vars(config), home / f"kernels-{source}"
    users_choice, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(folder)
    try:
        compiled: Any = numba.njit(function, cache=True, **_OPTIONS, **options)
    finally:
        settings["CACHE_DIR"] = users_choice
    file = compiled._cache._cache_file  # private to numba, whose version therefore has an upper bound
    file.__class__, file._cache_path = _FilePerSignature, str(folder)  # the same wherever qrl is installed
    return cast(F, compiled)


class _FilePerSignature(IndexDataCacheFile):
    """numba numbers a kernel's versions in an index, so two nodes that compile at once can take the same number."""

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        with suppress(FileNotFoundError):
            return self._load_data(self._name(key))

    def _name(self, key: Any) -> str:
        return f"{Path(self._index_name).stem}.{digest(repr((numba.__version__, key)))}.nbc"


class _PausedCollector(event.Listener):
    """Looking for garbage among all that the compiler makes would add a tenth to its time."""

    def __init__(self) -> None:
        self._was_on = list[bool]()  # for each compilation under way

    def on_start(self, _: event.Event) -> None:
        self._was_on.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: event.Event) -> None:
        if self._was_on.pop():
            gc.enable()


event.register("numba:compile", _PausedCollector())


@cache
def cache_home() -> Path | None:
    """Returns a folder that can be written. numba's own fallback would not be named after the source."""
    per_user = AppDirs("qrl", appauthor=False).user_cache_dir
    for home in map(Path, filter(None, [vars(config)["CACHE_DIR"], PACKAGE / "__pycache__", per_user])):
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=home).close()
            return home
    return None
