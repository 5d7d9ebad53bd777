"""What the three stages of learning share."""

from dataclasses import replace

from qrl.learning.base import Learner
from qrl.learning.registry import parse_learner
from qrl.learning.runs import Arena, Run
from qrl.stages.script import Order
from qrl.study.results import Task, load_runs
from qrl.study.scoring import require_long_enough
from qrl.study.tuning import best_candidate


def prepare(order: Order) -> tuple[Arena, Learner]:
    """The task, and the candidate that did best in the trials."""
    task = Task(order)
    chosen = best_candidate([load_runs(batches) for batches in order["trials"]], task.yardstick)
    arena = Arena(task.mdp, task.structure, order["steps"], order["episode_limit"])
    require_long_enough(arena.episode_limit, task.optimum, task.yardstick)
    return arena, parse_learner(order["learners"][chosen])


def lightened(run: Run) -> Run:
    """Only the first seed's Q table and groups are reported, so only they are stored."""
    return run if run.seed == 0 else replace(run, q=None, groups=None)
