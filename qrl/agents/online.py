"""An agent that is stepped in Gymnasium's terms: by the user's own loop, or on a live task."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from qrl.agents.base import Observation
from qrl.agents.learner import Learner
from qrl.agents.migrations import AGENT_FORMAT, upgraded
from qrl.agents.prior import ObservationKnowledge, PriorKnowledge, bounds_so_far
from qrl.agents.registry import parse_learner
from qrl.core.arrays import Floats, Ints
from qrl.core.errors import InputError
from qrl.core.mdp import MAX_OUTCOMES, MAX_REWARD, refuse_oversize
from qrl.core.policy import Policy
from qrl.core.spaces import MAX_ACTIONS, ActionSpace, Bins, Space
from qrl.core.storage import atomically
from qrl.simulation.rng import Stream, generator

_MOST_SHOWN = 256  # observations that wait for their step, as from parallel simulators


class _Shown(NamedTuple):
    observation: Any  # which is kept alive, so that no other object takes its identity
    encoded: Observation
    acted: bool  # or only seen as the next observation


class OnlineAgent(Policy):
    """It is told nothing but the spaces, and for a tabular learner on continuous variables their `bins`."""

    def __init__(
        self,
        learner: Learner,
        states: Space,
        actions: ActionSpace,
        discount: float,
        seed: int,
        bins: Bins | None = None,
        variable_names: list[str] | None = None,
    ) -> None:
        self._learner, self._states, self._actions, self._discount = learner, states, actions, discount
        self._bins, self._cells = bins if learner.knowledge == "nothing" else None, None
        self._shown: dict[int, _Shown] = {}  # by the identity of the observation
        prior: ObservationKnowledge | PriorKnowledge
        if learner.knowledge == "observations":
            if actions.count > MAX_ACTIONS:
                raise InputError(f"knows: with observations, the limit is {MAX_ACTIONS} actions, not {actions.count:,}")
            prior = ObservationKnowledge.of_spaces(states, actions, discount, variable_names)
        elif states.continuous and bins is None:
            raise InputError(f"method: {learner.method} needs a discrete observation, or one that knows observations")
        else:
            self._cells = bins or Bins.one_each(states)
            refuse_oversize(self._cells.cells, min(self._cells.cells * actions.count, MAX_OUTCOMES + 1))
            # Only a built-in learner is told of new bounds.
            bounds = bounds_so_far(np.inf, -np.inf) if learner.is_built_in else (-np.inf, np.inf)
            prior = PriorKnowledge.dense(self._cells.cells, actions.count, discount, bounds)
        self.agent = learner.agent(prior, generator(seed, Stream.AGENT))

    @property
    def spaces(self) -> tuple[Space, ActionSpace]:
        return self._states, self._actions

    def act(self, observation: Any, explore: bool = True, legal: Any = None) -> Any:
        """With `explore=False` it acts greedily, which changes nothing in it. `legal` has a 0 or 1 for each action."""
        encoded, choose = self._encoded(observation), self.agent.act if explore else self.agent.greedy_action
        self._remember(_Shown(observation, encoded, acted=True))
        return self._actions.action(choose(encoded, self._actions.mask(legal)))

    def choose(self, observation: Any, legal: Any = None) -> Any:
        return self.act(observation, explore=False, legal=legal)

    def action_values(self, variables: Floats) -> Floats:
        """Returns its estimate of Q for each row of variables."""
        return self.agent.action_values(variables if self._cells is None else self._cells.cell_of(variables))

    def observe(
        self, observation: Any, action: Any, reward: float, next_observation: Any, terminated: bool, truncated: bool
    ) -> None:
        before, after = self._as_shown(observation), self._encoded(next_observation, "next_observation")
        self._remember(_Shown(next_observation, after, acted=False))
        number = self._actions.number(action)
        if not abs(reward := float(reward)) <= MAX_REWARD:
            raise InputError(f"reward: should be finite and within {MAX_REWARD:.0e}, not {reward}")
        self.agent.observe(before, number, reward, after, bool(terminated), bool(truncated and not terminated))

    def save(self, path: str | Path) -> None:
        """`qrl.load_agent` gives back an agent that goes on exactly as this one would."""
        with atomically(Path(path).expanduser()) as partial:
            partial.write_bytes(self.saved())

    def saved(self) -> bytes:
        parts = {"states": self._states, "actions": self._actions, "bins": self._bins}
        settings = {name: asdict(part) for name, part in parts.items() if part is not None}
        text = json.dumps({"learner": self._learner.plain(), "discount": self._discount, **settings})
        arrays: dict[str, Any] = {"qrl_agent_format": AGENT_FORMAT, "settings": np.frombuffer(text.encode(), np.uint8)}
        arrays.update(self.agent.state())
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
                spaces = Space(**settings["states"]), ActionSpace(**settings["actions"])
                bins = Bins(**settings["bins"]) if "bins" in settings else None
                loaded = cls(learner, *spaces, settings["discount"], 0, bins)
                loaded.agent.load_state(upgraded(arrays))
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{name} is not an agent that qrl saved, or is damaged ({error})") from None
        return loaded

    @classmethod
    def of_run(cls, saved: Ints) -> "OnlineAgent":
        """A run keeps its agent as the bytes of its file."""
        return cls.load(io.BytesIO(saved.tobytes()), "the run's agent")

    def _remember(self, shown: _Shown) -> None:
        if type(shown.observation) is not int:
            self._shown[id(shown.observation)] = shown
            if len(self._shown) > _MOST_SHOWN:
                del self._shown[next(iter(self._shown))]

    def _encoded(self, observation: Any, key: str = "observation") -> Observation:
        variables = self._states.variables(observation, key)
        return variables if self._cells is None else self._cells.index(variables)

    def _as_shown(self, observation: Any) -> Observation:
        """Some simulators change their one array in place, so that it holds the next observation by now."""
        shown, encoded = self._shown.pop(id(observation), None), self._encoded(observation)
        if shown is None or shown.acted:
            return encoded if shown is None else shown.encoded
        if not np.array_equal(shown.encoded, encoded):
            raise InputError("observation: the simulator has overwritten it; copy it before calling step")
        return encoded

    def __repr__(self) -> str:
        sizes = f"{len(self._states.sizes)} variables" if self._states.continuous else f"{self._states.count:,} states"
        return f"Agent({self._learner.method}, {sizes}, {self._actions.count} actions)"
