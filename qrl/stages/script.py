"""Runs a stage as a job: loads its arguments by their annotations, calls it, and saves its result."""

import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_type_hints

from qrl.dependencies import UNSEEN, Recorder, answer, are_current
from qrl.environments.base import Environment
from qrl.environments.registry import parse_environment
from qrl.errors import InputError, blaming, short_errors
from qrl.fingerprint import file_digest
from qrl.learning.base import Learner
from qrl.learning.registry import parse_learner
from qrl.scheduling.jobs import JobSpec
from qrl.scheduling.records import read_record, write_record
from qrl.storage import atomically, load, rebuild, save


def run(stage: Callable[..., Any], spec_file: Path) -> None:
    with short_errors():
        spec = JobSpec(**json.loads(spec_file.read_bytes()))
        output, hints = Path(spec.output), get_type_hints(stage)
        with blaming(spec.label):
            arguments = {name: rebuild(hints[name], given, _resolve) for name, given in spec.arguments.items()}
            with _recording(spec):
                if output.suffix == ".npz":
                    save(output, stage(**arguments))
                elif output.suffix == ".zip":
                    with bundle(output) as folder:
                        stage(**arguments, folder=folder)
                else:
                    stage(**arguments, mark=output)
            for name, digest in spec.files.items():
                if file_digest(Path(name)) != digest:
                    output.unlink()
                    raise InputError(f"{Path(name).name} changed during the run; run again")


def _resolve(kind: Any, given: dict[str, Any]) -> Any:
    """Settings, or another job's result."""
    if kind in (Environment, Learner):
        return parse_environment(given) if kind is Environment else parse_learner(given)
    if list(given) == ["result"]:
        return Path(given["result"]) if kind is Path else load(given["result"], kind)
    return None


@contextmanager
def _recording(spec: JobSpec) -> Iterator[None]:
    """Notes what the user's code reads, in a job that runs any."""
    if spec.record is None:
        yield
        return
    record = Path(spec.record)
    if not are_current(read_record(record) or {}, answer):  # other results rest on what it read last time
        raise InputError("something that its code reads changed during the run; run again")
    recorder = Recorder()
    yield
    if spec.reads_listed:
        recorder.found.pop(UNSEEN, None)
    write_record(record, recorder.found)


@contextmanager
def bundle(output: Path) -> Iterator[Path]:
    """Yields a folder whose files become one result."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        with atomically(output) as partial, zipfile.ZipFile(partial, "w") as archive:
            for path in sorted(Path(folder).rglob("*")):
                archive.write(path, path.relative_to(folder))
