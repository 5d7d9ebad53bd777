"""The `qrl` command."""

import argparse
import json
import os
import sys
from pathlib import Path

from qrl.core.errors import InputError, short_errors
from qrl.core.fingerprint import PACKAGE

_HOME = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent  # a wheel, or a checkout
_PROFILE = "profiles/default/config.yaml"
SNAKEFILE = _HOME / "Snakefile"


def main() -> None:
    parser = argparse.ArgumentParser("qrl", description="A laboratory for decisions and reinforcement learning.")
    commands = parser.add_subparsers(dest="command", required=True)
    starting = commands.add_parser("init", help="write a starter study, with a Snakefile")
    starting.add_argument("folder", nargs="?", type=Path, default=Path())
    running = commands.add_parser("run", help="run a study; further options go to Snakemake", allow_abbrev=False)
    running.add_argument("config", nargs="?", type=Path, default=Path("config.yaml"))
    running.add_argument("--cores", "-c", default="all")
    running.add_argument("--profile", help="a Snakemake profile, or slurm for qrl's own")
    running.add_argument("--config", dest="keys", nargs="+", default=[], metavar="KEY=VALUE", help="override keys")
    running.add_argument("--log", action="store_true", help="show Snakemake's log in place of a progress bar")
    pruning = commands.add_parser("prune", help="delete the cached results that these studies do not use")
    pruning.add_argument("configs", nargs="*", type=Path, default=[Path("config.yaml")])
    pruning.add_argument("--dry-run", "-n", action="store_true", help="only say how much would go")
    commands.add_parser("schema", help="print the config's JSON Schema")

    arguments, rest = parser.parse_known_args()
    if rest and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    with short_errors():
        if arguments.command == "init":
            init(arguments.folder)
        elif arguments.command == "run":
            options = [*rest, "--config", *arguments.keys] if arguments.keys else rest
            run(arguments.config, arguments.cores, arguments.profile, arguments.log, options)
        elif arguments.command == "prune":
            prune(arguments.configs, arguments.dry_run)
        else:
            print(_schema(), end="")


def init(folder: Path) -> None:
    config = folder / "config.yaml"
    if config.exists():
        raise InputError(f"{config} exists already; name an empty folder, as in `qrl init my-study`")
    files = {name: (PACKAGE / "starter" / name).read_bytes() for name in ("config.yaml", "Snakefile")}
    files |= {_PROFILE: (_HOME / _PROFILE).read_bytes(), "config.schema.json": _schema().encode()}
    for name, content in files.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    print(f"Wrote {config}. Edit it, then run `snakemake --cores N` or `qrl run` in its folder.")


def run(config: Path, cores: str, profile: str | None, log: bool, options: list[str]) -> None:
    from qrl.scheduling.progress import run_quietly

    command = [sys.executable, "-P", "-m", "snakemake", *options, "--cores", cores]
    command += ["--snakefile", str(SNAKEFILE), "--workflow-profile", str((_HOME / _PROFILE).parent)]
    if profile is not None:
        command += ["--profile", str(_HOME / "profiles" / "slurm") if profile == "slurm" else profile]
    # Not --configfile, which Snakemake would parse too, and less carefully.
    environment = os.environ | {"QRL_CONFIG": str(config.absolute())}
    if log:
        os.execve(sys.executable, command, environment)
    sys.exit(run_quietly(command, environment))


def prune(configs: list[Path], dry_run: bool) -> None:
    from qrl.config.study import load_config
    from qrl.scheduling.cache import unused_files
    from qrl.scheduling.plan import plan_study
    from qrl.scheduling.rebuilding import rebuild_models
    from qrl.scheduling.workers import Workers

    if any(Path(".snakemake/locks").glob("*")):
        raise InputError("a run is using this folder. If it has died, run `qrl run --unlock` first")
    studies, workers = [load_config([config]) for config in configs], Workers()
    plans = [plan_study(study, rebuild_models(study, workers, cores=1, keep=False)) for study in studies]
    unused = unused_files({key for plan in plans for key in plan.jobs})
    megabytes = sum(path.stat().st_size for path in unused) / 1e6
    for path in [] if dry_run else unused:
        path.unlink()
    print(f"{'Would free' if dry_run else 'Freed'} {megabytes:,.1f} MB in {len(unused):,} files.")


def _schema() -> str:
    from qrl.config.schema import config_schema

    return json.dumps(config_schema(), indent=1) + "\n"
