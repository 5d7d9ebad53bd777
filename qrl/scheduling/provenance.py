"""What a report records, so that a reader can repeat its study."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Self

from qrl.config.recipe import Recipe
from qrl.config.study import Seeds

NUMERICAL = ("numpy", "scipy", "numba")
DRAWING = ("pandas", "matplotlib", "seaborn", "networkx", "jinja2")
_LIBRARIES = ("qualitative-rl", "snakemake", "gymnasium", "scikit-learn", *NUMERICAL, *DRAWING)

library_version = cache(version)


@dataclass(frozen=True)
class Provenance:
    tuning_seeds: int
    recipe: Recipe | None  # none where Python objects took the place of settings
    versions: dict[str, str]

    @classmethod
    def of(cls, counts: Seeds, recipe: Recipe | None) -> Self:
        versions = {"Python": platform.python_version()} | {name: library_version(name) for name in _LIBRARIES}
        return cls(counts.tuning_seeds, recipe, versions)
