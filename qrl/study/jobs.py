"""A job, whose path carries its identity.

The key hashes everything that the result depends on: the settings that the stage uses, the content of
the user's files, the keys upstream, the source that runs and the libraries' versions. So a file that
exists is right, whatever its age, and nothing else decides what reruns.
"""

import json
from dataclasses import InitVar, dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qrl.fingerprint import digest, file_digest, source_digest
from qrl.settings import Settings
from qrl.study.records import Records

RESULTS = Path("results")
NUMERICAL = ("numpy", "scipy", "numba")
DRAWING = ("pandas", "matplotlib", "seaborn", "networkx", "jinja2")

library_version = cache(version)


@dataclass(eq=False)
class Job:
    stage: str
    label: str  # for people; no part of the key
    settings: dict[str, Any]  # plain data, `Settings`, and the jobs whose results it reads
    records: InitVar[Records]
    libraries: tuple[str, ...] = ()
    suffix: str = ".npz"
    memory_mb: int = 1000
    threads: int = 1
    inputs: list["Job"] = field(init=False, default_factory=list)
    files: dict[str, str] = field(init=False, default_factory=dict)  # the user's, with their digests
    record: Path | None = field(init=False, default=None)  # of what the user's code reads, if any runs

    def __post_init__(self, records: Records) -> None:
        self._code: list[Settings] = []
        code = [source_digest(f"qrl.stages.{self.stage}"), *map(library_version, NUMERICAL + self.libraries)]
        self.key = digest(json.dumps([self.stage, code, self.settings], default=self._identify, sort_keys=True))
        if self._code:
            self.record = records.find(RESULTS / self.stage, self.key)
            self.key = self.record.name.partition(".")[0]

    @cached_property
    def output(self) -> Path:
        return RESULTS / self.stage / f"{self.key}{self.suffix}"

    @property
    def order_file(self) -> Path:
        return self.output.with_suffix(".json")

    def order(self) -> str:
        """What the stage's script receives."""
        order = {"label": self.label, "output": self, "files": self.files, "settings": self.settings}
        if self.record is not None:
            order |= {
                "record": str(self.record),
                "reads_listed": all(getattr(code, "reads", None) for code in self._code),
            }
        return json.dumps(order, default=_locate, indent=1)

    def _identify(self, item: "Job | Settings") -> Any:
        if isinstance(item, Job):
            self.inputs.append(item)
            return item.key
        digests = {str(path): file_digest(path) for path in item.files()}
        self.files |= digests
        if (folder := item.code_folder()) is not None:
            self._code.append(item)
        return [item.plain(), str(folder), source_digest(type(item).__module__), *digests.values()]


def _locate(item: Job | Settings) -> Any:
    return str(item.output) if isinstance(item, Job) else item.plain(local=True)
