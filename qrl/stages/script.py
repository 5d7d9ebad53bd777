"""What every stage's script does around its own work."""

import json
import os
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qrl.dependencies import UNSEEN, Recorder, answer, are_current
from qrl.errors import InputError, blaming, short_errors
from qrl.fingerprint import file_digest
from qrl.study.records import read_record, write_record
from qrl.study.store import atomically

Order = dict[str, Any]  # a job's settings


def run(stage: Callable[[Order, Path], None]) -> None:
    """Carries out the order in the file that the command line names."""
    with short_errors():
        order = json.loads(Path(sys.argv[1]).read_bytes())
        output = Path(order["output"])
        with blaming(order["label"]):
            with _recording(order):
                stage(order["settings"], output)
            for name, digest in order["files"].items():
                if file_digest(Path(name)) != digest:
                    output.unlink()
                    raise InputError(f"{Path(name).name} changed during the run; run again")
    sys.stdout.flush()
    os._exit(0)  # tearing down numba would take a fifth of a short job's time


@contextmanager
def _recording(order: Order) -> Iterator[None]:
    """Notes what the user's code reads, in a job that runs any."""
    if "record" not in order:
        yield
        return
    record = Path(order["record"])
    if not are_current(read_record(record) or {}, answer):  # other results rest on what it read last time
        raise InputError("something that its code reads changed during the run; run again")
    recorder = Recorder()
    yield
    if order["reads_listed"]:
        recorder.found.pop(UNSEEN, None)
    write_record(record, recorder.found)


@contextmanager
def bundle(output: Path) -> Iterator[Path]:
    """Yields a folder whose files become one result."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        with atomically(output) as partial, zipfile.ZipFile(partial, "w") as archive:
            for path in sorted(Path(folder).iterdir()):
                archive.write(path, path.name)
