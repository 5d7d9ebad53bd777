"""A study's config, validated: its environments, and each learner's candidates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from qrl.agents.learner import Learner
from qrl.config.appearance import Appearance, Figures
from qrl.config.candidates import Entry, candidates, fixed_candidates, is_fixed
from qrl.config.recipe import Recipe
from qrl.config.strict_yaml import read_yaml
from qrl.config.sweeps import Swept, expanded, overlay
from qrl.core.errors import InputError, blaming
from qrl.core.settings import Natural, Settings, suggestion, validate
from qrl.environments.base import Environment
from qrl.environments.registry import parse_environment
from qrl.policies.assessment import REFERENCES
from qrl.policies.fixed import Fixed
from qrl.runs.run import CHECKPOINT_RATIO

DEFAULT_EXPORT_LIMIT = 200_000
FROM_SCRATCH = "{} (from scratch)"  # the name of a learner's control in an environment with `after`
# An environment's name becomes a folder beside the report's own files.
_BAD_FOLDER = re.compile(
    r'^[.\s]|[.\s]$|[/\\:*?"|\x00-\x1f]|\.(csv|html|json|npz|pdf|png|tex|txt)$|^$|.{121}', re.IGNORECASE
)


class Seeds(Settings):
    seeds: Annotated[int, Field(ge=1, le=10_000)] = 30
    """Runs of each learner on each environment."""
    tuning_seeds: Annotated[int, Field(ge=1, le=10_000)] = 5
    """Runs of each candidate, on seeds that no reported run uses."""
    checkpoint_ratio: Annotated[float, Field(ge=1.01, le=10)] = CHECKPOINT_RATIO
    """Each checkpoint comes after this many times the steps of the one before."""


class StudySettings(Seeds):
    export_limit: Natural = DEFAULT_EXPORT_LIMIT
    """Models with more outcomes are exported only as .npz, not as CSV and GraphML."""
    figures: Figures = Figures()
    environments: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
    learners: dict[str, dict[str, Any] | None] | None = {"qualitative": {}}


@dataclass(frozen=True)
class Config:
    study: StudySettings
    environments: dict[str, Environment]
    learners: dict[str, list[Learner]]  # each one's candidates
    policies: dict[str, list[Fixed]]  # the same, for the entries that do not learn
    swept: dict[str, Swept]  # for the environments that a sweep made
    raw: dict[str, Any]  # as the user wrote it

    @property
    def recipe(self) -> Recipe:
        entries = chain[Settings](*self.learners.values(), *self.policies.values())
        return Recipe.of(self.raw, [self.study.figures, *self.environments.values(), *entries])

    @property
    def appearance(self) -> Appearance:
        labels = {name: own[0].label for name, own in (self.learners | self.policies).items()}
        return Appearance.of(labels, self.study.figures)

    def policies_on(self, name: str) -> dict[str, list[Fixed]]:
        return {policy: own for policy, own in self.policies.items() if name in (own[0].only or [name])}

    def learners_on(self, name: str) -> dict[str, list[Learner]]:
        return {
            learner: candidates
            for learner, candidates in self.learners.items()
            if not candidates[0].unmet_need(self.environments[name])
            and (candidates[0].only is None or name in candidates[0].only)
        }


def load_config(paths: Sequence[Path], overrides: dict[str, Any] | None = None) -> Config:
    """Later files, and then `overrides`, replace single keys. Paths start from the first file's folder."""
    raw = reduce(overlay, [*map(read_yaml, paths), overrides or {}])
    return parse_config(raw, paths[0].absolute().parent)


