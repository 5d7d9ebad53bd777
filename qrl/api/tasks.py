"""Making a task, and what can be worked out from its model."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import Merged
from qrl.api.learning import Runs
from qrl.api.policies import probabilities
from qrl.arrays import Floats
from qrl.environments.registry import parse_environment
from qrl.errors import InputError
from qrl.formats.arrays import NAMES as ARRAY_NAMES
from qrl.formats.registry import write
from qrl.learning.temporal_difference import Merge
from qrl.mdp import MDP
from qrl.planning import solve as solvers
from qrl.planning.evaluation import Evaluator
from qrl.planning.optimum import Optimum
from qrl.settings import Settings, Solver, validate
from qrl.simulation.as_gymnasium import TaskEnv
from qrl.structure.modify import Structure
from qrl.study.task import Live, Task


class _Solving(Settings):
    method: Solver | None
    tolerance: Annotated[float, Field(ge=0)]


def environment(**settings: Any) -> Task | Live:
    """A task, such as `environment(kind="rooms", slip=0.2)`. Paths start from the current folder.

    A table takes arrays such as `P` and `R`, or like a log a data frame as `data`. Python rules take `function`,
    `starts` and `is_goal`, and Gymnasium an `env`.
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
    return Task.of(parsed.model(), parsed) if parsed.live_task is None else Live(parsed)


def solve(task: MDP, method: Solver | None = None, tolerance: float = 0.0) -> Optimum:
    """The optimum: `.values`, `.policy`, `.start_value`, `.q`, `.error_bound`, `.method` and `.iterations`."""
    task, chosen = Task.of(task), validate(_Solving, {"method": method, "tolerance": tolerance})
    return solvers.solve(task, chosen.method or task.settings.solver, chosen.tolerance)


def evaluate(task: MDP, policy: Any = None) -> Floats:
    """Each state's exact value under a policy, by default the uniform random one.

    What `solve` and `learn` return, and a dict from states to actions, are matched by name. A plain array holds an
    action for each state, or weights indexed [state, action].
    """
    task = Task.of(task)
    return Evaluator(task).values(probabilities(task, policy.policy() if isinstance(policy, Runs) else policy))


def modify(task: MDP) -> Structure:
    """Subgoals and bad states: `.subgoal`, `.bad`, `.region`, `.betweenness` and `.distance`, each by state."""
    return Task.of(task).structure


def merge(task: MDP, q: Floats | None = None, seed: int = 0, **settings: Any) -> Merged:
    """Merges states by `clustering` the values `q`, by default the optimal ones, into `clusters` a category.

    The result has `.cluster`, `.mdp` and `.lift`.
    """
    task, chosen = Task.of(task), validate(Merge, settings)
    category = categories(task.graph, alone=task.structure.subgoal)
    q = solve(task).q if q is None else np.asarray(q)
    if q.shape != (task.graph.pairs,):
        raise InputError(
            f"q: should hold a value for each of the task's {task.graph.pairs:,} legal actions, as runs.q() does"
        )
    q = np.maximum(q, q[np.isfinite(q)].min(initial=0))  # an action that was never tried has -inf
    return Merged(task, cluster(task.graph, category, q, chosen.clustering, chosen.clusters, seed))


def export(task: MDP, path: str | Path) -> None:
    """Writes the model as .npz or .csv, which `kind: table` reads back, or its graph as .graphml."""
    write(Task.of(task), Path(path).expanduser(), lambda: modify(task).marks())


def to_gymnasium(task: MDP) -> TaskEnv:
    return TaskEnv(Task.of(task))


def _is_array(key: str, value: Any) -> bool:
    """Under start and goal, a list of names or whole numbers names states, as it does in a config."""
    if key in ("start", "goal"):
        return hasattr(value, "shape") or np.asarray(value).dtype.kind in "fb"
    return key != "discount"
