"""The Slurm profile's commands: `submit LOG SBATCH_ARGUMENTS...` and `status JOB_ID`.

Snakemake asks about each job by itself, so the answers come from one listing of the queue that is kept for a few
seconds. A job that ran out of time is given twice as much when it is submitted again.

Snakemake's own Slurm executor needs newer NumPy and pandas than qrl does, and waits for ever if it cannot read the
queue. This file imports nothing from qrl, as it is started for each question.
"""

import getpass
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

_FOLDER = Path(".snakemake/slurm")
_SQUEUE = ("squeue", "--noheader", "--all", "--states=all", "--format=%i|%T|%l|%r|%k")
_FRESH = 5  # seconds
_PATIENCE = 600  # seconds for which the controller may be down
_FAILED = ("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT")
# A limit on one job, unlike one on all of a user's, is not lifted by waiting.
_FOR_EVER = re.compile(
    r"Partition(Time|Node)Limit|PartitionConfig|(QOS|Assoc)(Max\w+Per(Job|Node)|Min)|Invalid|AccountNotAllowed|QOSNotAllowed|BadConstraints|MaxMemPerLimit"
)


def submit(log: str, arguments: list[str]) -> None:
    """The log is named after the job's key, which its retries share."""
    longer = _limit_file(Path(log).stem)
    limit = [f"--time={longer.read_text()}"] if longer.exists() else []
    os.execvp("sbatch", ["sbatch", "--parsable", f"--comment={Path(log).stem}", *limit, *arguments])


def status(job: str) -> str:
    jobs = _queue(job := job.partition(";")[0])
    if jobs is None:
        return "running"
    if job not in jobs:  # Slurm has forgotten it, so its output decides
        return "success"
    state, limit, reason, key = jobs[job]
    if state == "TIMEOUT" and limit[0].isdigit():  # and not UNLIMITED, where the limit was another's
        _limit_file(key).write_text(str(2 * minutes(limit)))
    if state == "PENDING" and _FOR_EVER.match(reason):
        subprocess.run(["scancel", job], check=False)
        _reason_file(key).write_text(f"\nError: Slurm would never start job {job}, for the reason {reason}\n")
        _limit_file(key).unlink(missing_ok=True)
        return "failed"
    return "success" if state == "COMPLETED" else "failed" if state in _FAILED else "running"


def minutes(limit: str) -> int:
    """Reads squeue's [days-][hours:]minutes:seconds."""
    days, _, clock = limit.rpartition("-")
    hours, whole, seconds = [0, *map(int, clock.split(":"))][-3:]
    return 1440 * int(days or 0) + 60 * hours + whole + (seconds > 0)


def _queue(job: str) -> dict[str, list[str]] | None:
    """Returns None while squeue fails. A listing that lacks the job may be older than it, and is made anew."""
    path, now = _FOLDER / f"queue-{os.environ['QRL_RUN']}.json", time.time()
    last = json.loads(path.read_bytes() if path.exists() else json.dumps({"asked": 0, "jobs": {}}))
    if now - last["asked"] < _FRESH and (last["jobs"] is None or job in last["jobs"]):
        return last["jobs"]
    listing = subprocess.run([*_SQUEUE, f"--user={getpass.getuser()}"], capture_output=True, text=True)
    failing_since = last["failing_since"] if last["jobs"] is None else now
    if listing.returncode and now - failing_since > _PATIENCE:
        sys.exit(f"Error: squeue has failed for {_PATIENCE // 60} minutes: {listing.stderr.strip()}")
    rows = [line.strip().split("|", 4) for line in listing.stdout.splitlines()]
    jobs = None if listing.returncode else {row[0]: row[1:] for row in rows}
    _FOLDER.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"asked": now, "failing_since": failing_since, "jobs": jobs}))
    return jobs


def _limit_file(key: str) -> Path:
    """It holds for one run, so that the next begins with SBATCH_TIMELIMIT again."""
    return _FOLDER / f"{key}-{os.environ['QRL_RUN']}.minutes"


def _reason_file(key: str) -> Path:
    """Returns the job's log, where qrl looks for why it failed."""
    spec = next(Path("results").glob(f"*/{key}.json"), _FOLDER / key)
    return spec.with_suffix(".log")


if __name__ == "__main__":
    if sys.argv[1] == "submit":
        submit(sys.argv[2], sys.argv[3:])
    print(status(sys.argv[2]))
