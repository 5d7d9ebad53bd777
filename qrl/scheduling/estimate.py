"""Roughly how long a study will take, which may be off by a factor of three."""

from collections.abc import Iterable
from contextlib import suppress

from qrl.agents.learner import Learner
from qrl.core.errors import InputError
from qrl.core.words import counted
from qrl.environments.gym import Gymnasium
from qrl.runs.live import DEFAULT_BUDGET
from qrl.runs.run import checkpoints
from qrl.runs.table import default_budget
from qrl.scheduling.jobs import Job

_LONG = 120  # seconds, from which a study is told its time
_A_JOB = 0.5  # seconds


def table_seconds(learner: Learner, steps: int | None, outcomes: int) -> float:
    """Returns those of one run, with its scoring."""
    return 30e-9 * (steps or default_budget(outcomes // 2)) * learner.cost + 10e-6 * outcomes


def time_notice(jobs: Iterable[Job], cores: int) -> str:
    """Returns one line if the jobs that are due will take long, or nothing."""
    due = [job for job in jobs if not job.output.exists()]
    timed: dict[str, float] = {}
    minutes = sum(_A_JOB + _learning_seconds(job, timed) for job in due) / min(cores, len(due) or 1) / 60
    if minutes < _LONG / 60:
        return ""
    time = counted(round(minutes / 60), "hour") if minutes > 100 else counted(round(minutes), "minute")
    return f"This will take roughly {time} on {counted(cores, 'core')}. Finished jobs are kept if you stop it.\n"


def _learning_seconds(job: Job, timed: dict[str, float]) -> float:
    if job.stage != "learn_primary":
        return 0.0
    setup, learner, runs = job.arguments["setup"], job.arguments["tuning"].candidates[0], len(job.arguments["seeds"])
    simulator: Gymnasium | None = setup.simulator
    if simulator is None or simulator.live_task is None:
        return runs * table_seconds(learner, setup.limits.steps, job.outcomes)
    if (key := setup.problem.key) not in timed:
        timed[key] = 0.0
        with suppress(InputError):  # which its job will report
            timed[key] = simulator.seconds_a_step()
    task, steps = simulator.live_task, setup.limits.steps or DEFAULT_BUDGET
    episodes = task.episodes if task.target is None else min(task.episodes, 10)
    scoring = (len(checkpoints(steps)) * episodes + task.episodes) * min(task.episode_limit, 300)
    thinking = 2e-3 if learner.knowledge == "observations" else 3e-5
    return runs * (steps * (timed[key] + thinking) + scoring * (timed[key] + 2e-5))
