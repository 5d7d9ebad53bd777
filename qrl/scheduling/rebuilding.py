"""Building the models whose code may read anything, before the jobs that are keyed by their content are planned."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from qrl.config.study import Config
from qrl.core.errors import InputError
from qrl.core.fingerprint import file_digest
from qrl.core.storage import atomically
from qrl.scheduling.jobs import FileDigests, Job
from qrl.scheduling.plan import building
from qrl.scheduling.spec import RESULTS
from qrl.scheduling.workers import Workers, error_in


def rebuild_models(config: Config, workers: Workers, cores: int, keep: bool) -> dict[str, str]:
    """Their digests, by the environment's name. With `keep`, each becomes the result of its job."""
    digests = FileDigests()
    jobs = {
        name: building(name, environment, digests)
        for name, environment in config.environments.items()
        if environment.may_read_anything and environment.live_task is None
    }
    distinct = {job.key: job for job in jobs.values()}
    pool = ThreadPoolExecutor(cores)
    try:
        found = dict(zip(distinct, pool.map(lambda job: _build(job, workers, keep), distinct.values()), strict=True))
    except BaseException:
        workers.stop()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    return {name: found[job.key] for name, job in jobs.items()}


def reruns_notice(config: Config) -> str:
    """Returns one line on the code whose results cannot be reused, or nothing."""
    names = [name for name, own in (config.learners | config.policies).items() if own[0].may_read_anything]
    for name, environment in config.environments.items():
        runs_again = environment.live_task is not None or environment.has_simulator or config.policies_on(name)
        if environment.may_read_anything and runs_again:
            names.append(config.swept[name].name if name in config.swept else name)
    if not names:
        return ""
    return (
        f"Run again every time, as qrl cannot know what its code reads: {', '.join(dict.fromkeys(names))}. "
        "To reuse results, list those files under reads, or write reads: [] if there are none.\n"
    )


def _build(job: Job, workers: Workers, keep: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        model, spec, log = (Path(folder, f"model{suffix}") for suffix in (".npz", ".json", ".log"))
        spec.write_text(job.spec(model))
        if not workers.carry_out(job.stage, spec, log, threads=1):
            raise InputError(error_in(log) or log.read_text("utf-8", "replace"))
        content = file_digest(model)
        result = RESULTS / job.stage / f"{content}.npz"
        if keep and not (result.is_file() and file_digest(result) == content):
            with atomically(result) as partial:
                shutil.copyfile(model, partial)
            shutil.copyfile(log, result.with_suffix(".log"))
    return content
