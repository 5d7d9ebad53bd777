"""Independent Q-learners, after the pursuit report: each learns alone near the prey, and chases it from afar.

A predator's table has a row for each place of its own within the zone and each place of its partner
as seen from there, with one more for "partner out of range". Leaving the zone is punished. The report's
target for it is R + discount, which takes back most of the punishment; the default target is R.
"""

from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.arrays import Floats, Ints
from qrl.compiled import hot_loop, inline
from qrl.environments.pursuit import Pursuit, pursuit_of
from qrl.learning.base import Agent, Briefing, Knows, ModelBriefing
from qrl.learning.table import Exploring, StepSizes, Table, choose, rank, step_size, value
from qrl.learning.world import World, position, running, step
from qrl.settings import Count, Share

_OUTSIDE = -1
_MOVES = 5


class IndependentQ(Exploring):
    needs_kind: ClassVar[str | None] = "pursuit"
    cost: ClassVar[float] = 3

    method: Literal["independent_q"]
    alpha: Annotated[float, Field(gt=0, le=1)] = 0.9
    alpha_decay: Annotated[float, Field(ge=0)] = 0.0
    epsilon: Share = 0.0
    zone: Count = 3
    """A predator learns within this many cells of the prey, and sees its partner as far."""
    leave_zone_reward: float = -1.0
    leave_zone_update: Literal["ending", "report"] = "ending"
    """The target on leaving the zone: the reward alone, or as in the report the reward plus the discount."""

    @property
    def knowledge(self) -> Knows:
        return "model"

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "Predators":
        assert isinstance(briefing, ModelBriefing)
        rules = pursuit_of(briefing.mdp)
        assert rules is not None
        return Predators(self, rules, briefing.discount, rng)


class Views(NamedTuple):
    """Indexed [state, predator]."""

    row: Ints  # in the table, where each predator has rows of its own
    chase: Ints  # the move outside the zone


class Predators(Agent):
    def __init__(self, settings: IndependentQ, rules: Pursuit, discount: float, rng: np.random.Generator) -> None:
        self.views = Views(_rows(rules, settings.zone), chase(rules.offsets))
        self.joint_moves = rules.joint_moves
        rows = self.views.row.max() + 1
        self.table = settings.table(_MOVES * np.arange(rows + 1), rng.random(_MOVES * rows), rng)
        self.sizes = StepSizes(settings.alpha, settings.alpha_decay, np.zeros(_MOVES * rows, np.uint32))
        self.rule = discount, settings.leave_zone_reward, float(settings.leave_zone_update == "report")

    def learn(self, world: World) -> None:
        _learn(world, self.table, self.sizes, self.views, np.zeros(2, np.uint32), *self.rule)

    def action_values(self) -> Floats:
        """The sum of the predators' own, so that the greedy joint action is made of their choices."""
        row, chasing = self.views
        chases = np.where(np.arange(_MOVES) == chasing[..., None], 0.0, -1.0)
        own = np.where(row[..., None] == _OUTSIDE, chases, self.table.q.reshape(-1, _MOVES)[row])
        return np.sum([own[:, predator, moves] for predator, moves in enumerate(self.joint_moves.T)], axis=0).ravel()


def chase(offsets: Ints) -> Ints:
    """The move toward the prey along the longer axis."""
    x, y = offsets[..., 0], offsets[..., 1]
    return np.where(np.abs(x) >= np.abs(y), np.where(x > 0, 3, 1), np.where(y > 0, 0, 2))


def _rows(rules: Pursuit, zone: int) -> Ints:
    own = rules.offsets.astype(np.int64)
    partner = rules.wrap(own[:, ::-1] - own)
    partner[np.abs(partner).max(axis=-1) > zone] = 0  # out of range; a real partner is never at 0
    predator = np.broadcast_to(np.arange(rules.predators), own.shape[:2])
    seen = (predator, *np.moveaxis(own, -1, 0), *np.moveaxis(partner, -1, 0))
    view = np.ravel_multi_index(seen, (rules.predators, *[rules.side] * 4), mode="wrap")
    inside = np.abs(own).max(axis=-1) <= zone
    rows = np.full(view.shape, _OUTSIDE)
    rows[inside] = np.unique(view[inside], return_inverse=True)[1]
    return rows


@hot_loop
def _learn(
    world: World,
    table: Table,
    sizes: StepSizes,
    views: Views,
    chosen: Ints,
    discount: float,
    leave_reward: float,
    outside_value: float,
) -> None:
    predators = views.row.shape[1]
    while running(world):
        state = position(world)
        pair = state
        for predator in range(predators):
            row = views.row[state, predator]
            chosen[predator] = views.chase[state, predator] if row == _OUTSIDE else choose(table, world, row)
            pair = pair * _MOVES + chosen[predator] % _MOVES
        reward, reached, ended, _ = step(world, pair)

        for predator in range(predators):
            row = views.row[state, predator]
            if row != _OUTSIDE:
                after = _OUTSIDE if ended else views.row[reached, predator]
                target = reward if ended else _target(table, after, reward, discount, leave_reward, outside_value)
                table.q[chosen[predator]] += step_size(sizes, chosen[predator]) * (target - table.q[chosen[predator]])
                rank(table, row)


@inline
def _target(table: Table, row: int, reward: float, discount: float, leave_reward: float, outside: float) -> float:
    # A collision can throw a predator out of the zone too; it then pays whichever costs more.
    return min(reward, leave_reward) + discount * outside if row == _OUTSIDE else reward + discount * value(table, row)
