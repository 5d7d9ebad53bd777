"""Runs Snakemake behind one progress bar. Its own log is shown only where that says more."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tqdm import tqdm

from qrl.core.progress import MARK
from qrl.scheduling.workers import guard, signal_text

_PROGRESS = re.compile(r"(\d+) of (\d+) steps \(.*\) done")
_TOTAL = re.compile(r"total +(\d+)")


def run_quietly(command: list[str], environment: dict[str, str]) -> int:
    """Returns its exit status."""
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=environment, errors="replace", process_group=0, **streams) as child:
            for number in (signal.SIGINT, signal.SIGTERM):  # Snakemake then tidies up
                signal.signal(number, lambda received, _: child.send_signal(received))
            threading.Thread(target=_end_its_helpers, args=[child], daemon=True).start()
            assert child.stderr is not None
            with guard(f"kill {child.pid}", process_group=0) as watching:
                log, ran = _follow(child.stderr)
                watching.kill()
        printed.seek(0)
        print(printed.read(), end="", flush=True)
    if child.returncode < 0:
        print(f"Error: the run {signal_text(child.returncode)}", file=sys.stderr)
        return 128 - child.returncode
    if child.returncode:
        print(_reason(log), end="", file=sys.stderr)
    elif "Nothing to be done" in log:
        print("Nothing has changed, so the results stand as they are.")
    elif not ran:
        print(log, end="", file=sys.stderr)
    return child.returncode


def _end_its_helpers(child: "subprocess.Popen[str]") -> None:
    """A simulator that planning made may have started a process that it never stops, which would hold the log open."""
    child.wait()
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)


def _follow(lines: Iterable[str]) -> tuple[str, bool]:
    """Returns the log, and whether any job was due."""
    log, bar = [], None
    for line in lines:
        if line.startswith(MARK):  # a job's own bar
            if bar is None:
                print(line.rstrip(), end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)
            else:
                bar.set_postfix_str(line.rstrip().split("[")[0].removeprefix(MARK), refresh=False)
                bar.update(0)
            continue
        log.append(line)
        if bar is None and (total := _TOTAL.fullmatch(line.strip())):
            form = "{l_bar}{bar}| {n_fmt} of {total_fmt} jobs, {elapsed}{postfix}"
            bar = tqdm(total=int(total[1]), bar_format=form, mininterval=0.1 if sys.stderr.isatty() else 20, miniters=0)
        elif bar is not None and (done := _PROGRESS.fullmatch(line.strip())):
            bar.set_postfix_str("", refresh=False)
            bar.update(int(done[1]) - bar.n)
    if bar is not None:
        bar.close()
    return "".join(log), bar is not None


def _reason(log: str) -> str:
    """qrl's own messages come after Snakemake's last words."""
    if "Terminating processes on user request" in log:
        return "Stopped. The finished jobs are kept.\n"
    _, found, message = f"\n{log}".rpartition("\nWorkflowError")[2].partition("\nError: ")
    return f"Error: {message}" if found else log
