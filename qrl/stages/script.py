"""Runs a stage as a job: loads its arguments by their annotations, calls it, and saves its result."""

import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_type_hints

from qrl.agents.learner import Learner
from qrl.agents.registry import parse_learner
from qrl.core.errors import InputError, blaming, short_errors
from qrl.core.fingerprint import STAMP_AT_IMPORT, file_digest, source_stamp
from qrl.core.settings import Settings, validate
from qrl.core.storage import atomically, load, rebuild, save
from qrl.core.user_code import UserCode
from qrl.environments.base import Environment
from qrl.environments.registry import parse_environment
from qrl.scheduling.spec import JobSpec


def stage_named(name: str) -> Callable[..., Any]:
    return getattr(import_module(f"qrl.stages.{name}"), name)


def run(stage: Callable[..., Any], spec_file: Path) -> None:
    with short_errors():
        spec = JobSpec(**json.loads(spec_file.read_bytes()))
        output, hints = Path(spec.output), get_type_hints(stage)
        with blaming(spec.label):
            arguments = {name: rebuild(hints[name], given, _resolve) for name, given in spec.arguments.items()}
            if output.suffix == ".npz":
                result = stage(**arguments)
                _require_as_planned(spec)
                save(output, result)
            elif output.suffix == ".zip":
                with bundle(output) as folder:
                    stage(**arguments, folder=folder)
                    _require_as_planned(spec)
            else:
                stage(**arguments, mark=output)
            if spec.content is not None and file_digest(output) != spec.content:
                output.unlink()
                raise InputError(
                    "its code built another model than a moment ago; seed its random numbers, and run again"
                )


def _require_as_planned(spec: JobSpec) -> None:
    """A result must not be stored under a key that does not describe it."""
    if not spec.source_stamp == STAMP_AT_IMPORT == source_stamp():
        raise InputError("qrl's own source changed during the run; run again")
    for name, digest in spec.files.items():
        if not Path(name).is_file() or file_digest(Path(name)) != digest:
            raise InputError(f"{Path(name).name} changed during the run; run again")
    if spec.lists_reads:
        unlisted = {Path(name).resolve() for name in UserCode.imported} - {Path(name).resolve() for name in spec.files}
        if unlisted:
            raise InputError(f"reads: no import statement leads qrl to {min(unlisted)}, which the code loads; list it")


def _resolve(kind: Any, given: dict[str, Any]) -> Any:
    """Settings, or another job's result."""
    if isinstance(kind, type) and issubclass(kind, Environment | Learner):
        return parse_learner(given) if kind is Learner else parse_environment(given)
    if isinstance(kind, type) and issubclass(kind, Settings):
        return validate(kind, given)
    if list(given) == ["result"]:
        kind = get_args(kind)[0] if get_args(kind)[1:] == (NoneType,) else kind
        return Path(given["result"]) if kind is Path else load(given["result"], kind)
    return None


@contextmanager
def bundle(output: Path) -> Iterator[Path]:
    """Yields a folder whose files become one result."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        with atomically(output) as partial, zipfile.ZipFile(partial, "w") as archive:
            for path in sorted(Path(folder).rglob("*")):
                archive.write(path, path.relative_to(folder))
