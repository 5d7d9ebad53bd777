"""Gymnasium environments: their own transition table, one estimated from the simulator, or the live simulator."""

import copy
import json
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.core.mdp import DEFAULT_DISCOUNT, MDP, refuse_oversize
from qrl.core.reads import Reads, imported_files, with_contents
from qrl.core.settings import Count, InputFolder, Natural, Options, PythonObject
from qrl.core.spaces import ActionSpace, Bins, Space
from qrl.core.user_code import Code, UserCode, named_files
from qrl.core.words import that_hold
from qrl.environments.base import Environment, Size
from qrl.environments.gym_bins import estimate_model, real_return
from qrl.environments.gym_checks import actions_of, require_no_hidden_state, require_no_masks, unwrapped
from qrl.environments.gym_names import Names
from qrl.environments.gym_table import has_table, read_model
from qrl.environments.live import (
    DEFAULT_EPISODE_LIMIT,
    LiveSimulator,
    LiveTask,
    keeping_global_generators,
    require_live_budget,
    seed_global_generators,
    with_reset_options,
)
from qrl.environments.live_checks import (
    OLD_INTERFACE,
    require_gymnasium_interface,
    require_no_running_statistics,
    why_threshold_is_void,
)

_ABOUT = {
    "Taxi": "a taxi picks up a passenger and drops them off",
    "FrozenLake": "a walker crosses ice with holes in it",
    "CliffWalking": "a walker follows the edge of a cliff",
    "MountainCar": "a weak car must swing up a hill",
    "CartPole": "a cart balances a pole",
    "Acrobot": "a double pendulum must swing up",
    "Blackjack": "a player draws cards against a dealer",
}
_USUAL_ACTIONS = 3  # to size a job without making the simulator


