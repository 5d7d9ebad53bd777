"""qrl from Python. The keywords are the config's keys, and the numbers are the workflow's."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import Merged
from qrl.arrays import Floats, Ints, totals
from qrl.environments.as_gymnasium import TaskEnv
from qrl.environments.base import Environment
from qrl.environments.registry import parse_environment
from qrl.errors import InputError
from qrl.learning.base import Learner
from qrl.learning.merging import learn_whole
from qrl.learning.runs import Arena, Run
from qrl.learning.temporal_difference import Merge
from qrl.mdp import MDP
from qrl.planning.evaluation import Evaluator
from qrl.planning.optimum import Optimum
from qrl.planning.policy_iteration import policy_iteration
from qrl.planning.value_iteration import value_iteration
from qrl.settings import validate
from qrl.structure import modify as analysis
from qrl.study import exports, tables
from qrl.study.config import Seeds, candidates
from qrl.study.results import Entry
from qrl.study.scoring import Yardstick, require_long_enough
from qrl.study.tuning import FIRST_TUNING_SEED, best_candidate, fitted

_SETTINGS: WeakKeyDictionary[MDP, Environment] = WeakKeyDictionary()
_STRUCTURES: WeakKeyDictionary[MDP, analysis.Structure] = WeakKeyDictionary()


def environment(**settings: Any) -> MDP:
    """A task, such as `environment(kind="rooms", slip=0.2)`. Paths start from the current folder."""
    parsed = parse_environment(settings)
    task = parsed.model()
    _SETTINGS[task] = parsed
    return task


def _require_task(task: object) -> None:
    if not isinstance(task, MDP):
        hint = '; for a Gymnasium environment, give its id with kind="gymnasium"' * hasattr(task, "action_space")
        raise InputError(f"task: should come from qrl.environment, but is of type {type(task).__name__}{hint}")


def solve(
    task: MDP,
    method: Literal["value_iteration", "policy_iteration"] = "value_iteration",
    tolerance: float = 0.0,
) -> Optimum:
    """The optimum: `.values`, `.policy`, `.start_value`, `.q` and `.error_bound`."""
    _require_task(task)
    if method not in ("value_iteration", "policy_iteration"):
        raise InputError(f"method: {method!r} is unknown; choose from value_iteration, policy_iteration")
    return value_iteration(task, tolerance) if method == "value_iteration" else policy_iteration(task)


def evaluate(task: MDP, policy: Ints | Floats | None = None) -> Floats:
    """Each state's exact value under a policy: an action for each state, or weights indexed [state, action].

    With no policy, under the uniform random one.
    """
    _require_task(task)
    graph, shape = task.graph, (task.states, len(task.action_names))
    given = np.ones(shape) if policy is None else np.asarray(policy)
    if given.shape not in (shape, shape[:1]):
        raise InputError(f"policy: its shape should be {shape[:1]} or {shape}, not {given.shape}")
    weights = (
        given[graph.state_of_pair, graph.action] if given.ndim == 2 else given[graph.state_of_pair] == graph.action
    )
    total = totals(graph.state_of_pair, weights, task.states)
    if (stuck := ~(total > 0) & ~graph.terminal | graph.any_pair(weights < 0)).any():
        raise InputError(f"policy: it does not choose among the legal actions of state {task.first_name(stuck)!r}")
    return Evaluator(task).values(weights.astype(float) / total[graph.state_of_pair])


def modify(task: MDP) -> analysis.Structure:
    """Subgoals and bad states: `.subgoal`, `.bad`, `.betweenness` and `.distance`, each by state."""
    _require_task(task)
    if task not in _STRUCTURES:
        _STRUCTURES[task] = analysis.modify(task.graph)
    return _STRUCTURES[task]


def merge(task: MDP, q: Floats | None = None, seed: int = 0, **settings: Any) -> Merged:
    """Merges states by `clustering` the values `q`, by default the optimal ones, into `clusters` a category.

    The result has `.cluster`, `.mdp` and `.lift`.
    """
    _require_task(task)
    chosen = validate(Merge, settings)
    category = categories(task.graph, alone=modify(task).subgoal)
    q = solve(task).q if q is None else q
    return Merged(task, cluster(task.graph, category, q, chosen.clustering, chosen.clusters, seed))


@dataclass(frozen=True, repr=False)
class Runs:
    task: MDP
    entry: Entry

    @cached_property
    def summary(self) -> pd.DataFrame:
        return tables.summary([(self.task.source.get("kind", "task"), self.entry)])

    @cached_property
    def curves(self) -> pd.DataFrame:
        return tables.curves([(self.task.source.get("kind", "task"), self.entry)])

    @property
    def settings(self) -> dict[str, Any]:
        """Those that ran: the defaults filled in, and the best of any candidates."""
        return self.entry.settings

    def q(self, seed: int = 0) -> Floats:
        """A run's final action values, one for each legal action of each state."""
        q = self.entry.runs[seed].q
        assert q is not None
        return q

    def policy(self, seed: int = 0) -> pd.DataFrame:
        """The same under the task's names, with each action's probability."""
        return tables.action_values(self.task, self.q(seed), self.entry.runs[seed].policy(self.task))

    def __repr__(self) -> str:
        return self.summary.iloc[0].to_string()

    def _repr_html_(self) -> str:
        return self.summary.to_html(index=False)


