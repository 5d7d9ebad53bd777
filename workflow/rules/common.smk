"""What every rule looks up in the plan. A rule's one wildcard is its job's key."""

import sys

from qrl.fingerprint import PACKAGE

PYTHON = sys.executable
CODE = PACKAGE.parent  # so that jobs run the source that their keys were made from

# -P keeps a user's random.py or the like from shadowing a library.
SCRIPT = "PYTHONPATH={CODE:q}${{PYTHONPATH:+:$PYTHONPATH}} NUMBA_NUM_THREADS={threads} {PYTHON:q} -P -m qrl.stages.{rule}"
RUN = SCRIPT + " results/{rule}/{wildcards.key}.json > {log:q} 2>&1"


wildcard_constraints:
    key="[0-9a-f]+",


def upstream(wildcards):
    """A finished job needs nothing, so a lost result upstream does not make it run again."""
    job = PLAN.jobs[wildcards.key]
    finished = job.output.exists() and not workflow.dag_settings.forceall
    return [] if finished else sorted({str(needed.output) for needed in job.inputs})


def about(wildcards):
    return PLAN.jobs[wildcards.key].label


def cores(wildcards):
    return PLAN.jobs[wildcards.key].threads


def memory(wildcards, attempt):
    return PLAN.jobs[wildcards.key].memory_mb * attempt


def results_of(*stages):
    return [job.output for job in PLAN.of_stage(*stages)]
