"""All that Snakemake needs to know of a plan. A cluster's nodes read this and not the config, which may change."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from qrl.core.storage import atomically
from qrl.scheduling.spec import RESULTS
from qrl.scheduling.workers import error_in

_FILE = RESULTS / ".schedule.json"


@dataclass(frozen=True)
class ScheduledJob:
    stage: str
    label: str
    output: str
    inputs: list[str]
    threads: int
    memory_mb: int
    is_reusable: bool = True


@dataclass(frozen=True)
class Schedule:
    jobs: dict[str, ScheduledJob]  # by key

    @classmethod
    def load(cls) -> "Schedule":
        return cls({key: ScheduledJob(**job) for key, job in json.loads(_FILE.read_bytes()).items()})

    def save(self) -> None:
        """Replaces the last schedule, and deletes the results that were for that run alone."""
        for key, job in (self.load().jobs if _FILE.exists() else {}).items():
            for path in [] if job.is_reusable or key in self.jobs else (RESULTS / job.stage).glob(f"{key}.*"):
                path.unlink()
        with atomically(_FILE) as partial:
            partial.write_text(json.dumps(asdict(self)["jobs"]))

    @property
    def last(self) -> ScheduledJob:
        return next(job for job in self.jobs.values() if job.stage == "publish_report")

    def errors(self) -> str:
        """Returns the message of each job that has failed since the schedule was saved."""
        logs = [Path(job.output).with_suffix(".log") for job in self.jobs.values() if not Path(job.output).exists()]
        recent = [log for log in logs if log.exists() and log.stat().st_mtime >= _FILE.stat().st_mtime]
        return "".join(f"\nError: {message}\n" for message in dict.fromkeys(map(error_in, recent)) if message)
