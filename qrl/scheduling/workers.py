"""Processes that carry out jobs. Starting Python and loading the kernels takes longer than most jobs, so they stay on.

One that has run some code of the user's gets no other job than more of that code, which may have changed anything in
it. Each leads a process group, so that whatever a simulator starts ends with it.
"""

import atexit
import json
import os
import select
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from qrl.core.fingerprint import PACKAGE

_MOST_IDLE = 4  # before another is started, as each holds some 300 MB
_ONE_THREAD = dict.fromkeys([f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")], "1")


def guard(action: str, process_group: int) -> "subprocess.Popen[bytes]":
    """Starts a shell that runs `action` once this process is gone, even by SIGKILL: its input then ends."""
    quiet = subprocess.DEVNULL
    command = ["/bin/sh", "-c", f"read _; {action}"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=process_group)


def signal_text(status: int) -> str:
    """Says which signal ended a process."""
    ended = signal.Signals(-status)
    hint = ", perhaps for lack of memory" if ended == signal.SIGKILL else ""
    return f"was ended by {ended.name} ({signal.strsignal(ended)}){hint}"


def error_in(log: Path) -> str:
    """Returns a failed job's message, if it left one."""
    _, found, message = f"\n{log.read_text('utf-8', 'replace')}".rpartition("\nError: ")
    return message.rstrip() if found else ""


class _Worker:
    def __init__(self) -> None:
        # -P keeps a user's random.py from shadowing a library. The path is that of the source that the keys came from.
        path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": path, "PYTHONHASHSEED": "0"}
        command, pipe = [sys.executable, "-P", "-m", "qrl.stages.worker"], subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, process_group=0, bufsize=0)
        self.guard, self.code = guard("kill -s KILL 0", self.process.pid), ""

    def ask(self, *request: Any) -> bool:
        assert self.process.stdin is not None and self.process.stdout is not None
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
        # A helper that it started may hold the pipe open after its death.
        while not select.select([self.process.stdout], [], [], 0.5)[0]:
            if self.process.poll() is not None:
                return False
        if not (succeeded := self.process.stdout.read(1) == b"."):
            self.process.wait()
        return succeeded

    def kill(self) -> None:
        """Its results are written whole, and tearing down numba would take half a second."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with self.process, self.guard:
            pass


class Workers:
    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._lock, self._stopped = threading.RLock(), False
        atexit.register(self.stop)

    def prepare(self, count: int) -> None:
        """Starts workers early, so that they import their libraries while the study is planned."""
        self._idle += [_Worker() for _ in range(count)]

    def carry_out(self, stage: str, spec_file: Path, log: Path, threads: int) -> bool:
        """Returns whether it succeeded. Several threads may call this at once."""
        spec = json.loads(spec_file.read_bytes())
        with self._lock:
            if self._stopped:
                return False
            self._busy.add(worker := self._take(spec["code"]))
        succeeded = worker.ask(stage, str(spec_file), str(log), threads)
        with self._lock:
            self._busy.remove(worker)
            if succeeded and not self._stopped:
                self._idle.append(worker)
                return True
        worker.close()
        if worker.process.returncode < 0 and not self._stopped:
            with log.open("a", encoding="utf-8") as file:
                print(f"\nError: {spec['label']}: its process {signal_text(worker.process.returncode)}", file=file)
        return succeeded

    def stop(self) -> None:
        """Stops all workers for good, with any job under way."""
        with self._lock:
            self._stopped = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()

    def stop_on_signals(self) -> None:
        """Ctrl-C does not reach their process groups, and on SIGTERM Snakemake would wait for their jobs."""

        def interrupt(*_: object) -> None:
            self.stop()
            raise KeyboardInterrupt

        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN and threading.current_thread() is threading.main_thread():
                signal.signal(number, interrupt)

    def _take(self, code: str) -> _Worker:
        fitting = [worker for wanted in ("", code) for worker in self._idle if worker.code == wanted]
        if fitting:
            self._idle.remove(worker := fitting[-1])
        else:
            if len(self._idle) >= _MOST_IDLE:
                self._idle.pop(0).close()
            worker = _Worker()
        worker.code = code
        return worker