def parse_config(raw: dict[str, Any], folder: Path | None = None) -> Config:
    study = validate(StudySettings, raw, folder=folder)
    environments: dict[str, Environment] = {}
    swept: dict[str, Swept] = {}
    for given, listed in study.environments.items():
        points = expanded(given, listed) if listed.get("sweep") is not None else [(Swept(given, {}), listed)]
        for place, settings in points:
            name = place.environment if place.values else given
            if _BAD_FOLDER.search(name) or name.casefold() in map(str.casefold, environments):
                raise InputError(f"environments: {name!r} cannot name a folder of its own; choose a plainer name")
            environments[name] = parse_environment(settings, f"environments.{name}", folder)
            swept |= {name: place} if place.values else {}
            with blaming(f"environments.{name}"):
                environments[name].size()
    environments = {name: _after_in_sweep(name, environment, swept) for name, environment in environments.items()}
    learners: dict[str, list[Learner]] = {}
    policies: dict[str, list[Fixed]] = {}
    for name, entry in (study.learners or {}).items():
        if is_fixed(entry := entry or {}, where := f"learners.{name}"):
            if name in REFERENCES:
                raise InputError(f"{where}: the report has a policy of that name already; rename it")
            policies[name] = [_across_sweeps(each, swept) for each in fixed_candidates(entry, where, folder)]
            _check_names(policies[name][0].only or [], f"{where}.only", environments)
        else:
            learners[name] = [_across_sweeps(each, swept) for each in candidates(entry, where, folder)]
            _check_environments(learners[name][0], where, environments)
    config = Config(study, environments, learners, policies, swept, raw)
    for name in environments:
        _check_after(config, name)
    return config


def _across_sweeps(entry: Entry, swept: dict[str, Swept]) -> Entry:
    """Under `only` and `steps`, a sweep's name stands for all of its environments."""

    def members(name: str) -> list[str]:
        return [member for member, place in swept.items() if place.name == name] or [name]

    changes: dict[str, Any] = {"only": entry.only and [member for name in entry.only for member in members(name)]}
    if isinstance(steps := getattr(entry, "steps", None), dict):
        changes["steps"] = {each: steps.get(each, count) for name, count in steps.items() for each in members(name)}
    return entry.model_copy(update=changes) if swept else entry


def _after_in_sweep(name: str, environment: Environment, swept: dict[str, Swept]) -> Environment:
    """To come after a sweep is to come after its environment with the same values."""
    members = {member: place for member, place in swept.items() if place.name == environment.after}
    own = swept[name].values if name in swept else {}
    alike = [
        member for member, place in members.items() if all(own.get(key) == value for key, value in place.values.items())
    ]
    if members and not alike:
        raise InputError(f"environments.{name}.after: sweep the same values, or name one of {', '.join(members)}")
    return environment.model_copy(update={"after": alike[0]}) if members else environment


def _check_names(names: Iterable[str], where: str, environments: dict[str, Environment]) -> None:
    for name in names:
        if name not in environments:
            raise InputError(f"{where}: there is no environment {name!r}{suggestion(name, environments)}")


def _check_environments(learner: Learner, where: str, environments: dict[str, Environment]) -> None:
    _check_names(learner.only or [], f"{where}.only", environments)
    _check_names(learner.steps if isinstance(learner.steps, dict) else [], f"{where}.steps", environments)
    needs = {name: learner.unmet_need(environments[name]) for name in learner.only or environments}
    suited = [name for name, need in needs.items() if not need]
    if not suited or (learner.only and any(needs.values())):
        raise InputError(f"{where}.method: {learner.method} needs {next(filter(None, needs.values()))}")
    for name in learner.steps if isinstance(learner.steps, dict) else []:
        if name not in suited:
            raise InputError(f"{where}.steps: it does not run on {name!r}, so that budget has no effect; remove it")


def _check_after(config: Config, name: str) -> None:
    environments, tasks, where = config.environments, [name], f"environments.{name}.after"
    while (earlier := environments[tasks[-1]].after) is not None:
        _check_names([earlier], where, environments)
        if earlier in tasks:
            raise InputError(f"{where}: it leads round in a circle, by {' after '.join([*tasks, earlier])}")
        tasks.append(earlier)
    if len(tasks) > 1 and any(environments[each].live_task is not None for each in tasks[:2]):
        raise InputError(f"{where}: both environments need a table, and a live task has none")
    for learner in config.learners_on(name) if len(tasks) > 1 else []:
        if learner not in config.learners_on(tasks[1]):
            raise InputError(f"{where}: {learner} does not run on {tasks[1]!r}, so it has nothing to start from")
        if FROM_SCRATCH.format(learner) in config.learners:
            raise InputError(
                f"learners: {FROM_SCRATCH.format(learner)!r} is the name of the control of {learner}; rename it"
            )
