"""A sweep: one environment for each combination of some keys' values."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from qrl.core.errors import InputError

MAX_ENVIRONMENTS = 1000


@dataclass(frozen=True)
class Swept:
    """Where an environment lies in its sweep."""

    name: str  # of the sweep, as the config has it
    values: dict[str, Any]  # by key, with dots in a nested one

    @property
    def environment(self) -> str:
        values = ", ".join(f"{key}={value}" for key, value in self.values.items())
        return "{} ({})".format(self.name, re.sub(r"[^\]\[\w =,.+-]", "_", values))  # it names a folder


def expanded(name: str, settings: dict[str, Any]) -> Iterator[tuple[Swept, dict[str, Any]]]:
    where, fixed = f"environments.{name}.sweep", {key: value for key, value in settings.items() if key != "sweep"}
    lists = flatten(settings["sweep"]) if isinstance(settings["sweep"], dict) else {}
    if not lists or not all(isinstance(values, list) and values for values in lists.values()):
        raise InputError(f"{where}: should give a list of values for each key, as in {{slip: [0, 0.1, 0.2]}}")
    if twice := lists.keys() & {*flatten(fixed), "sweep"}:
        raise InputError(f"{where}: {min(twice)} is also set outside it, where it has no effect; remove that")
    if (count := math.prod(map(len, lists.values()))) > MAX_ENVIRONMENTS:
        raise InputError(f"{where}: it makes {count:,} environments; the limit is {MAX_ENVIRONMENTS:,}")
    for values in product(*lists.values()):
        point = fixed
        for key, value in zip(lists, values, strict=True):
            point = overlay(point, nested(tuple(key.split(".")), value))
        yield Swept(name, dict(zip(lists, values, strict=True))), point


def nested(path: tuple[str, ...], value: Any) -> dict[str, Any]:
    return {path[0]: nested(path[1:], value) if path[1:] else value}


def overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    deeper = [key for key, value in changes.items() if isinstance(value, dict) and isinstance(base.get(key), dict)]
    return base | changes | {key: overlay(base[key], changes[key]) for key in deeper}


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Joins nested keys with dots."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def differences(settings: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """Returns each key that they differ in, with every one's value."""
    flat = [*map(flatten, settings)]
    columns = {key: [own.get(key) for own in flat] for keys in flat for key in keys}
    return {key: values for key, values in columns.items() if values.count(values[0]) < len(values)}
