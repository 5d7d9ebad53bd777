"""No run hangs, and no process outlives it."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

SIMULATOR = """
import ctypes, multiprocessing, pathlib, subprocess, time
import gymnasium


class Remote(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, fault):
        self.fault, self.seed = fault, None
        self.helper = multiprocessing.Process(target=time.sleep, args=[600])
        self.helper.start()
        if not fault:
            subprocess.Popen(["sleep", "600"])  # which it forgets

    def reset(self, *, seed=None, options=None):
        self.seed = self.seed if seed is None else seed
        return 0, {}

    def step(self, action):
        if self.seed == 1:
            exec(self.fault)
        return 1, 1.0, True, False, {}

    def close(self):
        self.helper.kill()
        self.helper.join()


gymnasium.register("Remote-v0", Remote)
"""
STUDY = """
seeds: 2
environments:
  remote: {{kind: gymnasium, id: "remote:Remote-v0", options: {{fault: "{}"}},
    steps: 9, episodes: 2, tree: false, reads: []}}
learners:
  plain: {{method: q_learning}}
"""


def start(folder, fault):
    (folder / "remote.py").write_text(SIMULATOR)
    (folder / "config.yaml").write_text(STUDY.format(fault))
    command = [sys.executable, "-c", "from qrl.cli import main; main()", "run", "config.yaml", "learning", "-k", "-c1"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def soon(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_deserted(folder):
    return all(process.info["cwd"] != str(folder) for process in psutil.process_iter(["cwd"]))


def test_a_simulator_with_a_helper_process_finishes(tmp_path):
    running = start(tmp_path, "")
    errors = running.communicate(timeout=120)[1]
    assert running.returncode == 0, errors
    soon(lambda: is_deserted(tmp_path))


def test_a_crash_gives_one_line_and_finished_seeds_are_kept(tmp_path):
    lines = start(tmp_path, "ctypes.string_at(0)").communicate(timeout=120)[1].splitlines()
    (line,) = (line for line in lines if line and " jobs, " not in line)
    assert line == "Error: plain on remote, seed 1: its process was ended by SIGSEGV (Segmentation fault)"
    assert len([*tmp_path.glob("results/learn_primary/*.npz")]) == 1
    soon(lambda: is_deserted(tmp_path))


@pytest.mark.parametrize("blow", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("victim", ["qrl", "snakemake"])
def test_no_process_outlives_a_killed_run(tmp_path, victim, blow):
    running = start(tmp_path, "pathlib.Path('stuck').touch(); time.sleep(600)")
    soon(Path(tmp_path / "stuck").exists)
    (snakemake,) = (child for child in psutil.Process(running.pid).children() if "snakemake" in child.cmdline())
    (running if victim == "qrl" else snakemake).send_signal(blow)
    running.communicate(timeout=120)
    soon(lambda: is_deserted(tmp_path))
