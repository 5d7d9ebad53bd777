"""The one error that users should ever see."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user can fix. Commands print its message and no traceback."""


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Says in an error's message which part of the config it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error.__cause__


@contextmanager
def short_errors() -> Iterator[None]:
    """Ends a command with one line, on whatever is no fault of qrl's code."""
    try:
        yield
    except (InputError, OSError) as error:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        print("Error:", "the disk is full; free some space and run again" if full else error, file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
