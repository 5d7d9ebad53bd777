"""Independent Q-learners, after Valenti and Hageloh: each learns alone near the prey, and chases it from afar.

    Q_i(o, a_i) <- Q_i(o, a_i) + alpha × [r + discount × max_a Q_i(o', a) - Q_i(o, a_i)]

That is equation 3 of Valenti and Hageloh, where o is what predator i sees.
A predator's table has a row for each place of its own within the zone and each place of its partner
as seen from there, with one more for "partner out of range". Leaving the zone is punished. Their
target for it is R + discount, which takes back most of the punishment; the default target is R.
"""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from qrl.agents.common.matching import Matching
from qrl.agents.common.q_table import (
    EpsilonGreedy,
    QTable,
    StepSizes,
    add,
    count_episode,
    epsilon_greedy,
    max_value,
    rank_all,
    step_size,
)
from qrl.agents.prior import Knows, ModelKnowledge, PriorKnowledge
from qrl.agents.tabular import CompiledAgent
from qrl.core.arrays import Floats, Ints, owners
from qrl.core.compiled import inline, unsigned
from qrl.core.errors import InputError
from qrl.core.settings import Count, Share
from qrl.environments.base import Environment
from qrl.environments.pursuit import Pursuit, pursuit_of
from qrl.simulation.rng import below

_OUTSIDE = -1
_MOVES = 5


class IndependentQ(EpsilonGreedy):
    cost = 3
    description = "Valenti and Hageloh's learner{features} gives each predator its own Q-learning near the prey"

    method: Literal["independent_q"]
    alpha: Annotated[float, Field(gt=0, le=1)] = 0.9
    alpha_decay: Annotated[float, Field(ge=0)] = 0.0
    epsilon: Share = 0.0
    zone: Count = 3
    """A predator learns within this many cells of the prey, and sees its partner as far."""
    leave_zone_reward: float = -1.0
    leave_zone_update: Literal["ending", "report"] = "ending"
    """The target on leaving the zone: the reward alone, or Valenti and Hageloh's reward plus the discount."""

    @property
    def knowledge(self) -> Knows:
        return "model"

    def unmet_need(self, environment: Environment) -> str | None:
        if self.merge is not None:
            return "the predators' own states, so it cannot merge"
        suits = isinstance(environment, Pursuit) and environment.horizon is None
        return None if suits else "an environment of kind pursuit, with no horizon"

    def agent(self, prior: ModelKnowledge, rng: np.random.Generator) -> "Predators":
        rules = pursuit_of(prior.mdp)
        assert rules is not None
        return Predators(self, rules, prior, rng)


class Predators(CompiledAgent):
    def __init__(self, settings: IndependentQ, rules: Pursuit, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        row = _rows(rules, settings.zone)
        pairs = _MOVES * (row.max() + 1)
        self.joint_moves = rules.joint_moves
        core = PredatorsCore(
            table=settings.table(np.arange(0, pairs + 1, _MOVES), rng.random(pairs), rng),
            sizes=StepSizes(settings.alpha, settings.alpha_decay, np.zeros(pairs, np.uint32)),
            row=row,
            chase=chase(rules.offsets),
            first_pair=prior.first_pair,
            joint=prior.action,
            discount=prior.discount,
            leave_reward=settings.leave_zone_reward,
            outside_value=float(settings.leave_zone_update == "report"),
        )
        super().__init__(prior, core)

    def pair_values(self) -> Floats:
        """Returns the sum of the predators' own, so that the greedy joint action is made of their choices."""
        row = self.core.row
        chases = np.where(np.arange(_MOVES) == self.core.chase[..., None], 0.0, -1.0)
        own = np.where(row[..., None] == _OUTSIDE, chases, self.core.table.q.reshape(-1, _MOVES)[row])
        state, moves = owners(self.core.first_pair), self.joint_moves[self.core.joint].T
        return np.sum([own[state, predator, move] for predator, move in enumerate(moves)], axis=0)

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        if not np.array_equal(self.core.row, earlier.core.row):
            raise InputError("after: independent_q can warm start only with the same size and predators")
        self.core.table.q[:] = earlier.core.table.q
        rank_all(self.core.table)


class PredatorsCore(NamedTuple):
    table: QTable  # in which each predator has rows of its own
    sizes: StepSizes
    row: Ints  # indexed [state, predator]
    chase: Ints  # the move outside the zone, likewise
    first_pair: Ints
    joint: Ints  # each pair's action, whose digits are the predators' moves
    discount: float
    leave_reward: float
    outside_value: float

    def act(self, state: int) -> int:
        joint, first, last = 0, self.first_pair[state], self.first_pair[state + 1]
        for predator, row in enumerate(self.row[state]):
            move = self.chase[state, predator] if row == _OUTSIDE else epsilon_greedy(self.table, row) % _MOVES
            joint = joint * _MOVES + move
        for pair in range(first, last):
            if self.joint[pair] == joint:
                return unsigned(pair)
        return unsigned(first + below(self.table.rng_state, last - first))  # a shield has withheld it

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        predators = self.row.shape[1]
        for predator, row in enumerate(self.row[state]):
            if row != _OUTSIDE:
                own = row * _MOVES + self.joint[pair] // _MOVES ** (predators - 1 - predator) % _MOVES
                target = reward if terminated else _target(self, self.row[next_state, predator], reward)
                add(self.table, row, own, step_size(self.sizes, own) * (target - self.table.q[own]))
        count_episode(self.table, terminated or truncated)


@inline
def _target(core: PredatorsCore, next_row: int, reward: float) -> float:
    if next_row == _OUTSIDE:  # a collision can throw a predator out too; it then pays whichever costs more
        return min(reward, core.leave_reward) + core.discount * core.outside_value
    return reward + core.discount * max_value(core.table, next_row)


def chase(offsets: Ints) -> Ints:
    """Returns the move toward the prey along the longer axis."""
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
