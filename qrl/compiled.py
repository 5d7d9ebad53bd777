"""Decorators for compiled code.

numba's own cache misses a change to a callee in another file. Here the cache's folder is named
after the source of the kernel's module and of all that it imports, so old code never runs.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import config

from qrl.fingerprint import PACKAGE, source_digest

F = TypeVar("F", bound=Callable[..., Any])

# numba tests a signed index for being negative, on every access.
unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compiles a function that Python calls."""
    return _cached(function)


def hot_loop(function: F) -> F:
    """A kernel that allocates nothing, and so needs no reference counting on each step."""
    return _cached(function, _nrt=False)


def inline(function: F) -> F:
    """A piece of a hot loop."""
    return _cached(function, _nrt=False, forceinline=True)


def _cached(function: F, **options: Any) -> F:
    folder = PACKAGE / "__pycache__" / f"kernels-{source_digest(function.__module__)}"
    settings = vars(config)
    users_choice, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(folder)
    try:
        return cast(F, numba.njit(function, cache=True, **_OPTIONS, **options))
    finally:
        settings["CACHE_DIR"] = users_choice
