"""Runs the real workflow on a tiny study."""

import html
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENVIRONMENT = "a b; touch $(x) & 'é'"
LEARNER = "=<script>alert(1)</script> $\\bad_ & 100%"
MAP = "S..#...\n.......\n*..#..G\n"
STUDY = rf"""
seeds: 5
tuning_seeds: 2
environments:
  "{ENVIRONMENT}": {{kind: map, path: ma carte.txt, slip: 0.1, steps: 3000, tree: false}}
learners:
  '{LEARNER}': {{method: q_learning, alpha: 0.5}}
  published: {{method: q_learning, shaping: manual_reward, merge: {{episode: 20, clusters: 3}}}}
"""


class Study:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.reports = self.out / "reports"

    def write(self, config, grid=MAP):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "study.yaml").write_text(config, "utf-8")
        (self.folder / "ma carte.txt").write_text(grid)

    def start(self, *options, cores=1, **process):
        command = [sys.executable, "-m", "snakemake", *options, "--cores", str(cores), "--directory", self.out]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([*command, "--configfile", self.folder / "study.yaml"], cwd=ROOT, **pipes, **process)

    def run(self, *options, fails=False, **process):
        """Returns what it printed."""
        running = self.start(*options, **process)
        output = running.communicate(timeout=500)[0]
        assert bool(running.returncode) == fails, output
        return output

    def tables(self):
        paths = [*self.reports.glob("*.csv"), *self.reports.glob("*/*.csv")]
        return {path.relative_to(self.reports): path.read_bytes() for path in paths if path.name != "timing.csv"}

    def results(self, pattern="*/*.npz"):
        """When each was written."""
        return {path: path.stat().st_mtime_ns for path in (self.out / "results").glob(pattern)}


def stages(output):
    """Those that a run finished."""
    return set(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", output)) - {"all"}


def shell(commands, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def follow_tutorial(name, folder, then=""):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / name).read_text("utf-8"), re.DOTALL)
    return shell("".join(blocks) + then, folder)


def visible_text(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page.read_text("utf-8"), flags=re.DOTALL))
