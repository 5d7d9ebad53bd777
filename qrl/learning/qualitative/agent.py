"""The thesis's steps, repeated as data comes, with merged states sharing statistics and not a policy.

Each round estimates the task's numbers, plans on them, and explores for a while. The policy that the
learner reports is the plan on its best guess. It acts on a second, hopeful plan, and its *doubt*
about pooling grows with the steps that it has spent, so that whatever pooling wrongly wrote off
gets tried in the end.
"""

from typing import ClassVar, Literal

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.learning.base import Agent, Briefing, GraphBriefing, Knows, Learner
from qrl.learning.luck import new_luck
from qrl.learning.memory import Memory
from qrl.learning.qualitative.beliefs import Beliefs, upside
from qrl.learning.qualitative.discovery import Discovery, discover
from qrl.learning.qualitative.evidence import Outline
from qrl.learning.qualitative.exploring import Hopes, Lookout, explore, spread
from qrl.learning.world import World, running, steps_taken
from qrl.mdp import MDP
from qrl.planning.backups import action_values, arrange
from qrl.planning.value_iteration import low_values, sweep_in_order

_SHORTEST_ROUND = 0.1  # in steps for each known state
_ROUND_GROWTH = 0.2  # a round's steps, as a share of those before it
_DISCOVERY = 8  # steps a pair, for which a learner with no graph takes shorter rounds, each in legs
_LEGS = 10
_HOPEFUL_SWEEPS = 16
_DOUBT_RATE = 0.5  # for each factor of e in the steps a pair
_LONGEST_DISCOUNT = 1 - 1e-6  # in place of 1, where a guessed model could be unbounded


class Qualitative(Learner):
    cost: ClassVar[float] = 10

    method: Literal["qualitative"]
    knows: Literal["graph", "nothing"] = "graph"
    """With nothing, it builds the graph from its own steps."""
    pooling: bool | Literal["probabilities", "rewards"] = True
    """What merged states share: both, neither, or one of the two."""
    modify: bool = True
    """Whether it uses Modify's subgoals and bad states."""

    @property
    def knowledge(self) -> Knows:
        return self.knows

    @property
    def uses_subgoals(self) -> bool:
        return self.knows == "graph" and self.modify

    def unused(self) -> dict[str, str]:
        return super().unused() | ({} if self.knows == "graph" else {"modify": "knows: graph"})

    def agent(self, briefing: Briefing, rng: np.random.Generator) -> "QualitativeAgent":
        return QualitativeAgent(self, briefing, rng)


class QualitativeAgent(Agent):
    def __init__(self, settings: Qualitative, briefing: Briefing, rng: np.random.Generator) -> None:
        self.briefing, self.luck = briefing, new_luck(rng)
        self.pools = settings.pooling in (True, "probabilities"), settings.pooling in (True, "rewards")
        self.discount = min(briefing.discount, _LONGEST_DISCOUNT)
        self.memory = Memory.empty(briefing.states, briefing.pairs)
        if isinstance(briefing, GraphBriefing):
            structure = briefing.structure if settings.modify else None
            self.beliefs = Beliefs(briefing.graph, structure, briefing.reward_bounds, self.discount, *self.pools)
        self._begin_round(0)

    def learn(self, world: World) -> None:
        while running(world):
            self.memory = self.memory.with_room()
            explore(world, self.hopes, self.lookout, self.memory, self.luck, self.leg_end)
            if steps_taken(world) == self.round_end:
                self._begin_round(self.round_end)
            elif steps_taken(world) == self.leg_end:
                self._begin_leg(self.leg_end)

    def action_values(self) -> Floats:
        return self.q

    def groups(self) -> Ints | None:
        return self.beliefs.groups() if self.pools[0] else None

    def _begin_round(self, steps: int) -> None:
        briefing = self.briefing
        found, states, pairs = None, briefing.states, briefing.pairs
        if not isinstance(briefing, GraphBriefing):
            found = discover(briefing, self.memory, self.pools[0])
            self.beliefs = Beliefs(found.graph, None, briefing.reward_bounds, self.discount, *self.pools)
            states, pairs = found.size
        discovering = found is not None and steps < _DISCOVERY * pairs
        length = int(max(4, _SHORTEST_ROUND * states, _ROUND_GROWTH * steps / (1 + discovering)))
        self.round_end, self.leg = steps + length, max(4, length // _LEGS) if discovering else length
        # What is left to discover can lie right across the task.
        self.sweeps = max(_HOPEFUL_SWEEPS, int(0.4 * states**0.5) * discovering)

        model = self.beliefs.update(self.memory)
        self.values = self._plan(model, steps, length)
        self.q = action_values(model, self.values)
        if found is not None:
            self.q[found.support == 0] = -np.inf
        self._hope(model, found, steps / pairs)
        self._begin_leg(steps)

    def _plan(self, model: MDP, steps: int, length: int) -> Floats:
        """Sweeps in the order of the last plan, for longer in a wider task and in a longer round."""
        if steps == 0:
            guess, order, rounds = low_values(model), self.beliefs.first_order(), 300
        else:
            # From below, so that no loop can keep up a value that the data took away.
            guess = np.where(model.graph.terminal, 0, self.values - np.ptp(self.values))
            order = np.argsort(-self.values)
            rounds = int(min(300, max(8, model.states**0.5 / 12, max(30 * length, 2e5) / len(model.reward))))
        change = 1e-3 * np.abs(model.reward).mean() / (1 + steps / model.states)
        return sweep_in_order(model, order, guess, change / (1 - self.discount), rounds)[0]

    def _hope(self, model: MDP, found: Discovery | None, steps_per_pair: float) -> None:
        graph, tries = model.graph, self.memory.tries
        # Without a graph, the first steps of each pair go into finding one.
        doubt = _DOUBT_RATE * np.log(max(1, steps_per_pair / (1 if found is None else 4)))
        hopeful = self.beliefs.hopeful(model, doubt)
        bonus, owed = np.zeros(graph.unrolled.pairs), np.zeros(graph.unrolled.pairs, np.int32)
        if doubt:
            bonus[: graph.pairs] = doubt * upside(model, self.values) / np.sqrt(tries + 1)
        if found is not None:
            owed[:] = found.owed(tries, steps_per_pair)
        self.floor = model.with_redraw(self.values)[: graph.unrolled.states]
        self.order = np.argsort(-self.floor)
        self.hopes = Hopes(
            backups=arrange(hopeful, np.arange(graph.states), solve_loops=False),
            values=np.empty_like(self.floor),
            reward=hopeful.reward,
            probability=hopeful.probability,
            bonus=bonus,
            owed=owed,
            worth=np.empty(0) if found is None else np.where(found.support > 0, tries + 1, 0.0),
            discount=self.discount,
            best_reward=self.briefing.reward_bounds[1],
            ceiling=float(max(self.briefing.value_bound, self.values.max())),
            doubt=float(doubt),
        )
        trust = self.beliefs.guess.by_state_entered * max(0.0, 1 - doubt)
        self.lookout = Lookout(Outline.of(graph), *graph.arrivals, float(trust))

    def _begin_leg(self, steps: int) -> None:
        """Raises hope afresh from the plan: sweeps lift values fast, but lower them slowly."""
        self.leg_end = min(steps + self.leg, self.round_end)
        self.hopes.values[:] = self.floor
        spread(self.hopes, self.order, self.sweeps, self.luck)
