"""Running a learner on a task."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from qrl.agents.learner import Learner
from qrl.agents.online import OnlineAgent
from qrl.agents.python import PythonLearner
from qrl.config.study import Seeds, candidates
from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.settings import validate
from qrl.planning.solve import solve
from qrl.reporting.tables.states import action_values
from qrl.reporting.tables.study import curves, summary
from qrl.runs.run import Run
from qrl.stages.probe_simulator import probe_simulator
from qrl.stages.script import stage_named
from qrl.study.experiment import Experimenter, TaskSequence
from qrl.study.learner_results import LearnerResults
from qrl.study.problem import Problem, Solution, TableProblem
from qrl.study.task import Live, Task, as_task

_MAY_CHANGE = {"steps", "subgoals", "label"}  # on a warm start


@dataclass(frozen=True, repr=False)
class Runs:
    task: Task | Live
    problem: Problem
    given: dict[str, Any]  # the learner's keywords
    candidates: list[Learner]
    counts: Seeds
    sequence: TaskSequence

    @property
    def name(self) -> str:
        return self.sequence.experiment.name

    @cached_property
    def results(self) -> LearnerResults:
        return LearnerResults.of(self.sequence.experiment, self.problem)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summary([(self.task.settings.kind, self.results)])

    @cached_property
    def curves(self) -> pd.DataFrame:
        return curves([(self.task.settings.kind, self.results)])

    @property
    def settings(self) -> dict[str, Any]:
        """Those that ran: the defaults filled in, and the best of any candidates."""
        return self.results.settings

    def q(self, seed: int = 0) -> Floats:
        """Returns a run's final action values, one for each legal action of each state."""
        if (q := self._run(seed).q) is None:
            raise InputError("this run has no table of action values")
        return q

    def policy(self, seed: int = 0) -> pd.DataFrame:
        """Returns a run's final action values under the task's names, with each action's probability."""
        return action_values(Task.of(self.task), self._run(seed).q, self._run(seed).policy)

    def agent(self, seed: int = 0) -> OnlineAgent:
        """Returns a live run's final agent, which can act, learn on and be saved."""
        if (saved := self._run(seed).agent) is None:
            raise InputError("only a built-in learner on a live task leaves an agent")
        return OnlineAgent.load(io.BytesIO(saved.tobytes()), "the run's agent")

    def _run(self, seed: int) -> Run:
        if seed not in range(len(self.results.runs)):
            raise InputError(f"seed: should be from 0 to {len(self.results.runs) - 1}, not {seed!r}")
        return self.results.runs[seed]

    def __repr__(self) -> str:
        return self.summary.iloc[0].to_string()

    def _repr_html_(self) -> str:
        return self.summary.to_html(index=False)


def learn(
    task: MDP | Live, *, name: str | None = None, after: Runs | None = None, progress: bool = True, **settings: Any
) -> Runs:
    """Runs a learner on a task for several seeds, and scores it as it goes. The keywords are as in a config.

    Parameters
    ----------
    method
        "qualitative", the default, "q_learning", "sarsa", "q_lambda", "dyna_q", "prioritized_sweeping", "psrl",
        "mbie_eb", "options", "independent_q", or a class of your own. Each has keys of its own, such as `alpha`, and an
        unknown key is answered with a list of them. A list of values gives candidates, of which the best runs.
    knows
        What it is told, where the method has a choice: "nothing", "observations" or "graph".
    steps
        One run's budget. By default the task's.
    seeds, tuning_seeds
        The runs that are reported, by default 30, and those of each candidate, by default 5.
    checkpoint_ratio
        The policy is scored whenever the steps have grown by this factor, by default 1.3.
    name
        For tables and figures. By default the method's.
    after
        Runs on another task. Each goes on learning in this one, with the settings that it had.
    progress
        Whether a long call shows a progress bar.

    Returns
    -------
    The runs. `.summary` is a data frame of one row, and `.curves` has a row for each seed and checkpoint.
    `.policy(seed)`, `.q(seed)` and on a live task `.agent(seed)` give what one run learned.

    Examples
    --------
    >>> task = qrl.environment(kind="hanoi", disks=2)
    >>> runs = qrl.learn(task, method="q_learning", alpha=[0.2, 1.0], steps=2000, seeds=6)
    >>> int(runs.summary.solved[0])
    6
    """
    task = as_task(task)
    study = {key: settings.pop(key) for key in Seeds.model_fields if key in settings}
    if after is not None:
        settings, study = _warm_started(after, task, settings), after.counts.model_dump() | study
    method = settings.get("method")
    learners = candidates(_of_class(settings) if callable(method) else settings)
    counts, given = validate(Seeds, study), task.settings
    if isinstance(learners[0].steps, dict) or learners[0].only is not None:
        raise InputError("steps, only: there is one task here, so give steps as a number and leave out only")
    if need := learners[0].unmet_need(given):
        raise InputError(f"method: {learners[0].method} needs {need}")
    name = str(name or (after.name if after else getattr(method, "__name__", learners[0].method)))

    total = counts.seeds + counts.tuning_seeds * len(learners) * (len(learners) > 1 and after is None)
    with tqdm(total=total, unit="run", delay=2, disable=not progress) as bar:

        def call(stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any:
            result = stage_named(stage)(**arguments)
            bar.update(len(arguments.get("seeds", [])))
            return result

        problem = problem_of(task)
        experimenter = Experimenter(call, given.kind, given, problem, counts, keep_all=True)
        sequence = experimenter.run(name, learners, 1, None if after is None else after.sequence)
    return Runs(task, problem, settings, learners, counts, sequence)


def _of_class(settings: dict[str, Any]) -> dict[str, Any]:
    """A keyword that qrl does not know goes to the user's class."""
    own = {key: value for key, value in settings.items() if key not in PythonLearner.model_fields}
    ours = {key: value for key, value in settings.items() if key not in own}
    return ours | {"method": "python", "class": settings["method"], "options": own | dict(settings.get("options", {}))}


def tasks_of(items: Iterable[Runs | MDP | Live]) -> list[MDP | Live]:
    """Returns each task once, in order. A run stands for its task."""
    return list({id(task): task for task in (item.task if isinstance(item, Runs) else item for item in items)}.values())


def problem_of(task: Task | Live) -> Problem:
    if isinstance(task, Live):
        return probe_simulator(task.settings)
    return TableProblem(task, None, Solution.of(solve(task, task.settings.solver)), task.structure)


def _warm_started(after: Runs, task: Task | Live, settings: dict[str, Any]) -> dict[str, Any]:
    """Returns the earlier runs' keywords, with those that may change."""
    if not isinstance(after, Runs):
        raise InputError(f"after: should come from qrl.learn, but is of type {type(after).__name__}")
    if isinstance(task, Live) or isinstance(after.task, Live):
        raise InputError("after: both tasks need a table. On a live task, go on with runs.agent() in your own loop")
    for key in sorted(settings.keys() - _MAY_CHANGE):
        if settings[key] not in (after.given.get(key), after.settings.get(key)):
            raise InputError(f"{key}: a warm start keeps the earlier settings; leave it out")
    return after.given | {"steps": None} | {key: settings[key] for key in settings.keys() & _MAY_CHANGE}
