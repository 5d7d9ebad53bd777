"""qrl from Python. The keywords are the config's keys, and the numbers are the workflow's."""

import io
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from tqdm.auto import tqdm

from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import Merged
from qrl.arrays import Floats, Ints, totals
from qrl.config.study import Seeds, candidates
from qrl.environments.registry import parse_environment
from qrl.errors import InputError
from qrl.formats.registry import write
from qrl.learning.base import Learner
from qrl.learning.online import OnlineAgent
from qrl.learning.registry import parse_learner
from qrl.learning.runner import Run
from qrl.learning.temporal_difference import Merge
from qrl.mdp import DEFAULT_DISCOUNT, MDP
from qrl.planning import solve as solvers
from qrl.planning.evaluation import Evaluator
from qrl.planning.optimum import Optimum
from qrl.report import tables
from qrl.settings import Natural, Settings, Share, Solver, refuse_unused, validate
from qrl.simulation.as_gymnasium import TaskEnv
from qrl.spaces import Space
from qrl.stages.probe_simulator import probe_simulator
from qrl.stages.solve_environment import solve_environment
from qrl.structure.modify import Structure
from qrl.study.experiment import Course, Experimenter
from qrl.study.live import LiveProblem
from qrl.study.problem import Problem
from qrl.study.results import Entry
from qrl.study.task import Live, Task


class _Solving(Settings):
    method: Solver | None
    tolerance: Annotated[float, Field(ge=0)]


class _Stepping(Settings):
    discount: Share
    seed: Natural


def environment(**settings: Any) -> Task | Live:
    """A task, such as `environment(kind="rooms", slip=0.2)`. Paths start from the current folder."""
    parsed = parse_environment(settings)
    if parsed.after is not None:
        raise InputError("after: from Python, give it to qrl.learn, as in learn(task, after=runs)")
    return Task.of(parsed.model(), parsed) if parsed.live_task is None else Live(parsed)


def solve(task: MDP, method: Solver | None = None, tolerance: float = 0.0) -> Optimum:
    """The optimum: `.values`, `.policy`, `.start_value`, `.q`, `.error_bound`, `.method` and `.iterations`."""
    task, chosen = Task.of(task), validate(_Solving, {"method": method, "tolerance": tolerance})
    return solvers.solve(task, chosen.method or task.settings.solver, chosen.tolerance)


def evaluate(task: MDP, policy: Ints | Floats | None = None) -> Floats:
    """Each state's exact value under a policy: an action for each state, or weights indexed [state, action].

    With no policy, under the uniform random one.
    """
    task = Task.of(task)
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


def modify(task: MDP) -> Structure:
    """Subgoals and bad states: `.subgoal`, `.bad`, `.betweenness` and `.distance`, each by state."""
    return Task.of(task).structure


def merge(task: MDP, q: Floats | None = None, seed: int = 0, **settings: Any) -> Merged:
    """Merges states by `clustering` the values `q`, by default the optimal ones, into `clusters` a category.

    The result has `.cluster`, `.mdp` and `.lift`.
    """
    task, chosen = Task.of(task), validate(Merge, settings)
    category = categories(task.graph, alone=task.structure.subgoal)
    q = solve(task).q if q is None else q
    return Merged(task, cluster(task.graph, category, q, chosen.clustering, chosen.clusters, seed))


@dataclass(frozen=True, repr=False)
class Runs:
    task: Task | Live
    entry: Entry
    candidates: list[Learner]
    course: Course

    @cached_property
    def summary(self) -> pd.DataFrame:
        return tables.summary([(self.task.settings.kind, self.entry)])

    @cached_property
    def curves(self) -> pd.DataFrame:
        return tables.curves([(self.task.settings.kind, self.entry)])

    @property
    def settings(self) -> dict[str, Any]:
        """Those that ran: the defaults filled in, and the best of any candidates."""
        return self.entry.settings

    def q(self, seed: int = 0) -> Floats:
        """A run's final action values, one for each legal action of each state."""
        if (q := self._run(seed).q) is None:
            raise InputError("this run has no table of action values")
        return q

    def policy(self, seed: int = 0) -> pd.DataFrame:
        """The same under the task's names, with each action's probability."""
        return tables.action_values(Task.of(self.task), self._run(seed).q, self._run(seed).policy)

    def agent(self, seed: int = 0) -> OnlineAgent:
        """A live run's final agent, which can act, learn on and be saved."""
        if (saved := self._run(seed).agent) is None:
            raise InputError("only a built-in learner on a live task leaves an agent")
        return OnlineAgent.load(io.BytesIO(saved.tobytes()), "the run's agent")

    def _run(self, seed: int) -> Run:
        if seed not in range(len(self.entry.runs)):
            raise InputError(f"seed: should be from 0 to {len(self.entry.runs) - 1}, not {seed!r}")
        return self.entry.runs[seed]

    def __repr__(self) -> str:
        return self.summary.iloc[0].to_string()

    def _repr_html_(self) -> str:
        return self.summary.to_html(index=False)


