"""Keeping the numerical libraries to one thread."""

import sys
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[Any]:
    """More would make rounding, and so a run, depend on the number of cores. On small arrays they would mostly wait."""
    return _pools("sklearn" in sys.modules).limit(limits=1)


@cache
def _pools(with_sklearn: bool) -> ThreadpoolController:
    """Finding them is slow, and scikit-learn brings one of its own."""
    return ThreadpoolController()
