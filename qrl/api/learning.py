"""Running a learner on a task."""

from collections.abc import Iterable
from contextvars import copy_context
from typing import Any

from tqdm.auto import tqdm

from qrl.agents.python import PythonLearner
from qrl.api.assessing import Assessed, assess_fixed
from qrl.api.runs import Runs
from qrl.api.trees import Tree
from qrl.config.candidates import candidates, is_fixed
from qrl.config.study import Seeds
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.progress import IS_WANTED
from qrl.core.settings import validate
from qrl.stages.probe_simulator import probe_simulator
from qrl.stages.script import stage_named
from qrl.study.experiment import Experimenter
from qrl.study.problem import Problem, Solution, TableProblem
from qrl.study.task import Live, Task, as_task

Item = Runs | Assessed | Tree | MDP | Live  # of a figure or a report
_MAY_CHANGE = {"steps", "subgoals", "label"}  # on a warm start


def learn(
    task: MDP | Live, *, name: str | None = None, after: Runs | None = None, progress: bool = True, **settings: Any
) -> Runs | Assessed:
    """Runs a learner on a task for several seeds, and scores it as it goes. The keywords are as in a config.

    Parameters
    ----------
    method
        "qualitative", the default, "q_learning", "sarsa", "q_lambda", "dyna_q", "prioritized_sweeping", "psrl",
        "mbie_eb", "options", "independent_q", or a class of your own. Each has keys of its own, such as `alpha`, and an
        unknown key is answered with a list of them. A list of values gives candidates, of which the best runs.
        "fixed" is a policy that does not learn, for which the result is that of `assess`.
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
    learns = callable(settings.get("method")) or not is_fixed(settings)
    if after is not None and learns:
        settings, study = _warm_started(after, task, settings), after.counts.model_dump() | study
    method = settings.get("method")
    if not learns:
        if given_keys := [*(["after"] if after is not None else []), *study]:
            raise InputError(f"{given_keys[0]}: has no effect on a policy that does not learn; remove it")
        return assess_fixed(task, name, settings)
    learners = candidates(_of_class(settings) if callable(method) else settings)
    given = task.settings.model_copy(update={"seeds": None})
    counts = validate(Seeds, ({"seeds": task.settings.seeds} if task.settings.seeds else {}) | study)
    if isinstance(learners[0].steps, dict) or learners[0].only is not None:
        raise InputError("steps, only: there is one task here, so give steps as a number and leave out only")
    if need := learners[0].unmet_need(given):
        raise InputError(f"method: {learners[0].method} needs {need}")
    name = str(name or (after.name if after else getattr(method, "__name__", learners[0].method)))

    total = counts.seeds + counts.tuning_seeds * len(learners) * (len(learners) > 1 and after is None)
    with tqdm(total=total, unit="run", delay=2, disable=not progress) as bar:

        def call(stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any:
            (context := copy_context()).run(IS_WANTED.set, progress)
            result = context.run(stage_named(stage), **arguments)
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


def tasks_of(items: Iterable[Item]) -> list[MDP | Live]:
    """Returns each task once, in order. A result stands for its task."""
    tasks = (item.task if isinstance(item, Runs | Assessed | Tree) else item for item in items)
    return list({id(task): task for task in tasks}.values())


def problem_of(task: Task | Live) -> Problem:
    if isinstance(task, Live):
        return probe_simulator(task.settings)
    return TableProblem(task, None, Solution.of(task.optimum), task.structure)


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
