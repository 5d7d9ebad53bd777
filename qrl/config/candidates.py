"""An entry under `learners` as its candidates: one for each combination of the values in its lists."""

import json
import math
from collections.abc import Iterator
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from qrl.agents.learner import Learner
from qrl.agents.registry import DEFAULT_METHOD, METHODS, parse_learner
from qrl.config.sweeps import nested, overlay
from qrl.core.errors import InputError
from qrl.core.settings import Settings, choose, refuse_unused, validate
from qrl.policies.fixed import Fixed

MAX_CANDIDATES = 1000
NEVER_TUNED = ("method", "knows", "path", "steps", "only", "subgoals", "reads", "shield", "label")
Entry = TypeVar("Entry", Learner, Fixed)


def is_fixed(raw: dict[str, Any], where: str = "") -> bool:
    methods: dict[str, type[Settings]] = {**METHODS, "fixed": Fixed}
    return choose(methods, raw.get("method", DEFAULT_METHOD), f"{where}.method".lstrip(".")) is Fixed


def candidates(raw: dict[str, Any], where: str = "", folder: Path | None = None) -> list[Learner]:
    learners = [parse_learner(choice, where, folder) for choice in _combinations(raw, where)]
    if len({learner.stated_knowledge for learner in learners}) > 1:
        raise InputError(f"{where or 'learner'}: its candidates must all know the same; make them separate learners")
    if len({learner.merge_episode is None for learner in learners}) > 1:
        raise InputError(f"{where or 'learner'}: its candidates must all merge, or none; make them separate learners")
    return _distinct(learners, where)


def fixed_candidates(raw: dict[str, Any], where: str = "", folder: Path | None = None) -> list[Fixed]:
    return _distinct([validate(Fixed, choice, where, folder) for choice in _combinations(raw, where)], where)


def _combinations(raw: dict[str, Any], where: str) -> Iterator[dict[str, Any]]:
    lists = dict(sorted(_lists(raw)))
    for path, values in lists.items():
        if not values:
            raise InputError(f"{'.'.join((where, *path)).lstrip('.')}: the list of candidates is empty")
    if (count := math.prod(map(len, lists.values()))) > MAX_CANDIDATES:
        raise InputError(f"{where or 'learner'}: its lists make {count:,} candidates; the limit is {MAX_CANDIDATES:,}")
    for choice in product(*lists.values()):
        yield reduce(overlay, map(nested, lists, choice), raw)


def _distinct(entries: list[Entry], where: str) -> list[Entry]:
    refuse_unused(entries, where)
    keys = [(json.dumps(entry.plain(local=True)), getattr(entry, "callee", None)) for entry in entries]
    return list(dict(zip(keys, entries, strict=True)).values())


def _lists(raw: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, value in raw.items():
        if isinstance(value, dict) and key != "steps":
            yield from _lists(value, (*path, key))
        elif isinstance(value, list) and (path or key not in NEVER_TUNED):
            yield (*path, key), value
