"""Gymnasium environments: their own transition table, or one estimated from the simulator."""

import math
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from qrl.arrays import Floats
from qrl.environments.base import Environment, Size
from qrl.environments.gym_bins import Bins, estimate_model, real_return
from qrl.environments.gym_checks import require_no_hidden_state, unwrapped
from qrl.environments.gym_table import read_model
from qrl.errors import InputError
from qrl.mdp import MDP, refuse_oversize
from qrl.settings import Count, InputFile, InputFolder, Natural, Options
from qrl.user_code import UserCode, named_files

_USUAL_ACTIONS = 3  # to size a job without making the simulator


class Gymnasium(Environment):
    kind: Literal["gymnasium"] = "gymnasium"
    id: str
    options: Options = {}
    """Passed to gymnasium.make."""
    folder: InputFolder = Path()
    """Where the module of an id such as module:Name-v0 lies, unless it is installed."""
    reads: list[InputFile] = []
    """Files that the module reads through a compiled library or another program."""
    bins: list[Count] | Count | None = None
    """Cells along each dimension of a continuous observation."""
    bounds: list[tuple[float, float]] | None = None
    """[low, high] of each dimension. By default the observation space's."""
    samples: Count = 30
    """Simulator steps for each cell and action."""
    layout_seed: Natural = 0
    """Fixes what the environment draws when it is made, and the samples."""

    def files(self) -> list[Path]:
        return named_files(self.folder, self.options) + self.reads

    def code_folder(self) -> Path | None:
        return self.folder if ":" in self.id else None

    def unused(self) -> dict[str, str]:
        unused = dict.fromkeys(["bounds", "samples"], "bins") if self.bins is None else {}
        return unused | ({} if ":" in self.id else dict.fromkeys(["folder", "reads"], "an id such as module:Name-v0"))

    def libraries(self) -> tuple[str, ...]:
        return ("gymnasium",)

    def size(self) -> Size:
        if self.bins is None:
            return Size(500, 5000)
        cells = math.prod(self.bins) if isinstance(self.bins, list) else self.bins ** self._dimensions()
        refuse_oversize(cells, cells * self.samples)
        return Size(cells, cells * self.samples * _USUAL_ACTIONS)

    def build(self) -> MDP:
        with self._factory() as make:
            simulator = unwrapped(make(), self.id)
            if self.bins is None:
                return read_model(simulator, self.id)
            cells = self._cells(simulator)
            require_no_hidden_state(simulator, make().unwrapped)
            return estimate_model(simulator, cells, self.samples, self.layout_seed)

    @property
    def has_simulator(self) -> bool:
        return self.bins is not None

    def real_returns(self, mdp: MDP, policies: list[Floats]) -> list[float]:
        with self._factory() as make:
            simulator = make()
            return [real_return(simulator, self._cells(simulator), mdp, policy) for policy in policies]

    def _dimensions(self) -> int:
        if self.bounds is not None:
            return len(self.bounds)
        with self._factory() as make:
            return len(self._cells(make()).counts)

    def _cells(self, simulator: Any) -> Bins:
        return Bins.of(simulator.observation_space, np.array(self.bins), self.bounds)

    @contextmanager
    def _factory(self) -> Iterator[Callable[[], Any]]:
        """Some environments draw from the global generators, so those are seeded, and put back afterwards."""
        import gymnasium  # noqa: F401 (before the user's code runs, to be none of its dependencies)

        generators = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            with UserCode(self.folder).running(self.id), warnings.catch_warnings(action="ignore"):
                yield self._make
        finally:
            random.setstate(generators[0])
            np.random.set_state(generators[1])  # noqa: NPY002

    def _make(self) -> Any:
        import gymnasium

        options = dict(self.options)
        if self.id.startswith("FrozenLake") and options.get("map_name", "") is None and not options.get("desc"):
            # Left to itself it draws a lake from the operating system's entropy.
            from gymnasium.envs.toy_text.frozen_lake import generate_random_map

            options["desc"] = generate_random_map(seed=self.layout_seed)
        random.seed(self.layout_seed)
        np.random.seed(self.layout_seed % 2**32)  # noqa: NPY002
        try:
            return gymnasium.make(self.id, disable_env_checker=True, **options)
        except (gymnasium.error.Error, ModuleNotFoundError) as error:
            raise InputError(f"id: {error}") from error
        except TypeError as error:
            if "unexpected keyword" not in str(error):
                raise
            raise InputError(f"options: {str(error).split(' was raised from')[0]}") from error
