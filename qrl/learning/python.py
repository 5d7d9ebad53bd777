"""The user's own learner: a plain Python class, stepped one transition at a time."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from qrl.arrays import Floats
from qrl.compiled import hot_loop
from qrl.errors import InputError
from qrl.learning.base import Agent, Briefing, Knows, Learner
from qrl.learning.world import World, position, running, step
from qrl.settings import InputFile, Options
from qrl.user_code import blamed_on, files_used, run_file


class Python(Learner):
    cost: ClassVar[float] = 1000

    method: Literal["python"]
    path: InputFile
    name: Annotated[str, Field(alias="class")]
    """Made as Class(task, rng, **options), with the methods act, observe and action_values."""
    options: Options = {}
    """A list of numbers here gives candidates, as anywhere else."""
    knows: Knows = "nothing"
    """Decides what `task` holds."""

    def files(self) -> list[Path]:
        return files_used(self.path, self.options)

    @property
    def knowledge(self) -> Knows:
        return self.knows

    @property
    def uses_subgoals(self) -> bool:
        return self.knows != "nothing"

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "Adapter":
        users_class = run_file(self.path, self.name)[self.name]
        with blamed_on(self.path):
            return Adapter(users_class(briefing, rng, **self.options), briefing, self.path)


class Adapter(Agent):
    """Speaks to the user's object in states and actions, where qrl's own learners use pairs."""

    def __init__(self, learner: Any, briefing: Briefing, path: Path) -> None:
        self.learner, self.path, self.briefing = learner, path, briefing
        self.first_pair = briefing.first_pair.tolist()
        self.legal = [tuple(actions.tolist()) for actions in np.split(briefing.action, briefing.first_pair[1:-1])]

    def learn(self, world: World) -> None:
        state, going = position(world), running(world)
        with blamed_on(self.path):
            while going:
                legal = self.legal[state]
                action = self.learner.act(state, legal)
                if action not in legal:
                    raise InputError(f"{self.path.name}: act chose {action!r} in state {state}, not one of {legal}")
                pair = self.first_pair[state] + legal.index(action)
                reward, reached, ended, now, going = _step(pair, *world)
                self.learner.observe(state, action, reward, reached, () if ended else self.legal[reached])
                state = now

    def action_values(self) -> Floats:
        with blamed_on(self.path):
            table = np.asarray(self.learner.action_values(), float)
        states, action = self.briefing.states, self.briefing.action
        if table.ndim != 2 or len(table) != states or table.shape[1] <= action.max():
            raise InputError(f"{self.path.name}: action_values should be indexed [state, action], not {table.shape}")
        return table[np.arange(states).repeat(np.diff(self.first_pair)), action]


@hot_loop
def _step(pair: int, *fields: Any) -> tuple[float, int, bool, int, bool]:
    # Arrays pass into compiled code many times faster than a named tuple of them does.
    world = World(*fields)
    reward, reached, ended, _ = step(world, pair)
    return reward, reached, ended, position(world), running(world)
