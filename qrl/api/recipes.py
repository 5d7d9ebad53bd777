"""The config that would repeat some Python calls."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from qrl.api.learning import Runs, tasks_of
from qrl.config.recipe import Recipe
from qrl.config.study import parse_config
from qrl.environments.base import Environment
from qrl.errors import InputError
from qrl.mdp import MDP
from qrl.study.task import Live, Task


def recipe_of(items: Sequence[Runs | MDP | Live], names: list[str], figures: dict[str, Any]) -> Recipe | None:
    """None if no config can say the same, as where an object took the place of a file. `names` are the tasks'."""
    runs = [item for item in items if isinstance(item, Runs)]
    tasks, learners = dict(zip(names, tasks_of(items), strict=True)), {each.name: each.given for each in runs}
    if any(
        each.course.tasks[1:] or (each.given, each.counts) != (learners[each.name], runs[0].counts) for each in runs
    ):
        return None
    only: dict[str, list[str]] = {name: [] for name in learners}
    for (name, task), each in product(tasks.items(), runs):
        only[each.name] += [name] * (each.task is task)
    try:
        return parse_config(
            (runs[0].counts.plain() if runs else {})
            | ({"figures": figures} if figures else {})
            | {"environments": {name: _keys_of(task) for name, task in tasks.items()}}
            | {"learners": {name: own | {"only": only[name]} for name, own in learners.items()}}
        ).recipe
    except (InputError, TypeError):
        return None


def _keys_of(given: MDP | Live) -> dict[str, Any]:
    task = given if isinstance(given, Live) else Task.of(given)
    settings = task.settings
    if _has_objects(settings):
        raise TypeError("a config holds no objects")
    keys = {
        key: value for key, value in settings.plain(local=True).items() if key == "kind" or key in _chosen(settings)
    }
    # `with_discount` changes a task and not its settings.
    return keys if isinstance(task, Live) or task.discount == settings.discount else keys | {"discount": task.discount}


def _has_objects(settings: Environment) -> bool:
    return any(
        field.exclude and getattr(settings, name) is not None for name, field in type(settings).model_fields.items()
    )


def _chosen(settings: Environment) -> set[str]:
    return {type(settings).model_fields[name].alias or name for name in settings.model_fields_set}