def learn(task: MDP, *, seeds: int = 30, tuning_seeds: int = 5, progress: bool = True, **settings: Any) -> Runs:
    """Runs a learner, such as `learn(task, method="q_learning", alpha=[0.2, 0.5], steps=10**6)`."""
    _require_task(task)
    counts = validate(Seeds, {"seeds": seeds, "tuning_seeds": tuning_seeds})
    listed, own = candidates(settings), _SETTINGS.get(task)
    steps, first = listed[0].steps or (own.steps if own else None), listed[0]
    if isinstance(steps, dict) or first.only is not None:
        raise InputError("steps, only: there is one task here, so give steps as a number and leave out only")
    if first.needs_kind not in (None, task.source.get("kind")):
        raise InputError(f"method: {first.method} needs an environment of kind {first.needs_kind}")
    learners = [fitted(learner, own.subgoals if own else "modify") for learner in listed]
    optimum = solve(task)
    yardstick = Yardstick.of(optimum)
    arena = Arena(task, modify(task), steps, own.episode_limit if own else None)
    require_long_enough(arena.episode_limit, optimum, yardstick)
    arena.warm_up(learners[0])

    tried = learners if learners[1:] else []
    with tqdm(total=counts.seeds + counts.tuning_seeds * len(tried), unit="run", delay=2, disable=not progress) as bar:

        def run(learner: Learner, seed: int) -> Run:
            finished = learn_whole(arena, learner, seed)
            bar.update()
            return finished if seed < FIRST_TUNING_SEED else replace(finished, q=None, groups=None)

        trials = [[run(learner, FIRST_TUNING_SEED + n) for n in range(counts.tuning_seeds)] for learner in tried]
        best = learners[best_candidate(trials, yardstick)]
        runs = [run(best, seed) for seed in range(counts.seeds)]
    real = own.real_returns(task, [run.policy(task) for run in runs]) if own and own.has_simulator else []
    plain = [learner.plain() for learner in learners]
    return Runs(
        task, Entry(best.method, best.knowledge, yardstick, runs, plain, trials, real, bool(task.graph.goal.any()))
    )


def export(task: MDP, path: str | Path) -> None:
    """Writes the model as .npz or .csv, which `kind: table` reads back, or its graph as .graphml."""
    _require_task(task)
    exports.export(task, Path(path))


def to_gymnasium(task: MDP) -> TaskEnv:
    _require_task(task)
    return TaskEnv(task)
