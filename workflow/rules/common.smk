"""What every rule looks up in the schedule. A rule's one wildcard is its job's key."""

from pathlib import Path

from snakemake.exceptions import WorkflowError


wildcard_constraints:
    key="[0-9a-f]+",


def carry_out(stage, log, threads=1):
    """Calls the function `stage` in `qrl.stages`, with the arguments that lie beside its log."""
    if not WORKERS.carry_out(stage, Path(log[0]).with_suffix(".json"), Path(log[0]), threads):
        raise WorkflowError(f"{stage} failed; see {log[0]}")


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
