"""An agent that is stepped in Gymnasium's terms: by the user's own loop, or on a live task."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats
from qrl.errors import InputError
from qrl.learning.base import Learner
from qrl.learning.indexed import IndexedObserver
from qrl.learning.migrations import AGENT_FORMAT, upgraded
from qrl.learning.observer import Observer
from qrl.learning.prior import ObservationKnowledge
from qrl.learning.registry import parse_learner
from qrl.mdp import MAX_REWARD
from qrl.simulation.rng import Stream, generator
from qrl.spaces import MAX_ACTIONS, Bins, Space
from qrl.storage import atomically

_MOST_SHOWN = 256  # observations that wait for their step, as from parallel simulators


class _Shown(NamedTuple):
    observation: Any  # which is kept alive, so that no other object takes its identity
    point: Floats
    acted: bool  # or only seen as the next observation


class OnlineAgent:
    """It is told nothing but the spaces, and for a tabular learner on continuous variables their `bins`."""

    def __init__(
        self, learner: Learner, states: Space, actions: Space, discount: float, seed: int, bins: Bins | None = None
    ) -> None:
        self._learner, self._states, self._actions, self._discount = learner, states, actions, discount
        self._bins, rng = bins if learner.knowledge == "nothing" else None, generator(seed, Stream.AGENT)
        self._shown: dict[int, _Shown] = {}  # by the identity of the observation
        self.observer: Observer
        if learner.knowledge == "observations":
            if actions.count > MAX_ACTIONS:
                raise InputError(f"knows: with observations, the limit is {MAX_ACTIONS} actions, not {actions.count:,}")
            prior = ObservationKnowledge(states.names, states.continuous, actions.count, discount, None)
            self.observer = learner.observer(prior, rng)
        elif states.continuous and bins is None:
            raise InputError(f"method: {learner.method} needs a discrete observation, or one that knows observations")
        else:
            self.observer = IndexedObserver(learner, bins or Bins.one_each(states), actions.count, discount, rng)

    def act(self, observation: Any, explore: bool = True, legal: Any = None) -> int:
        """With `explore=False`, its best guess, which changes nothing in it. `legal` has a 0 or 1 for each action."""
        point, allowed = self._states.variables(observation, "observation"), self._mask(legal)
        self._remember(_Shown(observation, point, acted=True))
        return (self.observer.act if explore else self.observer.best)(point, allowed) + self._actions.starts[0]

    def observe(
        self, observation: Any, action: int, reward: float, next_observation: Any, terminated: bool, truncated: bool
    ) -> None:
        point, after = self._as_shown(observation), self._states.variables(next_observation, "next_observation")
        self._remember(_Shown(next_observation, after, acted=False))
        index = int(self._actions.variables(action, "action")[0]) - self._actions.starts[0]
        if not abs(reward := float(reward)) <= MAX_REWARD:
            raise InputError(f"reward: should be finite and within {MAX_REWARD:.0e}, not {reward}")
        self.observer.observe(point, index, reward, after, bool(terminated), bool(truncated and not terminated))

    def save(self, path: str | Path) -> None:
        """`qrl.load_agent` gives back an agent that goes on exactly as this one would."""
        with atomically(Path(path).expanduser()) as partial:
            partial.write_bytes(self.saved())

    def saved(self) -> bytes:
        """Empty for a learner of the user's own, which cannot be saved."""
        if (learned := self.observer.state()) is None:
            return b""
        parts = {"states": self._states, "actions": self._actions, "bins": self._bins}
        settings = {name: asdict(part) for name, part in parts.items() if part is not None}
        text = json.dumps({"learner": self._learner.plain(), "discount": self._discount, **settings})
        arrays: dict[str, Any] = {"qrl_agent_format": AGENT_FORMAT, "settings": np.frombuffer(text.encode(), np.uint8)}
        arrays.update(learned)
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return file.getvalue()

    @classmethod
    def load(cls, file: IO[bytes], name: str) -> "OnlineAgent":
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                if arrays["qrl_agent_format"] > AGENT_FORMAT:
                    raise InputError(f"{name} has format {arrays['qrl_agent_format']}, which needs a newer qrl")
                settings = json.loads(arrays["settings"].tobytes())
                if not (learner := parse_learner(settings["learner"])).is_built_in:
                    raise ValueError("it names code to run")
                spaces = Space(**settings["states"]), Space(**settings["actions"])
                bins = Bins(**settings["bins"]) if "bins" in settings else None
                loaded = cls(learner, *spaces, settings["discount"], 0, bins)
                loaded.observer.load_state(upgraded(arrays))
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{name} is not an agent that qrl saved, or is damaged ({error})") from None
        return loaded

    def _remember(self, shown: _Shown) -> None:
        if type(shown.observation) is not int:
            self._shown[id(shown.observation)] = shown
            if len(self._shown) > _MOST_SHOWN:
                del self._shown[next(iter(self._shown))]

    def _as_shown(self, observation: Any) -> Floats:
        """Some simulators change their one array in place, so that it holds the next observation by now."""
        shown, point = self._shown.pop(id(observation), None), self._states.variables(observation, "observation")
        if shown is None or shown.acted:
            return point if shown is None else shown.point
        if not np.array_equal(shown.point, point):
            raise InputError("observation: the simulator has overwritten it; copy it before calling step")
        return point

    def _mask(self, legal: Any) -> Bools | None:
        if legal is None:
            return None
        given, count = np.asarray(legal), self._actions.count
        if given.shape != (count,) or not ((given == 0) | (given == 1)).all() or not given.any():
            raise InputError(
                f"legal: should be a mask with a 0 or 1 for each of the {count} actions, and at least one 1"
            )
        return given == 1

    def __repr__(self) -> str:
        sizes = f"{len(self._states.sizes)} variables" if self._states.continuous else f"{self._states.count:,} states"
        return f"Agent({self._learner.method}, {sizes}, {self._actions.count} actions)"
