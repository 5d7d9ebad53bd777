"""Searches for a decision tree: on a task's table, or in its simulator from what a learner has learned."""

from qrl.agents.online import OnlineAgent
from qrl.core.errors import InputError
from qrl.core.settings import TreeSettings
from qrl.core.user_code import Code
from qrl.environments.gym import Gymnasium
from qrl.runs.run import Run
from qrl.study.problem import Problem, TableProblem
from qrl.trees.growing import Grown, grow_live, grow_on_table, obstacle

_QUICK_STATES, _QUICK_OUTCOMES = 20_000, 2_000_000  # up to which a tree takes seconds


def grow_tree(
    settings: TreeSettings, is_asked: bool, problem: Problem, simulator: Gymnasium | None, runs: dict[str, list[Run]]
) -> Grown:
    """Unless it `is_asked` for, a task that cannot have one in seconds gets none. `runs` are by learner."""
    if isinstance(problem, TableProblem):
        mdp = problem.model
        if not is_asked and (obstacle(mdp) or mdp.states > _QUICK_STATES or len(mdp.reward) > _QUICK_OUTCOMES):
            return Grown()
        return grow_on_table(problem.optimum, problem.scale, settings)
    kept = [(name, run, run.agent) for name, own in runs.items() for run in own if run.agent is not None]
    if not kept and is_asked:
        raise InputError("tree: on a live task it comes from the runs of a built-in learner, and there are none")
    if not kept or simulator is None:
        return Grown()
    name, _, saved = max(kept, key=lambda each: each[1].curve["value"][-1])
    with simulator.live_simulators(1) as (live,), Code().running("the simulator"):
        return grow_live(live, OnlineAgent.of_run(saved), name, problem.scale, settings)