def learn(
    task: MDP | Live,
    *,
    seeds: int | None = None,
    tuning_seeds: int = 5,
    after: Runs | None = None,
    progress: bool = True,
    **settings: Any,
) -> Runs:
    """Runs a learner, such as `learn(task, method="q_learning", alpha=[0.2, 0.5], steps=10**6)`, on 30 seeds.

    With `after`, each of those runs carries on in this task.
    """
    task = task if isinstance(task, Live) else Task.of(task)
    learners, given = candidates(settings) if after is None else _carried_on(after, task, settings), task.settings
    usual = Seeds().seeds if after is None else len(after.entry.runs)
    counts = validate(Seeds, {"seeds": usual if seeds is None else seeds, "tuning_seeds": tuning_seeds})
    if isinstance(learners[0].steps, dict) or learners[0].only is not None:
        raise InputError("steps, only: there is one task here, so give steps as a number and leave out only")
    if need := learners[0].unmet_need(given):
        raise InputError(f"method: {learners[0].method} needs {need}")
    problem: Problem | LiveProblem
    if isinstance(task, Live):
        problem = probe_simulator(given)
    else:
        problem = Problem(task, None, solve_environment(task, None, given.solver, None), task.structure)

    total = counts.seeds + counts.tuning_seeds * len(learners) * (len(learners) > 1 and after is None)
    with tqdm(total=total, unit="run", delay=2, disable=not progress) as bar:

        def call(stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any:
            result = getattr(import_module(f"qrl.stages.{stage}"), stage)(**arguments)
            bar.update(len(arguments.get("seeds", [])))
            return result

        experimenter = Experimenter(call, given.kind, given, problem, counts, keep_arrays=True)
        course = experimenter.run(learners[0].method, learners, 1, None if after is None else after.course)
    return Runs(task, Entry.of(course.experiment, problem), learners, course)


def _carried_on(after: Runs, task: Task | Live, settings: dict[str, Any]) -> list[Learner]:
    """The earlier runs' candidates, with the budget and the subgoals that are given now."""
    if not isinstance(after, Runs):
        raise InputError(f"after: should come from qrl.learn, but is of type {type(after).__name__}")
    if isinstance(task, Live) or isinstance(after.task, Live):
        raise InputError("after: both tasks need a table. On a live task, go on with runs.agent() in your own loop")
    # Repeating a setting is harmless, and changing one is refused.
    earlier = [each.plain(local=True) for each in after.candidates]
    for key in settings.keys() - {"steps", "subgoals"}:
        repeated = candidates(earlier[0] | {key: settings[key]}) if key != "method" else []
        if any(each.plain(local=True)[key] not in [one.get(key) for one in earlier] for each in repeated) or (
            key == "method" and settings[key] != earlier[0][key]
        ):
            raise InputError(f"{key}: a learner carries on with the settings that it had; leave it out")
    now = parse_learner(
        earlier[0] | {"steps": None} | {key: settings[key] for key in settings.keys() & {"steps", "subgoals"}}
    )
    return [each.model_copy(update={"steps": now.steps, "subgoals": now.subgoals}) for each in after.candidates]


def agent(
    observation_space: Any, action_space: Any, discount: float = DEFAULT_DISCOUNT, seed: int = 0, **settings: Any
) -> OnlineAgent:
    """A learner for your own loop, with the methods `act`, `observe` and `save`."""
    actions, states = Space.of_actions(action_space, "action_space"), Space.of(observation_space, "observation_space")
    learner, chosen = parse_learner(settings), validate(_Stepping, {"discount": discount, "seed": seed})
    if "knows" not in settings and learner.knowledge == "graph" and "knows" in type(learner).model_fields:
        # One number may be a mere label, and `pooling` is a setting for states that are.
        labels = (len(states.sizes) == 1 and not states.continuous) or "pooling" in settings
        learner = parse_learner({"knows": "nothing" if labels else "observations"} | settings)
    refuse_unused([learner])
    if learner.label in ("graph", "model") or learner.code_folder() is not None:
        raise InputError("method: an agent needs a built-in learner that knows nothing, or observations")
    if given := [key for key in ("steps", "only") if getattr(learner, key) is not None]:
        raise InputError(f"{given[0]}: has no effect on an agent that your own loop steps; remove it")
    return OnlineAgent(learner, states, actions, chosen.discount, chosen.seed)


def load_agent(path: str | Path) -> OnlineAgent:
    if not Path(path).is_file():
        raise InputError(f"there is no file {path}")
    with Path(path).open("rb") as file:
        return OnlineAgent.load(file, Path(path).name)


def export(task: MDP, path: str | Path) -> None:
    """Writes the model as .npz or .csv, which `kind: table` reads back, or its graph as .graphml."""
    write(Task.of(task), Path(path), lambda: modify(task).marks())


def to_gymnasium(task: MDP) -> TaskEnv:
    return TaskEnv(Task.of(task))
