"""An agent that the user's own loop steps, in Gymnasium's terms."""

import json
import math
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qrl.errors import InputError
from qrl.learning.agent import CompiledAgent
from qrl.learning.base import Learner
from qrl.learning.prior import PriorKnowledge
from qrl.learning.registry import parse_learner
from qrl.learning.snapshot import AGENT_FORMAT, restore, snapshot, upgraded
from qrl.mdp import MAX_OUTCOMES, MAX_REWARD, refuse_oversize
from qrl.simulation.rng import Stream, generator
from qrl.storage import atomically

_SINGLE_TASK_KEYS = ("steps", "only")


@dataclass(frozen=True)
class DiscreteSpace:
    """Whole numbers along one or more axes, each point of which has an index."""

    starts: list[int]
    sizes: list[int]

    @classmethod
    def of(cls, space: Any, key: str) -> "DiscreteSpace":
        from gymnasium import spaces

        if isinstance(space, spaces.Discrete):
            return cls([int(space.start)], [int(space.n)])
        if isinstance(space, spaces.MultiDiscrete):
            return cls(space.start.ravel().tolist(), space.nvec.ravel().tolist())
        if isinstance(space, spaces.MultiBinary):
            return cls([0] * math.prod(space.shape), [2] * math.prod(space.shape))
        if isinstance(space, spaces.Tuple):
            parts = [cls.of(part, key) for part in space]
            return cls([start for part in parts for start in part.starts], [n for part in parts for n in part.sizes])
        raise InputError(f"{key}: should be Discrete, MultiDiscrete, MultiBinary or a Tuple of them, not {space}")

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    def index(self, point: Any, key: str) -> int:
        numbers, index = _flat(point), 0
        for number, start, size in zip(numbers, self.starts, self.sizes, strict=False):
            index = index * size + int(number - start) if number in range(start, start + size) else -self.count
        if index < 0 or len(numbers) != len(self.sizes):
            raise InputError(f"{key}: {point!r:.60} is not in its space")
        return index


