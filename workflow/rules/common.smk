"""What every rule looks up in the schedule. A rule's one wildcard is its job's key."""

import sys
from pathlib import Path

from qrl.fingerprint import PACKAGE

PYTHON = sys.executable
CODE = PACKAGE.parent  # so that jobs run the source that their keys were made from

# -P keeps a user's random.py or the like from shadowing a library.
SCRIPT = "PYTHONPATH={CODE:q}${{PYTHONPATH:+:$PYTHONPATH}} NUMBA_NUM_THREADS={threads} {PYTHON:q} -P -m qrl.stages.{rule}"
RUN = SCRIPT + " results/{rule}/{wildcards.key}.json > {log:q} 2>&1"


wildcard_constraints:
    key="[0-9a-f]+",


def made_by(*stages):
    """The job's inputs from these stages. A finished job needs none, so a lost result upstream does not rerun it."""

    def inputs(wildcards):
        job = SCHEDULE.jobs[wildcards.key]
        finished = Path(job.output).exists() and not workflow.dag_settings.forceall
        return [] if finished else [path for path in job.inputs if Path(path).parent.name in stages]

    return inputs


def about(wildcards):
    return SCHEDULE.jobs[wildcards.key].label


def cores(wildcards):
    return SCHEDULE.jobs[wildcards.key].threads


def memory(wildcards, attempt):
    return SCHEDULE.jobs[wildcards.key].memory_mb * attempt


def results_of(*stages):
    return [job.output for job in SCHEDULE.jobs.values() if job.stage in stages]
