"""Gymnasium environments: their own transition table, or one estimated from the simulator."""

import math
import random
import warnings
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Literal

import numpy as np

from qrl.arrays import Bools
from qrl.environments.base import Environment, Size
from qrl.environments.gym_bins import Bins, estimate_model, real_return
from qrl.environments.gym_table import read_model
from qrl.errors import InputError
from qrl.mdp import MDP, refuse_oversize
from qrl.settings import Count, Natural, Options
from qrl.user_code import files_used


class Gymnasium(Environment):
    kind: Literal["gymnasium"] = "gymnasium"
    id: str
    options: Options = {}
    """Passed to gymnasium.make."""
    bins: list[Count] | Count | None = None
    """Cells along each dimension of a continuous observation."""
    bounds: list[tuple[float, float]] | None = None
    """[low, high] of each dimension. By default the observation space's."""
    samples: Count = 30
    """Simulator steps for each cell and action."""
    layout_seed: Natural = 0
    """Fixes what the environment draws when it is made, and the samples."""

    def files(self) -> list[Path]:
        """The user's own module, for an id of the form module:Name-v0."""
        spec = PathFinder.find_spec(self.id.split(":")[0].split(".")[0]) if ":" in self.id else None
        if spec is None or spec.origin is None:
            return []
        folders = spec.submodule_search_locations or []
        package = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
        return package or files_used(Path(spec.origin), self.options)

    def size(self) -> Size:
        if self.bins is None:
            return Size(500, 5000)
        cells = math.prod(self.bins) if isinstance(self.bins, list) else self.bins**2
        refuse_oversize(cells, cells * self.samples)
        return Size(cells, cells * self.samples)

    def build(self) -> MDP:
        simulator = self.make()
        if self.bins is None:
            return read_model(simulator.unwrapped, self.id)
        return estimate_model(simulator.unwrapped, self.cells(simulator), self.samples, self.layout_seed)

    def cells(self, simulator: Any) -> Bins:
        return Bins.of(simulator.observation_space, np.array(self.bins), self.bounds)

    def make(self) -> Any:
        import gymnasium

        options = dict(self.options)
        if self.id.startswith("FrozenLake") and options.get("map_name", "") is None and not options.get("desc"):
            # Left to itself it draws a lake from the operating system's entropy.
            from gymnasium.envs.toy_text.frozen_lake import generate_random_map

            options["desc"] = generate_random_map(seed=self.layout_seed)
        generators = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            # Other environments draw their layouts from the global generators.
            random.seed(self.layout_seed)
            np.random.seed(self.layout_seed % 2**32)  # noqa: NPY002
            with warnings.catch_warnings(action="ignore"):
                return gymnasium.make(self.id, disable_env_checker=True, **options)
        except Exception as error:
            key = "id" if isinstance(error, gymnasium.error.Error | ImportError) else "options"
            raise InputError(f"{key}: {str(error).split(' was raised from')[0]}") from error
        finally:
            random.setstate(generators[0])
            np.random.set_state(generators[1])  # noqa: NPY002


def real_returns(mdp: MDP, policies: list[Bools]) -> list[float]:
    """Each policy's mean return in the simulator that `mdp` was estimated from."""
    settings = Gymnasium.model_validate(mdp.source)
    simulator = settings.make()
    return [real_return(simulator, settings.cells(simulator), mdp.graph, chosen) for chosen in policies]
