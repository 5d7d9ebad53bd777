"""Roughly how long a study will take, which may be off by a factor of three."""

from collections.abc import Iterable

from qrl.agents.learner import Learner
from qrl.core.words import counted
from qrl.runs.live import DEFAULT_BUDGET
from qrl.runs.run import checkpoints
from qrl.runs.table import default_budget
from qrl.scheduling.jobs import Job

_LONG = 120  # seconds, from which a study is told its time
_A_JOB, _A_STEP, _A_FIT = 0.5, 5e-5, 3e-3  # seconds; the last is for each step of a learner that knows observations


def table_seconds(learner: Learner, steps: int | None, outcomes: int) -> float:
    """Returns those of one run, with its scoring."""
    return 30e-9 * (steps or default_budget(outcomes // 2)) * learner.cost + 10e-6 * outcomes


def time_notice(jobs: Iterable[Job], cores: int) -> str:
    """Returns one line if the jobs that are due will take long, or nothing.

    It steps no simulator to time it, since that could crash or hang the process that plans.
    """
    due = [job for job in jobs if not job.output.exists()]
    learning = [job for job in due if job.stage == "learn_primary"]
    minutes = (_A_JOB * len(due) + sum(map(_learning_seconds, learning))) / min(cores, len(due) or 1) / 60
    if minutes < _LONG / 60:
        return ""
    time = counted(round(minutes / 60), "hour") if minutes > 100 else counted(round(minutes), "minute")
    slow = ", or more with a slow simulator" * any(job.arguments["setup"].simulator for job in learning)
    return f"This will take roughly {time} on {counted(cores, 'core')}{slow}. Finished jobs are kept if you stop it.\n"


def _learning_seconds(job: Job) -> float:
    setup, learner, runs = job.arguments["setup"], job.arguments["tuning"].candidates[0], len(job.arguments["seeds"])
    if setup.simulator is None:
        return runs * table_seconds(learner, setup.limits.steps, job.outcomes)
    task, steps = setup.simulator.live_task, setup.limits.steps or DEFAULT_BUDGET
    episodes = task.episodes if task.target is None else min(task.episodes, 10)
    scoring = (len(checkpoints(steps)) * episodes + task.episodes) * min(task.episode_limit, 300)
    return runs * ((steps + scoring) * _A_STEP + steps * _A_FIT * (learner.knowledge == "observations"))
