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

from qrl.errors import InputError, blaming, short_errors
from qrl.fingerprint import file_digest
from qrl.study.store import atomically

Order = dict[str, Any]  # a job's settings


def run(stage: Callable[[Order, Path], None]) -> None:
    """Carries out the order in the file that the command line names."""
    with short_errors():
        order = json.loads(Path(sys.argv[1]).read_bytes())
        output = Path(order["output"])
        with blaming(order["label"]):
            stage(order["settings"], output)
            for name, digest in order["files"].items():
                if file_digest(Path(name)) != digest:
                    output.unlink()
                    raise InputError(f"{Path(name).name} changed during the run; run again")
    sys.stdout.flush()
    os._exit(0)  # tearing down numba would take a fifth of a short job's time


@contextmanager
def bundle(output: Path) -> Iterator[Path]:
    """Yields a folder whose files become one result."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        with atomically(output) as partial, zipfile.ZipFile(partial, "w") as archive:
            for path in sorted(Path(folder).iterdir()):
                archive.write(path, path.name)
