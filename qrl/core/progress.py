"""The progress of a job that takes long."""

import os
import sys
from contextvars import ContextVar
from typing import Any

IS_WANTED = ContextVar("IS_WANTED", default=True)
MARK = "… "  # begins each such line


def progress_bar(form: str, total: int, delay: float) -> Any:
    """A worker's own output goes to the job's log, so it names the stream that the user sees."""
    from tqdm import tqdm

    shown = os.environ.get("QRL_PROGRESS")
    stream = sys.stderr if shown is None else os.fdopen(int(shown), "w", closefd=False, encoding="utf-8")
    pace = 0.5 if stream.isatty() else 2 if shown else 10
    look: dict[str, Any] = {"bar_format": MARK + form, "leave": False, "disable": not IS_WANTED.get()}
    return tqdm(total=total, file=stream, delay=delay, mininterval=pace, **look)
