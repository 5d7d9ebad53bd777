"""Decorators for compiled code.

numba's own cache misses a change to a callee in another file. Here the cache's folder is named
after the source of the kernel's module and of all that it imports, so old code never runs.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from qrl.fingerprint import PACKAGE, source_digest

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compiles a function that Python calls."""
    return _cached(function)


def hot_loop(function: F) -> F:
    """A kernel that allocates nothing, and so needs no reference counting on each step."""
    return _cached(function, _nrt=False)


def inline(function: F) -> F:
    """A piece of a hot loop."""
    return numba.njit(function, forceinline=True, _nrt=False, **_OPTIONS)


def _cached(function: F, **options: bool) -> F:
    folder = PACKAGE / "__pycache__" / f"kernels-{source_digest(function.__module__)}"
    users_choice, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(function, cache=True, **_OPTIONS, **options)
    finally:
        numba.config.CACHE_DIR = users_choice
