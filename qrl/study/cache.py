"""Looking after `results/`: what must be redone, the orders for it, the index, and pruning."""

import csv
import re
import zipfile
from pathlib import Path

from qrl.spreadsheet import protect
from qrl.study.jobs import RESULTS
from qrl.study.plan import Plan
from qrl.study.publishing import is_published
from qrl.study.store import atomically

_OURS = re.compile(r"[0-9a-f]{20}\.(npz|zip|done|json|log)(\.\w+\.partial)?")


def discard_unsound(plan: Plan) -> None:
    """Removes cut-off results, and the mark of a report that is no longer in place."""
    for job in plan.jobs.values():
        if job.output.exists() and not (
            is_published(job.key) if job is plan.publish else zipfile.is_zipfile(job.output)
        ):
            job.output.unlink(missing_ok=True)


def write_orders(plan: Plan) -> None:
    """Leaves each job's settings beside its result, and lists them all in `index.csv`."""
    for job in plan.jobs.values():
        with atomically(job.order_file) as partial:
            partial.write_text(job.order())
    with (
        atomically(RESULTS / "index.csv") as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        rows = sorted((job.stage, protect(job.label), job.output, job.order_file) for job in plan.jobs.values())
        csv.writer(file).writerows([("stage", "about", "result", "settings"), *rows])


def unused_files(keys: set[str]) -> list[Path]:
    return [
        path
        for path in sorted(RESULTS.glob("*/*"))
        if (match := _OURS.fullmatch(path.name)) and (match[2] or path.name.split(".")[0] not in keys)
    ]
