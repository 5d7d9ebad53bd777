"""What every rule looks up in the schedule. A rule's one wildcard is its job's key."""

import json
from pathlib import Path

from snakemake.exceptions import WorkflowError

from qrl.core.errors import InputError
from qrl.scheduling.gallery import FIGURES


wildcard_constraints:
    key="[0-9a-f]+",


def carry_out(stage, log, threads=1):
    """Calls the function `stage` in `qrl.stages`, with the arguments that lie beside its log."""
    if not WORKERS.carry_out(stage, Path(log[0]).with_suffix(".json"), Path(log[0]), threads):
        raise WorkflowError(f"{stage} failed; see {log[0]}")


def config_files():
    """There is no `configfile:` directive, as Snakemake would merge the user's study into the default one."""
    given = [*filter(None, [os.environ.pop("QRL_CONFIG", None)]), *workflow.overwrite_configfiles]
    if given:
        return [*map(Path, given)]
    # With --directory, the study may also lie beside the Snakefile.
    folders = [Path(), Path(workflow.main_snakefile).parent] if workflow.overwrite_workdir else [Path()]
    for folder in folders:
        if (folder / "config.yaml").is_file():
            return [folder / "config.yaml"]
    raise InputError("there is no config.yaml in this folder. Run `qrl init`, or name a study with --configfile")


def made_by(*stages):
    """The job's inputs from these stages, or from any."""

    def inputs(wildcards):
        workflow.dag.forcefiles |= UNSOUND  # as Snakemake does with incomplete files; it has no DAG any earlier
        job = SCHEDULE.jobs[wildcards.key] if wildcards else SCHEDULE.last
        return [path for path in job.inputs if not stages or Path(path).parent.name in stages]

    return inputs


def about(wildcards):
    return SCHEDULE.jobs[wildcards.key].label


def cores(wildcards):
    return SCHEDULE.jobs[wildcards.key].threads


def memory(wildcards, attempt):
    return SCHEDULE.jobs[wildcards.key].memory_mb * attempt


def results_of(*stages):
    return [job.output for job in SCHEDULE.jobs.values() if job.stage in stages]


def about_figure(wildcards):
    """Its task and title. Snakemake would take braces in them for wildcards."""
    about = json.loads(Path(FIGURES, wildcards.number, "about.json").read_bytes())
    return {key: text.replace("{", "(").replace("}", ")") for key, text in about.items()}
