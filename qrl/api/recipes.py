"""The config that would repeat some Python calls."""

from collections.abc import Sequence
from typing import Any

from qrl.api.assessing import Assessed
from qrl.api.learning import Item, tasks_of
from qrl.api.runs import Runs
from qrl.api.trees import Tree
from qrl.config.recipe import Recipe
from qrl.config.study import parse_config
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.environments.base import Environment
from qrl.study.task import Live, as_task


def recipe_of(items: Sequence[Item], names: list[str], figures: dict[str, Any]) -> Recipe | None:
    """Returns None if no config can say the same, as where an object stood for a file. `names` are the tasks'."""
    runs = [item for item in items if isinstance(item, Runs)]
    entries = [item for item in items if isinstance(item, Runs | Assessed)]
    tasks, learners = dict(zip(names, tasks_of(items), strict=True)), {each.name: each.given or {} for each in entries}
    usual = runs[0].counts.seeds if runs else 0
    differ = any(each.given != learners[each.name] for each in entries)
    if differ or any(
        each.counts.model_copy(update={"seeds": usual}) != runs[0].counts or each.sequence.tasks[1:] for each in runs
    ):
        return None
    ran = {(each.name, id(each.task)) for each in entries}
    only = {learner: [name for name, task in tasks.items() if (learner, id(task)) in ran] for learner in learners}
    if any(_has_objects(as_task(task).settings) for task in tasks.values()):
        return None
    more: dict[int, dict[str, Any]] = {id(task): {} for task in tasks.values()}
    for item in items:
        if isinstance(item, Tree):
            more[id(item.task)]["tree"] = item.settings.plain()
        elif isinstance(item, Runs) and item.counts.seeds != (item.task.settings.seeds or usual):
            more[id(item.task)]["seeds"] = item.counts.seeds
    try:
        return parse_config(
            (runs[0].counts.plain() if runs else {})
            | ({"figures": figures} if figures else {})
            | {"environments": {name: _keys_of(task) | more[id(task)] for name, task in tasks.items()}}
            | {"learners": {name: own | {"only": only[name]} for name, own in learners.items()}}
        ).recipe
    except (InputError, TypeError):
        return None


def _keys_of(given: MDP | Live) -> dict[str, Any]:
    task = as_task(given)
    settings = task.settings
    chosen = {"kind", *(type(settings).model_fields[name].alias or name for name in settings.model_fields_set)}
    keys = {key: value for key, value in settings.plain(local=True).items() if key in chosen}
    # `with_discount` changes a task and not its settings.
    return keys if isinstance(task, Live) or task.discount == settings.discount else keys | {"discount": task.discount}


def _has_objects(settings: Environment) -> bool:
    fields = type(settings).model_fields
    return any(field.exclude and getattr(settings, name) is not None for name, field in fields.items())
