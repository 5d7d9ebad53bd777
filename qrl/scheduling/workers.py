"""Processes that carry out jobs. Starting Python and loading the kernels takes longer than most jobs, so they stay on.

A job that runs the user's code gets a process of its own, in which all that the code reads and imports is recorded.
"""

import atexit
import json
import os
import subprocess
import sys
from collections import deque
from pathlib import Path

from qrl.fingerprint import PACKAGE

_ONE_THREAD = dict.fromkeys([f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")], "1")


class Workers:
    def __init__(self) -> None:
        self._idle: deque[subprocess.Popen[str]] = deque()
        atexit.register(self._dismiss)

    def prepare(self, count: int) -> None:
        """So that they import their libraries while the study is planned."""
        self._idle += [_start() for _ in range(count)]

    def carry_out(self, stage: str, spec: Path, log: Path, threads: int) -> bool:
        """Whether it succeeded. Several threads may call this at once."""
        alone = json.loads(spec.read_bytes())["record"] is not None
        try:
            worker = _start() if alone else self._idle.pop()
        except IndexError:
            worker = _start()
        assert worker.stdin is not None and worker.stdout is not None
        try:
            print(json.dumps([stage, str(spec), str(log), threads]), file=worker.stdin, flush=True)
            succeeded = worker.stdout.readline() == "done\n"
        except BrokenPipeError:
            succeeded = False
        if succeeded and not alone:
            self._idle.append(worker)
        else:
            _stop(worker)
        return succeeded

    def _dismiss(self) -> None:
        while self._idle:
            _stop(self._idle.pop())


def _start() -> "subprocess.Popen[str]":
    """-P keeps a user's random.py from shadowing a library. The path is that of the source that the keys came from."""
    path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command, environment = [sys.executable, "-P", "-m", "qrl.stages.worker"], os.environ | _ONE_THREAD
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment | {"PYTHONPATH": path})


def _stop(worker: "subprocess.Popen[str]") -> None:
    worker.kill()  # its results are written whole, and tearing down numba would take half a second
    worker.communicate()
