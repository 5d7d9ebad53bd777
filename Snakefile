"""Runs the study in the working folder's config.yaml, or in the file given with --configfile."""

import atexit
import gc
import os
import secrets
import sys
from pathlib import Path

from qrl.core.errors import short_errors
from qrl.scheduling.workers import Workers

WORKERS = Workers()
CORES, IS_DRY_RUN = workflow.resource_settings.cores or 1, workflow.output_settings.dryrun
if workflow.is_main_process and not IS_DRY_RUN:
    WORKERS.prepare(min(2, CORES))

gc.disable()  # while libraries load and the study is planned, it would only walk the same objects again and again

from qrl.scheduling.schedule import Schedule


include: "workflow/rules/common.smk"


UNSOUND = set()
if workflow.is_main_process:
    from qrl.config.study import load_config
    from qrl.scheduling import slurm
    from qrl.scheduling.cache import unsound_results, write_specs
    from qrl.scheduling.estimate import time_notice
    from qrl.scheduling.plan import plan_study
    from qrl.scheduling.rebuilding import rebuild_models, reruns_notice

    with short_errors():
        CONFIG = load_config(config_files(), workflow.config_settings.config)
        PLAN = plan_study(CONFIG, rebuild_models(CONFIG, WORKERS, CORES, keep=not IS_DRY_RUN))
        UNSOUND = {*map(str, unsound_results(PLAN))}
    SCHEDULE = PLAN.schedule()
    # A cluster's nodes start Snakemake again. They must not read the config, nor import the user's random.py.
    workflow.config_settings.configfiles = []
    os.environ |= {"PYTHONSAFEPATH": "1", "QRL_PYTHON": sys.executable, "QRL_SLURM": slurm.__file__}
    os.environ |= {"QRL_RUN": secrets.token_hex(4)}
else:
    SCHEDULE = Schedule.load()
gc.freeze()
gc.enable()


onstart:
    WORKERS.stop_on_signals()
    print(reruns_notice(CONFIG) + time_notice(PLAN.jobs.values(), CORES), end="", flush=True)
    with short_errors():
        write_specs(PLAN)
        SCHEDULE.save()


onerror:
    atexit.register(sys.stderr.write, SCHEDULE.errors())  # after Snakemake's own last words


rule all:
    input:
        SCHEDULE.last.output,


include: "workflow/rules/environments.smk"
include: "workflow/rules/learning.smk"
include: "workflow/rules/report.smk"
