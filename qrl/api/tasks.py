"""Making a task, and what can be worked out from its model."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from qrl.abstraction import solving
from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import ExactMerge, Merged
from qrl.agents.merge import Merge
from qrl.analysis.scoring import require_finite
from qrl.api.trees import Tree
from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.settings import Settings, Solver, validate
from qrl.core.words import that_hold
from qrl.environments.gym import Gymnasium
from qrl.environments.registry import parse_environment
from qrl.formats.arrays import NAMES as ARRAY_NAMES
from qrl.formats.registry import write
from qrl.planning.optimum import Optimum
from qrl.simulation.as_gymnasium import TaskEnv
from qrl.structure.modify import Structure
from qrl.study.task import Live, Task
from qrl.trees.export import write_tree
from qrl.trees.tree import DecisionTree


class _Solving(Settings):
    method: Solver | None
    tolerance: Annotated[float, Field(ge=0)]


def environment(**settings: Any) -> Task | Live:
    """Makes a task. The keywords are an environment's keys in a config, and paths start from the current folder.

    Parameters
    ----------
    kind
        "rooms", "maze", "map", "table", "log", "gymnasium", "minigrid", "python", "classic", "hanoi" or "pursuit".
        Each has keys of its own, and an unknown key is answered with a list of them.
    discount
        From 0 to 1. By default what the task's file says, or else 0.99.
    criterion
        "average" maximises the long-run reward a step, in place of the discounted sum.
    steps, episode_limit
        A learner's budget, and the steps after which its episodes are cut short.
    horizon
        The task itself ends after this many steps.
    path, data
        For a table or a log: a file, or a data frame. A table also takes arrays, such as `P` and `R`.
    function, starts, is_goal
        For "python": a function from a state to {action: [(probability, next_state, reward), ...]}, the states where
        episodes begin, and optionally a test for goals.
    id, env
        For "gymnasium": a registered name, or an environment or a function that makes one.

    Returns
    -------
    A task with `.states`, `.state_names`, `.action_names` and `.variables`. A simulator with no table gives a live
    task, which can only be learned.

    Examples
    --------
    >>> qrl.environment(kind="gymnasium", id="FrozenLake-v1")
    MDP(16 states, 4 actions, discount 0.99)
    """
    for key, instead in (("after", "give it to qrl.learn, as in learn(task, after=runs)"), ("sweep", "write a loop")):
        if key in settings:
            raise InputError(f"{key}: from Python, {instead}")
    if settings.get("kind") == "table" and settings.keys() & {"P", "Q", "R"}:
        if "data" in settings:
            raise InputError("data: give it or arrays, and not both")
        arrays = [key for key in (*ARRAY_NAMES, "Q") if key in settings and _is_array(key, settings[key])]
        settings["data"] = {key: settings.pop(key) for key in arrays}
    parsed = parse_environment(settings)
    return Live(parsed) if isinstance(parsed, Gymnasium) and parsed.live_task else Task.of(parsed.model(), parsed)


def solve(task: MDP, method: Solver | None = None, tolerance: float = 0.0) -> Optimum:
    """Finds a task's optimal values and policy.

    Parameters
    ----------
    method
        "modified_policy_iteration", the default, "value_iteration" or "policy_iteration".
    tolerance
        The error that the values may have. With 0, only rounding is left.

    Returns
    -------
    The optimum. `.values` and `.policy` have shape (states,), and the policy holds each state's best action, or -1 if
    it is terminal. `.q` has a value for each legal action of each state. `.start_value` is the mean over the start
    distribution. `.error_bound`, `.method` and `.iterations` say how it was found. Under `criterion="average"`,
    `.start_value` is the long-run reward a step, and `.values` is the bias.

    Examples
    --------
    >>> qrl.solve(qrl.environment(kind="hanoi", disks=3, discount=1)).start_value
    -7.0
    """
    task, chosen = Task.of(task), validate(_Solving, {"method": method, "tolerance": tolerance})
    optimum = solving.solve(task, chosen.method or task.settings.solver, chosen.tolerance)
    if np.isneginf(optimum.values[~task.graph.terminal]).all():
        require_finite(optimum)
    return optimum


def modify(task: MDP) -> Structure:
    """Finds a task's subgoals and bad states from its graph, as the thesis's Modify does.

    Returns
    -------
    Arrays of shape (states,): whether each state is a `.subgoal` or `.bad`, its `.region`, its `.betweenness`, and its
    `.distance` in steps from a goal. `.ranked_subgoals` lists the subgoals, the most central first.

    Examples
    --------
    >>> int(qrl.modify(qrl.environment(kind="rooms", rows=2, columns=2)).subgoal.sum())
    4
    """
    return Task.of(task).structure


def merge(task: MDP, q: Floats | None = None, seed: int = 0, **settings: Any) -> Merged:
    """Merges states: as the thesis does, by their legal actions and action values, or exactly.

    Parameters
    ----------
    q
        A value for each legal action of each state, as from `runs.q()`. By default the optimal ones.
    seed
        For the clustering.
    clustering
        "kmeans", the default, or "em". "exact" is the coarsest merge that changes no value, and takes no other keyword.
    clusters
        The most clusters into which one group of neighbours is split, by default 4.

    Returns
    -------
    `.cluster` has each state's cluster, `.mdp` is the merged task, and `.lift` maps an array over its legal actions
    back.

    Examples
    --------
    >>> task = qrl.environment(kind="rooms")
    >>> qrl.merge(task, clusters=2).mdp.states < task.states
    True
    >>> qrl.merge(qrl.environment(kind="pursuit"), clustering="exact")
    Merged(225 states into 36)
    """
    task, chosen = Task.of(task), validate(Merge, settings)
    if unused := that_hold(
        {"refine": chosen.refine, "episode": "episode" in settings, "q": chosen.is_exact and q is not None}
    ):
        raise InputError(f"{unused[0]}: has no effect here; remove it")
    if chosen.clustering == "exact":
        return ExactMerge.of(task)
    category = categories(task.graph, alone=task.structure.subgoal)
    q = solve(task).q if q is None else np.asarray(q)
    if q.shape != (task.graph.pairs,):
        raise InputError(
            f"q: should hold a value for each of the task's {task.graph.pairs:,} legal actions, as runs.q() does"
        )
    q = np.maximum(q, q[np.isfinite(q)].min(initial=0))  # an action that was never tried has -inf
    return Merged(task, cluster(task.graph, category, q, chosen.clustering, chosen.clusters, seed))


def export(task: MDP | Tree | DecisionTree, path: str | Path) -> None:
    """Writes a task or a tree, in the format of the path's ending.

    A task's model goes to .npz or .csv, which `kind: table` reads back, and its graph to .graphml. A tree goes to .txt,
    to a program in .py or .c that needs nothing else, or to .json, which `load_tree` reads back.
    """
    if isinstance(task, Tree | DecisionTree):
        write_tree(task.policy if isinstance(task, Tree) else task, Path(path).expanduser())
    else:
        write(table := Task.of(task), Path(path).expanduser(), lambda: table.structure.marks())


def to_gymnasium(task: MDP) -> TaskEnv:
    """Makes a Gymnasium environment that samples the task, with states and actions as numbers.

    `info["action_mask"]` marks the legal actions, and an illegal one acts as the state's first legal one.
    """
    return TaskEnv(Task.of(task))


def _is_array(key: str, value: Any) -> bool:
    """Under start and goal, a list of names or whole numbers names states, as it does in a config."""
    if key in ("start", "goal"):
        return hasattr(value, "shape") or np.asarray(value).dtype.kind in "fb"
    return key != "discount"
