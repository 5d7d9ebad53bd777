"""A job, whose path carries its identity.

The key hashes everything that the result depends on: the stage's arguments, the content of the user's
files, the keys upstream, the code that runs and the libraries' versions. So a file that exists is
right, and a changed job is one whose file is missing.

What the user's code reads cannot be found out. Unless the user lists it, the job's key also holds a word that is new
in every run. A model is the exception: it is built before the jobs are planned, and keyed by its content.
"""

import json
import secrets
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from qrl.core.fingerprint import STAMP_AT_IMPORT, digest, file_digest
from qrl.core.settings import Settings
from qrl.scheduling.outputs import BUNDLED
from qrl.scheduling.provenance import NUMERICAL, library_version
from qrl.scheduling.schedule import ScheduledJob
from qrl.scheduling.spec import RESULTS, JobSpec
from qrl.scheduling.syntax import syntax_digest

_SUFFIXES = dict.fromkeys(BUNDLED, ".zip") | {"publish_report": ".done"}
_THIS_RUN = secrets.token_hex(10)


class FileDigests:
    """The digests of the user's files as of one moment, since it reads each once."""

    def __init__(self) -> None:
        self._digest, self._found = cache(file_digest), dict[tuple[Any, ...], dict[str, str]]()

    def of(self, settings: Settings) -> dict[str, str]:
        named = (settings.code_folder(), getattr(settings, "id", None), *settings.files())
        if named not in self._found:
            self._found[named] = {str(path): self._digest(path) for path in settings.inputs()}
        return self._found[named]


@dataclass(eq=False)
class Job:
    stage: str
    label: str  # for people; no part of the key
    arguments: dict[str, Any]  # plain data, dataclasses, `Settings`, and the jobs whose results it reads
    digests: FileDigests
    libraries: tuple[str, ...] = ()
    memory_mb: int = 1000
    outcomes: int = 0  # of its task, roughly
    threads: int = 1
    content: str | None = None  # the digest of its result, if that is known already
    inputs: list["Job"] = field(init=False, default_factory=list)
    files: dict[str, str] = field(init=False, default_factory=dict)
    code: list[Settings] = field(init=False, default_factory=list)  # the settings that run the user's code

    def __post_init__(self) -> None:
        code = [syntax_digest(f"qrl.stages.{name}") for name in (self.stage, "script")]
        code += [*map(library_version, NUMERICAL + self.libraries)]
        identity = json.dumps([self.stage, code, self.arguments], default=self._identify, sort_keys=True)
        self.may_read_anything = any(settings.may_read_anything for settings in self.code)
        self.key = self.content or digest(identity + (_THIS_RUN if self.may_read_anything else ""))
        self.is_reusable: bool = bool(self.content) or (
            not self.may_read_anything and all(job.is_reusable for job in self.inputs)
        )

    @cached_property
    def output(self) -> Path:
        return RESULTS / self.stage / f"{self.key}{_SUFFIXES.get(self.stage, '.npz')}"

    @property
    def spec_file(self) -> Path:
        return self.output.with_suffix(".json")

    def spec(self, output: Path | None = None) -> str:
        """`output` takes the place of its own."""
        code = digest(repr(sorted(self.files)) + repr([each.code_folder() for each in self.code])) if self.code else ""
        checks = self.files, code, bool(code) and not self.may_read_anything, self.content, STAMP_AT_IMPORT
        spec = JobSpec(self.label, str(output or self.output), self.arguments, *checks)
        return json.dumps(spec, default=_locate, indent=1)

    def scheduled(self) -> ScheduledJob:
        output, inputs = str(self.output), sorted({str(job.output) for job in self.inputs})
        return ScheduledJob(self.stage, self.label, output, inputs, self.threads, self.memory_mb, self.is_reusable)

    def _identify(self, item: Any) -> Any:
        if isinstance(item, Job):
            self.inputs.append(item)
            return item.key
        if not isinstance(item, Settings):
            return _parts(item)
        digests = self.digests.of(item)
        self.files |= digests
        if (folder := item.code_folder()) is not None:
            self.code.append(item)
        # Code may look at the names of its files, and at where it lies.
        files = [*digests.values()] if folder is None else [str(folder), digests]
        return [item.plain(), syntax_digest(type(item).__module__), files]


def _locate(item: Any) -> Any:
    if isinstance(item, Job):
        return {"result": str(item.output)}
    return item.plain(local=True) if isinstance(item, Settings) else _parts(item)


def _parts(item: Any) -> dict[str, Any]:
    return {part.name: getattr(item, part.name) for part in fields(item)}
