"""A study's config as its report prints it, for a reader to paste and run."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from qrl.core.settings import Settings


@dataclass(frozen=True)
class Recipe:
    config: str  # as YAML
    files: list[str]  # the names of those that it reads

    @classmethod
    def of(cls, raw: dict[str, Any], parsed: Iterable[Settings]) -> Self:
        """An absolute path would give the user's folders away, so the file is named as if it lay beside the config."""
        files: dict[Path, str] = {}
        folders: dict[Path, str] = {}
        for settings in parsed:
            files |= {path: path.name for path in settings.files()}
            folders |= {folder: "." for folder in [settings.code_folder()] if folder}
        shown = _renamed(json.loads(json.dumps(raw, default=os.fspath)), files | folders)
        return cls(as_yaml(shown), sorted(set(files.values())))


def as_yaml(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)


def _renamed(value: Any, names: dict[Path, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return names.get(Path(os.path.expanduser(value)), value) if isinstance(value, str) else value  # noqa: PTH111 (any text)
