"""The progress of a job that takes long."""

import os
import sys
from typing import Any

MARK = "… "  # begins each such line


def progress_bar(form: str, total: int, delay: float) -> Any:
    """A worker's own output goes to the job's log, so it names the stream that the user sees."""
    from tqdm import tqdm

    shown = os.environ.get("QRL_PROGRESS")
    stream = sys.stderr if shown is None else os.fdopen(int(shown), "w", closefd=False, encoding="utf-8")
    pace = 0.5 if stream.isatty() else 2 if shown else 10
    return tqdm(total=total, file=stream, delay=delay, mininterval=pace, leave=False, bar_format=MARK + form)
