"""Q-learning's speed in this checkout, beside that of an earlier commit. The two take turns, as machines drift."""

import json
import os
import subprocess
import sys
import tempfile

from benchmarks.q_learning import ALPHA, TASKS
from benchmarks.timing import heading, row
from qrl.core.fingerprint import PACKAGE

STEPS, TURNS = 10**8, 5
PROGRAM = f"""
import json, sys, time, qrl
task = qrl.environment(kind="gymnasium", **json.loads(sys.argv[1]))
for steps in (10, {STEPS}):
    began = time.perf_counter()
    qrl.learn(task, method="q_learning", alpha={ALPHA}, alpha_decay=0, steps=steps, seeds=1, progress=False)
print({STEPS} / (time.perf_counter() - began))
"""


def speed(folder: str, keys: dict) -> float:
    command = [sys.executable, "-P", "-c", PROGRAM, json.dumps(keys)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": folder}))


def main(revision: str) -> None:
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", revision, "qrl"], cwd=PACKAGE.parent)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        heading("Q-learning, steps a second", "Task", "This checkout", revision, "Ratio")
        for name, keys in TASKS.items():
            turns = [[speed(folder, keys) for folder in (str(PACKAGE.parent), earlier)] for _ in range(TURNS)]
            now, before = map(max, zip(*turns, strict=True))
            row(name, f"{now:,.0f}", f"{before:,.0f}", f"{now / before:.2f}×")


if __name__ == "__main__":
    main(sys.argv[1])
