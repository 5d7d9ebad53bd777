"""Runs the study in config.yaml, or in the file given with --configfile."""

import atexit
import os
import secrets
import sys
from pathlib import Path

from qrl.scheduling.workers import Workers

WORKERS = Workers()
if workflow.is_main_process and not workflow.output_settings.dryrun:
    WORKERS.prepare(min(2, workflow.resource_settings.cores or 1))

from qrl.config.study import load_config
from qrl.errors import short_errors
from qrl.scheduling import slurm
from qrl.scheduling.cache import discard_unsound, write_specs
from qrl.scheduling.plan import plan_study
from qrl.scheduling.rebuilding import rebuild_models, reruns_notice
from qrl.scheduling.schedule import Schedule

if workflow.is_main_process:
    # No `configfile:` directive: Snakemake would merge the user's study into the default one.
    given = [*filter(None, [os.environ.pop("QRL_CONFIG", None)]), *workflow.overwrite_configfiles]
    files = [Path(file) for file in given or [Path(workflow.basedir) / "config.yaml"]]
    with short_errors():
        CONFIG = load_config(files, workflow.config_settings.config)
        is_dry, builders = workflow.output_settings.dryrun, workflow.resource_settings.cores or 1
        PLAN = plan_study(CONFIG, rebuild_models(CONFIG, WORKERS, builders, keep=not is_dry))
        discard_unsound(PLAN)
    SCHEDULE = Schedule.of(PLAN)
    # A cluster's nodes start Snakemake again. They must not read the config, nor import the user's random.py.
    workflow.config_settings.configfiles = []
    os.environ["PYTHONSAFEPATH"] = "1"
    os.environ |= {"QRL_PYTHON": sys.executable, "QRL_SLURM": slurm.__file__, "QRL_RUN": secrets.token_hex(4)}
else:
    SCHEDULE = Schedule.load()


onstart:
    WORKERS.stop_on_signals()
    print(reruns_notice(CONFIG), end="", flush=True)
    with short_errors():
        write_specs(PLAN)
        SCHEDULE.save()


onerror:
    atexit.register(sys.stderr.write, SCHEDULE.errors())  # after Snakemake's own last words


rule all:
    input:
        SCHEDULE.last.output,


include: "workflow/rules/common.smk"
include: "workflow/rules/environments.smk"
include: "workflow/rules/learning.smk"
include: "workflow/rules/report.smk"
