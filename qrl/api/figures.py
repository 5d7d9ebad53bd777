"""The workflow's figures and report, from the results of the other calls."""

import tempfile
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qrl.api.assessing import Assessed
from qrl.api.learning import Item, problem_of, tasks_of
from qrl.api.recipes import recipe_of
from qrl.api.runs import Runs
from qrl.api.trees import Tree
from qrl.config.appearance import Appearance, Figures
from qrl.config.study import DEFAULT_EXPORT_LIMIT, Seeds
from qrl.core.errors import InputError
from qrl.core.settings import validate
from qrl.core.words import that_hold
from qrl.policies.assessment import REFERENCES
from qrl.reporting.figures import learning, live_tasks
from qrl.reporting.figures import tasks as task_figures
from qrl.reporting.figures.canvas.choice import canvas_of
from qrl.reporting.figures.catalogue import chapter_figures
from qrl.reporting.figures.style import Palette
from qrl.reporting.figures.theme import themed
from qrl.scheduling.outputs import Request, submit_outputs, submit_report, with_references, with_tree
from qrl.scheduling.provenance import Provenance
from qrl.scheduling.publishing import PAGE, publish
from qrl.stages.script import bundle, stage_named
from qrl.study.results import TaskResults
from qrl.study.task import as_task

_OF_TASK = {"task": task_figures.draw_task, "modify": task_figures.draw_findings, "values": task_figures.draw_values}
_OF_RUNS = {"score": learning.draw_scores, "regret": learning.draw_regret}


def plot(*items: Item, figure: str | None = None, ax: Axes | None = None, **figures: Any) -> Figure:
    """Draws a task, or what `learn`, `assess` and `tree` returned for one task, as a matplotlib figure.

    Parameters
    ----------
    figure
        The name of any figure in the report's chapter, such as "values" or "regret". By default the task, the tree, the
        learners' scores against steps, or the spread of the policies' returns.
    ax
        Your own axes to draw on, in your own style.
    width, font, font_size, style
        In inches; a family; in points; a matplotlib style file.
    """
    tasks, appearance = _gathered(items, figures)
    if tasks[1:]:
        raise InputError("plot: the runs should all be on one task, the same object; qrl.report takes several")
    task, palette = tasks[0], Palette(appearance)
    if task.live and not (task.learners or task.policies or task.tree):
        raise InputError("plot: a live task has no model to draw; plot what qrl.learn returns for it")
    usual = {"tree": task.tree, "returns" if task.live else "score": task.learners, "risk": task.policies, "task": True}
    name = figure or that_hold(usual)[0]
    task = with_references(_call, task) if name in ("risk", "losses") else task
    if ax is not None:
        _draw_on(ax, name, task, palette)
        return ax.get_figure(root=True)  # type: ignore[return-value]
    with themed(appearance):
        plotters = chapter_figures(task, palette)
        if name not in plotters or (drawn := plotters[name]()) is None:
            raise InputError(f"figure: there is no {name!r} to draw here; a chapter may have {', '.join(plotters)}")
        drawn.figure.draw_without_rendering()  # makes the ticks while the theme holds
    return drawn.figure


def report(*items: Item, path: str | Path = "reports", **figures: Any) -> Path:
    """Writes the report that `qrl run` would for these tasks and results, and returns the path of its page.

    Parameters
    ----------
    path
        The folder. An earlier report there is replaced, and your own files are kept.
    width, font, font_size, style
        Of the figures, as for `plot`.
    """
    tasks, appearance = _gathered(items, figures)
    if (path := Path(path).expanduser()).exists() and not path.is_dir():
        raise InputError(f"path: should be a folder, but {path} is a file")
    settings = [as_task(given).settings for given in tasks_of(items)]
    tasks = [with_tree(_call, with_references(_call, task), own) for task, own in zip(tasks, settings, strict=True)]
    counts = next((item.counts for item in items if isinstance(item, Runs)), Seeds())
    provenance = Provenance.of(counts, recipe_of(items, [task.name for task in tasks], figures))
    with tempfile.TemporaryDirectory() as scratch:

        def submit(stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Path:
            with bundle(output := Path(scratch) / f"{len([*Path(scratch).iterdir()])}.zip") as folder:
                stage_named(stage)(**arguments, folder=folder)
            return output

        bundles = [submit_outputs(submit, Request(task, appearance, DEFAULT_EXPORT_LIMIT)) for task in tasks]
        publish("python", *submit_report(submit, tasks, bundles, appearance, provenance), path)
    return path / PAGE


def _call(stage: str, label: str, libraries: tuple[str, ...] = (), /, **arguments: Any) -> Any:
    return stage_named(stage)(**arguments)


def _draw_on(ax: Axes, name: str, task: TaskResults, palette: Palette) -> None:
    if task.live and name == "returns" and task.learners:
        live_tasks.draw_returns(ax, task, palette)
    elif not task.live and name in _OF_RUNS and task.learners:
        _OF_RUNS[name](ax, task, palette)
    elif not task.live and name in _OF_TASK:
        _OF_TASK[name](ax, task, canvas_of(task.mdp, every_state=name != "task").on(ax))
        return
    else:
        raise InputError(f"figure: with ax, choose from {', '.join(_OF_TASK)}, or for runs {', '.join(_OF_RUNS)}")
    ax.legend(*palette.key([learner.name for learner in task.learners]), frameon=False)


def _gathered(items: tuple[Any, ...], figures: dict[str, Any]) -> tuple[list[TaskResults], Appearance]:
    """Returns a chapter for each task, with its runs and policies."""
    runs = [item for item in items if isinstance(item, Runs)]
    assessed = [item for item in items if isinstance(item, Assessed)]
    if not items:
        raise InputError("give a task, or what qrl.learn returned")
    if len({(id(each.task), len(each.results.runs)) for each in runs}) > len({id(each.task) for each in runs}):
        raise InputError("seeds: runs on one task are compared seed by seed, so all need the same number")
    if len({each.counts.checkpoint_ratio for each in runs}) > 1:
        raise InputError("checkpoint_ratio: runs are compared at the same checkpoints, so all need the same one")
    chapters: list[TaskResults] = []
    for given in tasks_of(items):
        task, own = as_task(given), [each for each in runs if each.task is given]
        policies = [each.results for each in assessed if each.task is given]
        trees = [item.grown for item in items if isinstance(item, Tree) and item.task is given]
        if trees[1:]:
            raise InputError("give one tree for each task; to compare several, give what qrl.assess returns for each")
        names = [*(each.name for each in own), *(each.name for each in policies), *REFERENCES]
        if len({*names}) < len(names):
            raise InputError(
                "name: two results on one task share a name; give each one, as in learn(task, name='mine')"
            )
        problem, experiments = own[0].problem if own else problem_of(task), [each.sequence.experiment for each in own]
        kind, settings = task.settings.kind, task.settings.plain()
        earlier = sum(chapter.settings["kind"] == kind for chapter in chapters)
        name = f"{kind}_{earlier + 1}" if earlier else kind
        chapters.append(
            TaskResults(
                problem,
                task.settings.subgoals,
                name,
                task.settings.describe(),
                settings,
                experiments,
                policies,
                tree=trees[0] if trees else None,
            )
        )
    labels = {each.name: each.candidates[0].label for each in runs}
    labels |= {each.name: (each.given or {}).get("label") for each in assessed}
    return chapters, Appearance.of(labels, validate(Figures, figures))
