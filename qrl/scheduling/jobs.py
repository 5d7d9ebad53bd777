"""A job, whose path carries its identity.

The key hashes everything that the result depends on: the stage's arguments, the content of the user's
files, the keys upstream, the code that runs and the libraries' versions. So a file that exists is
right, whatever its age, and nothing else decides what reruns.
"""

import json
from dataclasses import InitVar, dataclass, field, fields
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qrl.fingerprint import digest, file_digest, syntax_digest
from qrl.scheduling.records import Records
from qrl.settings import Settings

RESULTS = Path("results")
NUMERICAL = ("numpy", "scipy", "numba")
DRAWING = ("pandas", "matplotlib", "networkx", "jinja2")
_SUFFIXES = dict.fromkeys(
    ["export_environment", "draw_task", "draw_environment", "draw_live", "draw_study", "write_report"], ".zip"
) | {"publish_report": ".done"}

library_version = cache(version)


@dataclass(frozen=True)
class JobSpec:
    """What a stage's script receives."""

    label: str
    output: str
    arguments: dict[str, Any]
    files: dict[str, str]  # the user's, with their digests
    record: str | None  # of what the user's code reads, if any runs
    reads_listed: bool  # whether the user has listed what it reads unseen


@dataclass(eq=False)
class Job:
    stage: str
    label: str  # for people; no part of the key
    arguments: dict[str, Any]  # plain data, dataclasses, `Settings`, and the jobs whose results it reads
    records: InitVar[Records]
    libraries: tuple[str, ...] = ()
    memory_mb: int = 1000
    threads: int = 1
    inputs: list["Job"] = field(init=False, default_factory=list)
    files: dict[str, str] = field(init=False, default_factory=dict)
    code: list[Settings] = field(init=False, default_factory=list)  # the settings that run the user's code
    record: Path | None = field(init=False, default=None)

    def __post_init__(self, records: Records) -> None:
        code = [syntax_digest(f"qrl.stages.{name}") for name in (self.stage, "script")]
        code += [*map(library_version, NUMERICAL + self.libraries)]
        self.key = digest(json.dumps([self.stage, code, self.arguments], default=self._identify, sort_keys=True))
        if self.code:
            self.record = records.find(RESULTS / self.stage, self.key)
            self.key = self.record.name.partition(".")[0]

    @cached_property
    def output(self) -> Path:
        return RESULTS / self.stage / f"{self.key}{_SUFFIXES.get(self.stage, '.npz')}"

    @property
    def spec_file(self) -> Path:
        return self.output.with_suffix(".json")

    def spec(self) -> str:
        record = None if self.record is None else str(self.record)
        listed = all(getattr(code, "reads", None) for code in self.code)
        spec = JobSpec(self.label, str(self.output), self.arguments, self.files, record, listed)
        return json.dumps(spec, default=_locate, indent=1)

    def _identify(self, item: Any) -> Any:
        if isinstance(item, Job):
            self.inputs.append(item)
            return item.key
        if not isinstance(item, Settings):
            return _parts(item)
        digests = {str(path): file_digest(path) for path in item.files()}
        self.files |= digests
        if (folder := item.code_folder()) is not None:
            self.code.append(item)
        return [item.plain(), str(folder), syntax_digest(type(item).__module__), *digests.values()]


def _locate(item: Any) -> Any:
    if isinstance(item, Job):
        return {"result": str(item.output)}
    return item.plain(local=True) if isinstance(item, Settings) else _parts(item)


def _parts(item: Any) -> dict[str, Any]:
    return {part.name: getattr(item, part.name) for part in fields(item)}
