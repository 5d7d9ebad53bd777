"""One layout of a MiniGrid task (Chevalier-Boisvert et al., 2023), fully observed: turning, keys, doors and lava.

MiniGrid pays 1 - 0.9 × steps / max_steps at the goal, which depends on the past. Here each step costs
0.9 / max_steps and the goal pays 1, at discount 1. An episode that succeeds earns the same either way.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

import numpy as np

from qrl.core.errors import InputError
from qrl.core.mdp import MDP, Layout
from qrl.core.settings import Natural
from qrl.core.words import that_hold
from qrl.environments.base import Environment, Size, require_way_to_goal
from qrl.environments.enumeration import enumerate_rules
from qrl.environments.gym_checks import unwrapped

ACTIONS = ("left", "right", "forward", "pickup", "drop", "toggle", "done")
LOCKED, CLOSED, OPEN = range(3)
_DIRECTIONS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}
_TEXTS = {"direction": [*_DIRECTIONS], "door": ["locked", "closed", "open"]}
_HELD = (-1, -1)
_CHECKED_STEPS = 1500
_SUPPORTED = "qrl reads Empty, FourRooms, DoorKey and LavaCrossing, and others with their rules and objects"


class State(NamedTuple):
    x: int
    y: int
    direction: int
    key_x: int  # -1 while it is held, or if there is none
    key_y: int
    door: int

    @classmethod
    def of(cls, simulator: Any) -> "State":
        objects = _objects(simulator)
        key = next((cell for cell, item in objects.items() if item.type == "key"), _HELD)
        door = next((item for item in objects.values() if item.type == "door"), None)
        status = OPEN if door is None or door.is_open else LOCKED if door.is_locked else CLOSED
        return cls(*map(int, (*simulator.agent_pos, simulator.agent_dir, *key, status)))


@dataclass(frozen=True)
class Rules:
    fixed: dict[tuple[int, int], str]  # all objects but the key
    start: State
    has_key: bool
    step_reward: float

    def __call__(self, state: State) -> dict[str, list[tuple[float, State, float]]]:
        if self.ends(state):
            return {}
        afters = {action: self._after(state, action) for action in ACTIONS}
        return {action: [(1.0, after, self.step_reward + self.wins(after))] for action, after in afters.items()}

    def ends(self, state: State) -> bool:
        return self.fixed.get(state[:2]) in ("goal", "lava")

    def wins(self, state: State) -> bool:
        return self.fixed.get(state[:2]) == "goal"

    def name(self, state: State) -> str:
        if self.ends(state):
            return f"({state.x},{state.y}) {self.fixed[state[:2]]}"
        key = "key held" if state[3:5] == _HELD else f"key ({state.key_x},{state.key_y})"
        door = f"door {('locked', 'closed', 'open')[state.door]}"
        place = f"({state.x},{state.y}) {list(_DIRECTIONS)[state.direction]}"
        return ", ".join([place, *that_hold({key: self.has_key, door: self.has_door})])

    @cached_property
    def has_door(self) -> bool:
        return "door" in self.fixed.values()

    def _after(self, state: State, action: str) -> State:
        dx, dy = list(_DIRECTIONS.values())[state.direction]
        x, y = state.x + dx, state.y + dy
        ahead, holds = "key" if state[3:5] == (x, y) else self.fixed.get((x, y)), self.has_key and state[3:5] == _HELD
        if action in ("left", "right"):
            return state._replace(direction=(state.direction + (1 if action == "right" else -1)) % 4)
        if action == "forward" and ahead in ("goal", "lava"):
            return self.start._replace(x=x, y=y)  # one terminal state for each cell
        if action == "forward" and (ahead is None or (ahead == "door" and state.door == OPEN)):
            return state._replace(x=x, y=y)
        if action == "pickup" and ahead == "key":
            return state._replace(key_x=_HELD[0], key_y=_HELD[1])
        if action == "drop" and ahead is None and holds:
            return state._replace(key_x=x, key_y=y)
        if action == "toggle" and ahead == "door" and (state.door != LOCKED or holds):
            return state._replace(door=CLOSED if state.door == OPEN else OPEN)
        return state


class MiniGrid(Environment):
    kind: Literal["minigrid"] = "minigrid"
    id: str
    """Such as MiniGrid-DoorKey-8x8-v0."""
    layout_seed: Natural = 0
    """The seed of the reset that draws the layout and the start."""

    def libraries(self) -> tuple[str, ...]:
        return ("gymnasium", "minigrid")

    def describe(self) -> str:
        return f"One layout of {self.id}, fully observed"

    def size(self) -> Size:
        if find_spec("minigrid") is None:
            raise InputError(
                'kind: minigrid needs the package of that name; run pip install "qualitative-rl[minigrid]"'
            )
        return Size(20_000, 140_000)

    def build(self) -> MDP:
        with self._simulator() as simulator:
            rules, picture = self._rules(simulator), simulator.get_frame(highlight=False, tile_size=32)
            self._check(rules, simulator)
        states, actions, rows = enumerate_rules(rules, [rules.start])
        columns = dict(zip(State._fields, np.array(states, float).T.copy(), strict=True))
        absent = that_hold({"key_x": not rules.has_key, "key_y": not rules.has_key, "door": not rules.has_door})
        mdp = MDP.as_listed(
            rows._replace(intended=rows.probability > 0),
            (np.arange(len(states)) == 0).astype(float),
            np.array([*map(rules.wins, states)]),
            action_names=actions,
            names=[*map(rules.name, states)],
            variables={name: column for name, column in columns.items() if name not in absent},
            texts={name: own for name, own in _TEXTS.items() if name not in absent},
            discount=1.0,
        )
        cells = np.column_stack([columns["x"], columns["y"]])
        layout = Layout(cells, simulator.width, simulator.height, picture=picture)
        return require_way_to_goal(replace(mdp, layout=layout))

    def _simulator(self) -> Any:
        import gymnasium
        from minigrid.minigrid_env import MiniGridEnv

        try:
            simulator = gymnasium.make(self.id, disable_env_checker=True)
        except gymnasium.error.Error as error:
            raise InputError(f"id: {error}") from error
        kind = type(simulator.unwrapped)
        if any(getattr(kind, name, None) is not getattr(MiniGridEnv, name) for name in ("step", "_reward")):
            raise InputError(f"id: {self.id} has rules of its own; {_SUPPORTED}")
        simulator = unwrapped(simulator, self.id)
        simulator.reset(seed=self.layout_seed)
        return simulator

    def _rules(self, simulator: Any) -> Rules:
        objects = _objects(simulator)
        movable = [item for item in objects.values() if item.type not in ("wall", "goal", "lava")]
        types = sorted(item.type for item in movable)
        if types not in ([], ["door"], ["key"], ["door", "key"]) or len({item.color for item in movable}) > 1:
            raise InputError(f"id: {self.id} holds more than one door and its key; {_SUPPORTED}")
        fixed = {cell: item.type for cell, item in objects.items() if item.type != "key"}
        return Rules(fixed, State.of(simulator), "key" in types, -0.9 / simulator.max_steps)

    def _check(self, rules: Rules, simulator: Any) -> None:
        """Walks at random in the real environment, and compares each step and each return."""
        state, earned = rules.start, 0.0
        for action in np.random.default_rng(0).integers(len(ACTIONS), size=_CHECKED_STEPS).tolist():
            ((_, state, reward),) = rules(state)[ACTIONS[action]]
            _, paid, terminated, truncated, _ = simulator.step(action)
            real, earned = State.of(simulator), earned + reward
            same = real[:2] == state[:2] if terminated else real == state
            if not (same and terminated == rules.ends(state) and math.isclose(paid, earned * rules.wins(state))):
                raise InputError(f"id: {self.id} does not keep to MiniGrid's usual rules; {_SUPPORTED}")
            if terminated or truncated:
                simulator.reset(seed=self.layout_seed)
                state, earned = rules.start, 0.0


def _objects(simulator: Any) -> dict[tuple[int, int], Any]:
    cells = enumerate(simulator.grid.grid)
    return {(index % simulator.width, index // simulator.width): item for index, item in cells if item is not None}
