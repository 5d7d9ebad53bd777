"""Gymnasium environments: their own transition table, one estimated from the simulator, or the live simulator."""

import copy
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from qrl.arrays import Floats
from qrl.environments.base import Environment, Size
from qrl.environments.gym_bins import estimate_model, real_return
from qrl.environments.gym_checks import require_no_hidden_state, unwrapped
from qrl.environments.gym_table import has_table, read_model
from qrl.environments.live import (
    DEFAULT_EPISODE_LIMIT,
    LiveSimulator,
    LiveTask,
    keeping_global_generators,
    seed_global_generators,
)
from qrl.errors import InputError
from qrl.mdp import DEFAULT_DISCOUNT, MDP, refuse_oversize
from qrl.settings import Count, InputFile, InputFolder, Natural, Options, PythonObject
from qrl.spaces import Bins, Space
from qrl.user_code import Code, UserCode, named_files

_USUAL_ACTIONS = 3  # to size a job without making the simulator


class Gymnasium(Environment):
    kind: Literal["gymnasium"] = "gymnasium"
    id: str
    env: PythonObject = None  # in place of making the id: an environment, or a function that makes one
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
    live: bool | None = None
    """Whether learners step the simulator itself. By default they do where there is neither a table nor bins."""
    target: float | None = None
    """The mean return that solves a live task. By default the environment's reward_threshold."""
    episodes: Annotated[int, Field(ge=2, le=10**6)] = 100
    """That score a policy on a live task."""

    @model_validator(mode="before")
    @classmethod
    def _named_after_the_object(cls, given: Any) -> Any:
        if not isinstance(given, dict) or (env := given.get("env")) is None:
            return given
        if given.keys() & {"id", "options"}:
            raise ValueError("env: give it or id and options, and not both")
        name = getattr(getattr(env, "spec", None), "id", None) or getattr(env, "__name__", None)
        name = name or type(getattr(env, "unwrapped", env)).__name__
        return given | {"id": name.replace(":", " "), "env": _maker(env)}

    def files(self) -> list[Path]:
        return named_files(self.folder, self.options) + self.reads

    def code_folder(self) -> Path | None:
        return self.folder if ":" in self.id else None

    def unused(self) -> dict[str, str]:
        unused = dict.fromkeys(["bounds", "samples"], "bins") if self.bins is None else {}
        if self.is_live:
            unused |= dict.fromkeys(["samples", "subgoals", "solver", "horizon"], "live: false")
        else:
            unused |= dict.fromkeys(["target", "episodes"], "live: true")
        return unused | ({} if ":" in self.id else dict.fromkeys(["folder", "reads"], "an id such as module:Name-v0"))

    def plain(self, local: bool = False) -> dict[str, Any]:
        """A job is told whether the task is live, so that it runs the user's code only while that is recorded."""
        return super().plain(local) | ({"live": self.is_live} if local else {})

    def libraries(self) -> tuple[str, ...]:
        return ("gymnasium",)

    @cached_property
    def is_live(self) -> bool:
        if self.live is not None or self.bins is not None:
            return bool(self.live)
        with self._factory() as make:
            return not has_table(make().unwrapped)

    @cached_property
    def live_task(self) -> LiveTask | None:
        if not self.is_live:
            return None
        with self._factory() as make:
            simulator = make()
            actions = Space.of_actions(simulator.action_space, f"id: the action space of {self.id}")
            states = Space.of(simulator.observation_space, f"id: the observation space of {self.id}")
            bins, spec = None if self.bins is None else self._cells(simulator), simulator.spec
            own_limit = _time_limit(simulator)
        refuse_oversize(bins.cells if bins else 0, 0)
        target = getattr(spec, "reward_threshold", None) if self.target is None else self.target
        limit = self.episode_limit or own_limit or DEFAULT_EPISODE_LIMIT
        if limit > (own_limit or limit):
            raise InputError(
                f"episode_limit: {self.id} itself stops after {own_limit:,} steps. Give max_episode_steps under options"
            )
        discount = DEFAULT_DISCOUNT if self.discount is None else self.discount
        return LiveTask(
            states, actions, bins, discount, None if target is None else float(target), self.episodes, limit
        )

    @contextmanager
    def live_simulators(self, count: int) -> Iterator[list[LiveSimulator]]:
        assert self.live_task is not None
        with self._factory() as make, ExitStack() as stack:
            yield [LiveSimulator(stack.enter_context(make()), self.live_task) for _ in range(count)]

    def size(self) -> Size:
        if self.live_task is not None:
            return Size(0, 0)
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
        return self.bins is not None and not self.is_live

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
        assert self.bins is not None
        return Bins.of(simulator.observation_space, self.bins, self.bounds)

    @contextmanager
    def _factory(self) -> Iterator[Callable[[], Any]]:
        import gymnasium  # noqa: F401 (before the user's code runs, to be none of its dependencies)

        with (
            keeping_global_generators(),
            (UserCode(self.folder) if self.env is None else Code()).running(self.id),
            warnings.catch_warnings(action="ignore"),
        ):
            yield self._make

    def _make(self) -> Any:
        import gymnasium

        if self.env is not None:
            seed_global_generators(self.layout_seed)
            return self.env()
        options = dict(self.options)
        if self.id.startswith("FrozenLake") and options.get("map_name", "") is None and not options.get("desc"):
            # Left to itself it draws a lake from the operating system's entropy.
            from gymnasium.envs.toy_text.frozen_lake import generate_random_map

            options["desc"] = generate_random_map(seed=self.layout_seed)
        seed_global_generators(self.layout_seed)
        try:
            return gymnasium.make(self.id, disable_env_checker=True, **options)
        except (gymnasium.error.Error, ModuleNotFoundError) as error:
            raise InputError(f"id: {error}") from error
        except TypeError as error:
            if "unexpected keyword" not in str(error):
                raise
            raise InputError(f"options: {str(error).split(' was raised from')[0]}") from error


def _maker(env: Any) -> Callable[[], Any]:
    """Runs get copies of the environment as it is now, so the user's own is never stepped."""
    from gymnasium import Env
    from gymnasium.utils import EzPickle

    if not isinstance(env, Env):
        if not callable(env):
            raise ValueError(f"env: should be a Gymnasium environment, not {type(env).__name__}")
        return env
    advice = "Pass a function that makes it, as in env=lambda: gymnasium.make(...)"
    if isinstance(env.unwrapped, EzPickle):
        raise ValueError(f"env: a copy of it is made afresh from its arguments, and would lose your changes. {advice}")
    try:
        return partial(copy.deepcopy, copy.deepcopy(env))
    except (TypeError, copy.Error) as error:
        raise ValueError(f"env: it cannot be copied ({error}). {advice}") from None


def _time_limit(simulator: Any) -> int | None:
    has_limit = simulator.has_wrapper_attr("_max_episode_steps")
    return simulator.get_wrapper_attr("_max_episode_steps") if has_limit else None
