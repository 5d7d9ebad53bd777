"""Runs the study in config.yaml, or in the file given with --configfile."""

from pathlib import Path

from qrl.errors import short_errors
from qrl.study.cache import discard_unsound, write_orders
from qrl.study.config import load_config
from qrl.study.plan import plan_study

# No `configfile:` directive: Snakemake would merge the user's study into the default one.
CONFIG_FILES = workflow.overwrite_configfiles or [Path(workflow.basedir) / "config.yaml"]

with short_errors():
    PLAN = plan_study(load_config([Path(file) for file in CONFIG_FILES], workflow.config_settings.config))
    if workflow.is_main_process:
        discard_unsound(PLAN)


onstart:
    with short_errors():
        write_orders(PLAN)


rule all:
    input:
        PLAN.publish.output,


include: "workflow/rules/common.smk"
include: "workflow/rules/environments.smk"
include: "workflow/rules/learning.smk"
include: "workflow/rules/report.smk"