class OnlineAgent:
    """It is told nothing but the spaces, so it learns which actions are legal and how large rewards get as it goes."""

    def __init__(self, learner: Learner, states: DiscreteSpace, actions: DiscreteSpace, discount: float, seed: int):
        if learner.knowledge != "nothing" or learner.code_folder() is not None:
            raise InputError("method: an agent needs a built-in learner that knows nothing; these settings need more")
        if given := [key for key in _SINGLE_TASK_KEYS if getattr(learner, key) is not None]:
            raise InputError(f"{given[0]}: has no effect on an agent that your own loop steps; remove it")
        refuse_oversize(states.count, min(states.count * actions.count, MAX_OUTCOMES + 1))
        self._learner, self._states, self._actions, self._discount = learner, states, actions, discount
        self._legal = np.ones((states.count, actions.count), bool)  # what has ever been offered, once a mask is given
        self._masked = np.zeros(states.count, bool)
        self._rewards = np.array([np.inf, -np.inf])  # the least and the greatest so far
        first_pair = np.arange(0, self._legal.size + 1, actions.count, dtype=np.int32)
        action = np.tile(np.arange(actions.count, dtype=np.int32), states.count)
        agent = learner.agent(
            PriorKnowledge(first_pair, action, discount, self._bounds()), generator(seed, Stream.AGENT)
        )
        assert isinstance(agent, CompiledAgent)
        self._agent = agent

    def act(self, observation: Any, explore: bool = True, legal: Any = None) -> int:
        """With `explore=False`, its best guess, which changes nothing in it. `legal` has a 0 or 1 for each action."""
        state, count = self._states.index(observation, "observation"), self._actions.count
        allowed = self._legal[state] if legal is None else np.asarray(legal)
        if legal is not None and (allowed.shape != (count,) or not np.isin(allowed, (0, 1)).all() or not allowed.any()):
            raise InputError(
                f"legal: should be a mask with a 0 or 1 for each of the {count} actions, and at least one 1"
            )
        if explore:
            if legal is not None:
                self._offer(state, allowed > 0)
            action = self._agent.act(state) - state * count
            if allowed[action]:
                return action + self._actions.starts[0]
        choices, q = np.flatnonzero(allowed), self._agent.action_values()
        merit = self._agent.policy() if q is None else q
        return int(choices[merit[state * count + choices].argmax()]) + self._actions.starts[0]

    def observe(
        self, observation: Any, action: int, reward: float, next_observation: Any, terminated: bool, truncated: bool
    ) -> None:
        state, next_state = (
            self._states.index(observation, "observation"),
            self._states.index(next_observation, "next_observation"),
        )
        index, reward = self._actions.index(action, "action"), float(reward)
        if not abs(reward) <= MAX_REWARD:
            raise InputError(f"reward: should be finite and within {MAX_REWARD:.0e}, not {reward}")
        if not self._legal[state, index]:
            self._offer(state, np.arange(self._actions.count) == index)
        if not self._rewards[0] <= reward <= self._rewards[1]:
            self._rewards[:] = min(self._rewards[0], reward), max(self._rewards[1], reward)
            self._agent.bound_rewards(self._bounds())
        pair = state * self._actions.count + index
        self._agent.observe(state, pair, reward, next_state, bool(terminated), bool(truncated and not terminated))

    def save(self, path: str | Path) -> None:
        """`qrl.load_agent` gives back an agent that goes on exactly as this one would."""
        spaces = {"states": asdict(self._states), "actions": asdict(self._actions)}
        settings = json.dumps({"learner": self._learner.plain(), "discount": self._discount, **spaces})
        arrays: dict[str, Any] = snapshot(self._agent) | {
            "offered": self._legal,
            "masked": self._masked,
            "rewards": self._rewards,
        }
        with atomically(Path(path)) as partial, partial.open("wb") as file:
            np.savez_compressed(
                file, qrl_agent_format=AGENT_FORMAT, settings=np.frombuffer(settings.encode(), np.uint8), **arrays
            )

    @classmethod
    def load(cls, path: Path) -> "OnlineAgent":
        if not path.is_file():
            raise InputError(f"there is no file {path}")
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                if arrays["qrl_agent_format"] > AGENT_FORMAT:
                    raise InputError(f"{path.name} has format {arrays['qrl_agent_format']}, which needs a newer qrl")
                settings = json.loads(arrays["settings"].tobytes())
                spaces = DiscreteSpace(**settings["states"]), DiscreteSpace(**settings["actions"])
                loaded = cls(parse_learner(settings["learner"]), *spaces, settings["discount"], seed=0)
                loaded._legal[:], loaded._masked[:], loaded._rewards[:] = (
                    arrays["offered"],
                    arrays["masked"],
                    arrays["rewards"],
                )
                loaded._agent.bound_rewards(loaded._bounds())
                restore(loaded._agent, upgraded(arrays))
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path.name} is not an agent that qrl saved, or is damaged ({error})") from None
        return loaded

    def _offer(self, state: int, offered: np.ndarray) -> None:
        legal = offered | self._legal[state] if self._masked[state] else offered
        self._masked[state] = True
        if (legal != self._legal[state]).any():
            self._legal[state] = legal
            self._agent.restrict(state, legal)

    def _bounds(self) -> tuple[float, float]:
        """Until some reward is positive, it expects one as large as the greatest cost, or else 1."""
        least, greatest = min(self._rewards[0], 0.0), self._rewards[1]
        return float(least), float(greatest if greatest > 0 else -least or 1.0)

    def __repr__(self) -> str:
        return f"Agent({self._learner.method}, {self._states.count:,} states, {self._actions.count} actions)"


def _flat(point: Any) -> list[Any]:
    if isinstance(point, tuple | list):
        return [number for part in point for number in _flat(part)]
    return [point] if type(point) is int else np.ravel(point).tolist()
