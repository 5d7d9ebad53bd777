"""Looking after `results/`: what must be redone, the job specs, the index, and pruning."""

import csv
import re
import zipfile
from pathlib import Path

from qrl.core.spreadsheet import protect
from qrl.core.storage import atomically
from qrl.scheduling.plan import Plan
from qrl.scheduling.publishing import is_published, keep
from qrl.scheduling.spec import RESULTS

_OURS = re.compile(r"[0-9a-f]{20}\.(npz|zip|done|json|log)(\.\w+\.partial)?")
_INDEX = RESULTS / "index.csv"
_INDEX_HEADER = "stage,about,result,settings\r\n"


def unsound_results(plan: Plan) -> set[Path]:
    """Returns those that are cut off, and the mark of a report that is no longer in place."""
    return {
        job.output
        for job in plan.jobs.values()
        if job.output.exists()
        and not (is_published(job.key) if job is plan.publish else zipfile.is_zipfile(job.output))
    }


def write_specs(plan: Plan) -> None:
    """Leaves each job's settings beside its result, and lists them all in `index.csv`."""
    for job in plan.jobs.values():
        with atomically(job.spec_file) as partial:
            partial.write_text(job.spec())
    if _INDEX.exists() and not (_INDEX.is_file() and _INDEX.read_bytes().startswith(_INDEX_HEADER.encode())):
        keep(_INDEX)
    with atomically(_INDEX) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        rows = sorted((job.stage, protect(job.label), job.output, job.spec_file) for job in plan.jobs.values())
        file.write(_INDEX_HEADER)
        csv.writer(file).writerows(rows)


def unused_files(keys: set[str]) -> list[Path]:
    return [
        path
        for path in sorted(RESULTS.glob("*/*"))
        if (match := _OURS.fullmatch(path.name)) and (match[2] or path.name.split(".")[0] not in keys)
    ]
