"""Carries out the jobs that it is sent, one after the other. A job that fails ends it."""

import gc
import json
import os
import sys
import traceback
from pathlib import Path


def main() -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ["QRL_PROGRESS"] = str(os.dup(2))
    gc.disable()  # while libraries load, it would only walk their objects again and again
    gc.set_threshold(20_000)  # a figure alone makes that many, and each job ends with a collection
    from qrl.stages.script import run, stage_named

    for line in requests:
        name, spec, log, threads = json.loads(line)
        with Path(log).open("w") as file:
            for stream in (1, 2):
                os.dup2(file.fileno(), stream)
        os.environ["QRL_THREADS"] = str(threads)
        stage = stage_named(name)
        gc.freeze()
        gc.enable()
        try:
            run(stage, Path(spec))
        except BaseException as error:
            if not isinstance(error, SystemExit):
                traceback.print_exc()
            sys.stdout.flush()
            os._exit(1)  # at once, as Python would wait for any thread or process that the user's code left running
        sys.stdout.flush()
        print(end=".", file=replies, flush=True)
        gc.collect()
        gc.disable()


if __name__ == "__main__":
    main()
