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
from qrl.user_code import UserCode, named_files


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
    reads: list[InputFile] = []
    """Files that the class reads through a compiled library or another program."""

    def files(self) -> list[Path]:
        return [self.path, *named_files(self.path.parent, self.options), *self.reads]

    def code_folder(self) -> Path:
        return self.path.parent

    @property
    def knowledge(self) -> Knows:
        return self.knows

    @property
    def uses_subgoals(self) -> bool:
        return self.knows != "nothing"

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "Adapter":
        code = UserCode(self.path.parent)
        users_class = code.load(self.path, self.name)[self.name]
        with code.running(self.path.name):
            return Adapter(users_class(briefing, rng, **self.options), briefing, self.path, code)


class Adapter(Agent):
    """Speaks to the user's object in states and actions, where qrl's own learners use pairs."""

    def __init__(self, learner: Any, briefing: Briefing, path: Path, code: UserCode) -> None:
        self.code = code
        self.learner, self.path, self.briefing = learner, path, briefing
        self.first_pair = briefing.first_pair.tolist()
        self.legal = [tuple(actions.tolist()) for actions in np.split(briefing.action, briefing.first_pair[1:-1])]

    def learn(self, world: World) -> None:
        state, going = position(world), running(world)
        with self.code.running(self.path.name):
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
        with self.code.running(self.path.name):
            table = np.asarray(self.learner.action_values(), float)
        states, action = self.briefing.states, self.briefing.action
        if table.shape != (shape := (states, self.briefing.actions)):
            problem = f"should be indexed [state, action] and have the shape {shape}, not {table.shape}"
            raise InputError(f"{self.path.name}: action_values {problem}")
        return table[np.arange(states).repeat(np.diff(self.first_pair)), action]


@hot_loop
def _step(pair: int, *fields: Any) -> tuple[float, int, bool, int, bool]:
    # Arrays pass into compiled code many times faster than a named tuple of them does.
    world = World(*fields)
    reward, reached, ended, _ = step(world, pair)
    return reward, reached, ended, position(world), running(world)