class Gymnasium(Environment):
    kind: Literal["gymnasium"] = "gymnasium"
    id: str
    env: PythonObject = None  # in place of making the id: an environment, or a function that makes one
    options: Options = {}
    """Passed to gymnasium.make."""
    reset_options: Options = {}
    """Passed to every reset of a live task."""
    levels: Annotated[int, Field(ge=2, le=1000)] | None = None
    """Of each number in a continuous action. By default 7, or 5 for two numbers and 3 for more."""
    folder: InputFolder = Path()
    """Where the module of an id such as module:Name-v0 lies, unless it is installed."""
    reads: Reads = None
    names: Names = Names()
    """Of the variables and the actions. Gymnasium's own tasks come with theirs."""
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
        return (
            named_files(self.folder, self.options) + named_files(self.folder, self.reset_options) + (self.reads or [])
        )

    def inputs(self) -> list[Path]:
        module, colon, _ = self.id.partition(":")
        return with_contents(self.files()) + (imported_files(self.folder, module) if colon else [])

    def code_folder(self) -> Path | None:
        return self.folder if ":" in self.id else None

    def unused(self) -> dict[str, str]:
        unused = dict.fromkeys(["bounds", "samples"], "bins") if self.bins is None else {}
        if self.is_live:
            unused |= dict.fromkeys(["samples", "subgoals", "solver", "horizon", "criterion"], "live: false")
        else:
            unused |= dict.fromkeys(["target", "episodes", "reset_options", "levels"], "live: true")
        return unused | ({} if ":" in self.id else dict.fromkeys(["folder", "reads"], "an id such as module:Name-v0"))

    def plain(self, local: bool = False) -> dict[str, Any]:
        """A job is told whether the task is live, so that it need not make a simulator to find out."""
        return super().plain(local) | ({"live": self.is_live} if local else {})

    def describe(self) -> str:
        options = ", ".join(f"{key}: {json.dumps(value, default=str)}" for key, value in self.options.items())
        name = f"{self.id} ({options})" if 0 < len(options) <= 60 else self.id
        about = {f"in which {words}": self.id.startswith(task) for task, words in _ABOUT.items()}
        return ", ".join([f"The Gymnasium environment {name}", *that_hold(about | {"cut into bins": self.bins})])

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
        require_live_budget(self.steps)
        with self._factory() as make:
            simulator = make()
            actions = ActionSpace.of(simulator.action_space, f"id: the action space of {self.id}", self.levels)
            states = Space.of(simulator.observation_space, f"id: the observation space of {self.id}")
            bins = None if self.bins is None else self._cells(simulator)
            limit = self._episode_limit(simulator)
            target, no_target = self._target(simulator, limit)
            names = self.names.of_variables(simulator), self.names.of_actions(simulator, self.levels)
        refuse_oversize(bins.cells if bins else 0, 0)
        discount = DEFAULT_DISCOUNT if self.discount is None else self.discount
        scoring = target, self.episodes, limit, self.target is None, no_target
        return LiveTask(states, actions, bins, discount, *scoring, *names)

    @contextmanager
    def live_simulators(self, count: int) -> Iterator[list[LiveSimulator]]:
        assert self.live_task is not None
        with self._factory() as make:
            made = [make() for _ in range(count)]
            if len({id(each.unwrapped) for each in made}) < count:
                raise InputError("env: the function returns the same environment each time; let it make a new one")
            yield [LiveSimulator(each, self.live_task) for each in made]

    def check_live(self) -> MDP | None:
        """Refuses a simulator that cannot be scored fairly. Returns its table, if it has a true one."""
        with self._factory() as make:
            require_gymnasium_interface(simulator := make(), self.id)
            require_no_running_statistics(simulator, self.id)
            with suppress(InputError):
                return read_model(unwrapped(simulator, self.id), self.id, Names())
        return None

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
            require_gymnasium_interface(make(), self.id)  # on a simulator of its own, as that steps it
            simulator = unwrapped(make(), self.id)
            if self.bins is None:
                return read_model(simulator, self.id, self.names)
            cells = self._cells(simulator)
            require_no_masks(simulator, self.id)
            require_no_hidden_state(simulator, make().unwrapped)
            return estimate_model(simulator, cells, self.samples, self.layout_seed, self.names)

    def states_as_given(self, mdp: MDP) -> Sequence[Any]:
        """A bin is shown as the observation at its centre."""
        if self.bins is None:
            return [*map(int, mdp.state_names[: mdp.layer_size])]
        return [*np.column_stack([*mdp.timeless_variables.values()])[: mdp.layer_size]]

    def actions_as_given(self, mdp: MDP) -> Sequence[Any]:
        with self._factory() as make:
            return actions_of(make())

    @property
    def has_simulator(self) -> bool:
        return self.bins is not None and not self.is_live

    def real_returns(self, mdp: MDP, policies: list[Floats]) -> list[float]:
        """Returns each policy's mean return in the simulator that the model was estimated from."""
        with self._factory() as make:
            simulator = make()
            return [real_return(simulator, self._cells(simulator), mdp, policy) for policy in policies]

    def _episode_limit(self, simulator: Any) -> int:
        has_limit = simulator.has_wrapper_attr("_max_episode_steps")
        own = simulator.get_wrapper_attr("_max_episode_steps") if has_limit else None
        if own and (self.episode_limit or 0) > own:
            raise InputError(
                f"episode_limit: {self.id} itself stops after {own:,} steps. Give max_episode_steps under options"
            )
        return self.episode_limit or own or DEFAULT_EPISODE_LIMIT

    def _target(self, simulator: Any, episode_limit: int) -> tuple[float | None, str]:
        """Returns the target, or None and why there is none."""
        if self.target is not None:
            return self.target, ""
        if (threshold := getattr(simulator.unwrapped.spec, "reward_threshold", None)) is None:
            return None, "The environment has no reward_threshold"
        if reason := why_threshold_is_void(simulator, episode_limit, is_as_registered=self.env is None):
            return None, f"The environment's reward_threshold of {threshold:g} does not hold, as {reason}"
        return float(threshold), ""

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
        """Every simulator that it makes is closed at the end."""
        import gymnasium

        def make() -> Any:
            if not isinstance(simulator := self._make(), gymnasium.Env):
                raise InputError(f"env: what it makes, of type {type(simulator).__name__}, is no gymnasium.Env")
            return made.enter_context(with_reset_options(simulator, self.reset_options))

        with (
            keeping_global_generators(),
            (UserCode(self.folder) if self.env is None else Code()).running(self.id),
            warnings.catch_warnings(action="ignore"),
            ExitStack() as made,
        ):
            yield make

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
        if hasattr(env, "step") and not isinstance(env, type):
            raise ValueError(f"env: {type(env).__name__} is no gymnasium.Env, and perhaps {OLD_INTERFACE}")
        if not callable(env):
            raise ValueError(f"env: should be a Gymnasium environment, not {type(env).__name__}")
        return env
    advice = "Pass a function that makes it, as in env=lambda: gymnasium.make(...)"
    if isinstance(env.unwrapped, EzPickle):
        raise ValueError(f"env: a copy of it is made anew from its arguments, and would lose your changes. {advice}")
    try:
        return partial(copy.deepcopy, copy.deepcopy(env))
    except (TypeError, copy.Error) as error:
        raise ValueError(f"env: it cannot be copied ({error}). {advice}") from None
