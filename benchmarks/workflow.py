"""The workflow's own times: from nothing, with nothing to do, a large dry run, and two cores against one."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks.timing import heading, row, timed
from qrl.core.fingerprint import PACKAGE

ROOMS = {f"rooms_{seed}": {"kind": "rooms", "slip": 0.2, "layout_seed": seed} for seed in range(3)}
NINE = {"alpha": [0.1, 0.3, 0.5], "epsilon": [0.05, 0.1, 0.2]}
METHODS = ("q_learning", "sarsa", "q_lambda", "dyna_q")
WIDE = {"seeds": 100, "environments": ROOMS, "learners": {name: {"method": name, **NINE} for name in METHODS}}
LONG = {
    "seeds": 30,
    "environments": {name: ROOMS[name] | {"steps": 20_000_000} for name in list(ROOMS)[:2]},
    "learners": {name: {"method": name} for name in METHODS[:2]},
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("qrl", "workflow", "profiles"):  # a copy, so that no kernel is compiled yet
            shutil.copytree(PACKAGE.parent / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
        for part in ("Snakefile", "config.yaml"):
            shutil.copy(PACKAGE.parent / part, folder)
        for file, study in (("wide.yaml", WIDE), ("long.yaml", LONG)):
            (folder / file).write_text(yaml.safe_dump(study))

        def seconds(options: str) -> float:
            command = [sys.executable, "-m", "snakemake", *options.split()]
            return timed(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))[0]

        heading("The workflow", "Work", "Seconds")
        row("The default study from nothing, on 2 cores", f"{seconds('--cores 2'):.0f}")
        row("The same again", f"{seconds('--cores 2'):.1f}")
        row("A dry run of 3 × 4 × 9 candidates and 100 seeds", f"{seconds('-n --configfile wide.yaml'):.1f}")
        one, two = (seconds(f"--cores {cores} --directory on_{cores} --configfile long.yaml") for cores in (1, 2))
        row("2.4 billion steps on 1 core, and on 2", f"{one:.0f} and {two:.0f}: {one / two:.2f}×")


if __name__ == "__main__":
    main()
