"""The settings of a classic task."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.core.mdp import MDP
from qrl.core.settings import Count, Natural
from qrl.environments.base import Environment, Size
from qrl.environments.classic.base import ClassicTask
from qrl.environments.classic.exploration import DeepSea, Garnet, RiverSwim
from qrl.environments.classic.navigation import Racetrack, Windy
from qrl.environments.classic.operations import Inventory, Queues
from qrl.environments.enumeration import enumerate_rules

TASKS: dict[str, type[ClassicTask]] = {
    "river_swim": RiverSwim,
    "deep_sea": DeepSea,
    "garnet": Garnet,
    "inventory": Inventory,
    "queues": Queues,
    "racetrack": Racetrack,
    "windy": Windy,
}


class Classic(Environment):
    kind: Literal["classic"] = "classic"
    name: Literal["river_swim", "deep_sea", "garnet", "inventory", "queues", "racetrack", "windy"]
    given_size: Annotated[Count | None, Field(alias="size")] = None
    """Each task has its own meaning for it, and its own default."""
    layout_seed: Natural = 0
    """Draws a garnet, and deep sea's actions."""

    @model_validator(mode="after")
    def _size_fits(self) -> Self:
        least, _, greatest = TASKS[self.name].sizes
        if not least <= self._task().size <= greatest:
            raise ValueError(f"size: should be from {least} to the limit of {greatest:,} for {self.name}")
        return self

    def _task(self) -> ClassicTask:
        kind = TASKS[self.name]
        return kind(self.given_size or kind.sizes[1], np.random.default_rng(self.layout_seed))

    def describe(self) -> str:
        return TASKS[self.name].description

    def size(self) -> Size:
        return Size(*self._task().extent())

    def build(self) -> MDP:
        task = self._task()
        starts = task.starts()
        states, actions, rows = enumerate_rules(task.outcomes, starts)
        goal = np.array([*map(task.is_goal, states)])
        return MDP.from_outcomes(
            rows,
            (np.arange(len(states)) < len(starts)).astype(float),
            goal if goal.any() else None,
            action_names=actions,
            in_costs=task.in_costs,
            names=[f"({','.join(map(str, state))})" if state[1:] else str(state[0]) for state in states],
            variables=dict(zip(task.variables, np.array(states, float).T, strict=True)),
        )
