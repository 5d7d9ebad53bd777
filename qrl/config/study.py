"""A study's config, validated: its environments, and each learner's candidates."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from qrl.config.strict_yaml import read_yaml
from qrl.environments.base import Environment
from qrl.environments.registry import parse_environment
from qrl.errors import InputError, blaming
from qrl.learning.base import Learner
from qrl.learning.registry import parse_learner
from qrl.settings import Natural, Settings, refuse_unused, suggestion, validate

MAX_CANDIDATES = 1000
NEVER_TUNED = ("method", "knows", "path", "steps", "only", "subgoals", "reads", "shield")
AFRESH = "{} (afresh)"  # the name of a learner's control in an environment with `after`
# An environment's name becomes a folder beside the report's own files.
_BAD_FOLDER = re.compile(
    r'^[.\s]|[.\s]$|[/\\:*?"|\x00-\x1f]|\.(csv|html|json|npz|pdf|png|tex|txt)$|^$|.{81}', re.IGNORECASE
)


class Seeds(Settings):
    seeds: Annotated[int, Field(ge=1, le=10_000)] = 30
    """Runs of each learner on each environment."""
    tuning_seeds: Annotated[int, Field(ge=1, le=10_000)] = 5
    """Runs of each candidate, on seeds that no reported run uses."""


class StudySettings(Seeds):
    export_limit: Natural = 200_000
    """Models with more outcomes are exported only as .npz, not as CSV and GraphML."""
    environments: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
    learners: dict[str, dict[str, Any] | None] | None = {"qualitative": {}}


@dataclass(frozen=True)
class Config:
    study: StudySettings
    environments: dict[str, Environment]
    learners: dict[str, list[Learner]]  # each one's candidates

    def learners_on(self, name: str) -> dict[str, list[Learner]]:
        return {
            learner: candidates
            for learner, candidates in self.learners.items()
            if not candidates[0].unmet_need(self.environments[name])
            and (candidates[0].only is None or name in candidates[0].only)
        }


def load_config(paths: Sequence[Path], overrides: dict[str, Any] | None = None) -> Config:
    """Later files, and then `overrides`, replace single keys. Paths start from the first file's folder."""
    raw = reduce(_overlay, [*map(read_yaml, paths), overrides or {}])
    return parse_config(raw, paths[0].absolute().parent)


def parse_config(raw: dict[str, Any], folder: Path | None = None) -> Config:
    study = validate(StudySettings, raw)
    environments: dict[str, Environment] = {}
    for name, settings in study.environments.items():
        if _BAD_FOLDER.search(name) or name.casefold() in map(str.casefold, environments):
            raise InputError(f"environments: {name!r} cannot name a folder of its own; choose a plainer name")
        environments[name] = parse_environment(settings, f"environments.{name}", folder)
        with blaming(f"environments.{name}"):
            environments[name].size()
    learners = {
        name: candidates(settings or {}, f"learners.{name}", folder)
        for name, settings in (study.learners or {}).items()
    }
    for name, (learner, *_) in learners.items():
        _check_environments(learner, f"learners.{name}", environments)
    config = Config(study, environments, learners)
    for name in environments:
        _check_after(config, name)
    return config


def candidates(raw: dict[str, Any], where: str = "", folder: Path | None = None) -> list[Learner]:
    """A learner for each combination of the values in its lists."""
    lists = dict(sorted(_lists(raw)))
    for path, values in lists.items():
        if not values:
            raise InputError(f"{'.'.join((where, *path)).lstrip('.')}: the list of candidates is empty")
    if (count := math.prod(map(len, lists.values()))) > MAX_CANDIDATES:
        raise InputError(f"{where or 'learner'}: its lists make {count:,} candidates; the limit is {MAX_CANDIDATES:,}")
    choices = (
        reduce(_overlay, (_nested(path, value) for path, value in zip(lists, values, strict=True)), raw)
        for values in product(*lists.values())
    )
    learners = [parse_learner(choice, where, folder) for choice in choices]
    if len({learner.knowledge for learner in learners}) > 1:
        raise InputError(f"{where or 'learner'}: its candidates must all know the same; make them separate learners")
    if len({learner.later_phases for learner in learners}) > 1:
        raise InputError(
            f"{where or 'learner'}: its candidates must all have the same phases; make them separate learners"
        )
    refuse_unused(learners, where)
    return list({json.dumps(learner.plain(local=True)): learner for learner in learners}.values())


def _lists(raw: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, value in raw.items():
        if isinstance(value, dict) and key != "steps":
            yield from _lists(value, (*path, key))
        elif isinstance(value, list) and (path or key not in NEVER_TUNED):
            yield (*path, key), value


def _nested(path: tuple[str, ...], value: Any) -> dict[str, Any]:
    return {path[0]: _nested(path[1:], value) if path[1:] else value}


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    deeper = [key for key, value in changes.items() if isinstance(value, dict) and isinstance(base.get(key), dict)]
    return base | changes | {key: _overlay(base[key], changes[key]) for key in deeper}


def _check_environments(learner: Learner, where: str, environments: dict[str, Environment]) -> None:
    for key, names in (
        ("only", learner.only or []),
        ("steps", learner.steps if isinstance(learner.steps, dict) else []),
    ):
        for name in names:
            if name not in environments:
                raise InputError(f"{where}.{key}: there is no environment {name!r}{suggestion(name, environments)}")
    needs = {name: learner.unmet_need(environments[name]) for name in learner.only or environments}
    suited = [name for name, need in needs.items() if not need]
    if not suited or (learner.only and any(needs.values())):
        raise InputError(f"{where}.method: {learner.method} needs {next(filter(None, needs.values()))}")
    for name in learner.steps if isinstance(learner.steps, dict) else []:
        if name not in suited:
            raise InputError(f"{where}.steps: it does not run on {name!r}, so that budget has no effect; remove it")


def _check_after(config: Config, name: str) -> None:
    environments, chain, where = config.environments, [name], f"environments.{name}.after"
    while (earlier := environments[chain[-1]].after) is not None:
        if earlier not in environments:
            raise InputError(f"{where}: there is no environment {earlier!r}{suggestion(earlier, environments)}")
        if earlier in chain:
            raise InputError(f"{where}: it leads round in a circle, by {' after '.join([*chain, earlier])}")
        chain.append(earlier)
    if len(chain) > 1 and any(environments[each].live_task is not None for each in chain[:2]):
        raise InputError(f"{where}: both environments need a table, and a live task has none")
    for learner in config.learners_on(name) if len(chain) > 1 else []:
        if learner not in config.learners_on(chain[1]):
            raise InputError(f"{where}: {learner} does not run on {chain[1]!r}, so it has nothing to carry on from")
        if AFRESH.format(learner) in config.learners:
            raise InputError(f"learners: {AFRESH.format(learner)!r} is the name of the control of {learner}; rename it")
