"""What a user waits for, in this checkout and in an earlier commit. The two take turns, as machines drift."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import heading, row, timed
from qrl.core.fingerprint import PACKAGE

TURNS = 2
RUN = [sys.executable, "-P", "-c", "from qrl.cli import main; main()", "run", "--cores", "2"]
# One learner's runs under thirty names, since only the report is timed.
LARGE_REPORT = """
import time, qrl
from dataclasses import replace
named = []
for seed in range(4):
    task = qrl.environment(kind="rooms", room_size=3, slip=0.2, layout_seed=seed)
    runs = qrl.learn(task, method="q_learning", steps=20_000, seeds=300, progress=False)
    experiments = (replace(runs.sequence.experiment, name=f"learner {number}") for number in range(30))
    named += [replace(runs, sequence=runs.sequence._replace(experiment=each)) for each in experiments]
began = time.process_time()
qrl.report(*named, path="large")
print(time.process_time() - began)
"""
KNOWING_NOTHING = """
import numpy as np, qrl
task = qrl.environment(kind="rooms", rows=10, columns=10, slip=0.2, rough=0.3, layout_seed=103, discount=0.998)
runs = qrl.learn(task, knows="nothing", steps=400_000, seeds=3, progress=False).results
print(np.median([runs.scale.when_solved(run.curve, "seconds") for run in runs.runs]))
"""
FIRST_CALLS = """
import qrl
task = qrl.environment(kind="rooms", room_size=4, slip=0.2)
qrl.solve(task), qrl.tree(task, depth=2)
"""
PROGRAMS = {
    "CPU for a report on 30 × 300 × 4 runs": LARGE_REPORT,
    "CPU until `qualitative`, knowing nothing, solves 10,180 states": KNOWING_NOTHING,
}


def measure(source: Path, folder: Path) -> dict[str, float]:
    """Seconds for the tutorial's study from nothing, and after one edit."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    tutorial = (PACKAGE.parent / "docs" / "tutorial.md").read_text("utf-8")
    for name, text in re.findall(r"cat > (\S+) <<'END'\n(.*?)END", tutorial, re.DOTALL):
        (folder / name).write_text(text)
    first = timed(lambda: call(RUN, source, folder))[0]
    table = folder / "commute.csv"
    table.write_text(table.read_text().replace("-14", "-13"))
    return {"The tutorial's study": first, "Again after one edit": timed(lambda: call(RUN, source, folder))[0]}


def from_nothing(command: list[str], source: Path, folder: Path) -> float:
    """No kernel is compiled yet. Those that it compiles stay for what follows."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(kernels_of(source, folder), ignore_errors=True)
    folder.mkdir()
    shutil.copy(source / "config.yaml", folder)
    return timed(lambda: call(command, source, folder))[0]


def kernels_of(source: Path, folder: Path) -> Path:
    return folder.with_name(f"kernels_{source.name}")


def call(command: list[str], source: Path, folder: Path) -> bytes:
    environment = os.environ | {"PYTHONPATH": str(source), "OPENBLAS_NUM_THREADS": "1"}
    environment["NUMBA_CACHE_DIR"] = str(kernels_of(source, folder))
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True).stdout


def main(revision: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        earlier, folder = Path(name, "earlier"), Path(name, "study")
        earlier.mkdir()
        archive = subprocess.check_output(["git", "archive", revision], cwd=PACKAGE.parent)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        sources = PACKAGE.parent, earlier
        first = {
            "The first `qrl.solve` and `qrl.tree`": [sys.executable, "-P", "-c", FIRST_CALLS],
            "The default study": RUN,
        }
        times = {work: [from_nothing(own, source, folder) for source in sources] for work, own in first.items()}
        turns = [[measure(source, folder) for source in sources] for _ in range(TURNS)]
        times |= {work: [min(turn[side][work] for turn in turns) for side in (0, 1)] for work in turns[0][0]}
        for work, program in PROGRAMS.items():
            times[work] = [float(call([sys.executable, "-P", "-c", program], source, folder)) for source in sources]

    heading("Seconds", "Work", "This checkout", revision, "Ratio")
    for work, (now, before) in times.items():
        row(work, f"{now:.1f}", f"{before:.1f}", f"{before / now:.1f}×")


if __name__ == "__main__":
    main(sys.argv[1])
