"""The thesis's steps, repeated as data comes, with merged states sharing statistics and not a policy.

Each round estimates p and r from pooled counts (`posterior`). The policy that is reported is greedy on

    Q(s, a) = Σ p [r + discount × V(s')]

Between rounds the agent acts on an optimistic model, as interval estimation does (Kaelbling, 1993;
Strehl and Littman, 2008). With n the visits to an outcome, N those to its pair, and t the steps a pair,

    r+ = r + deviations × sd(r), raised toward the best reward by the share min(1, c / (1 + n)²)
    Q+(s, a) = Σ p [r+ + discount × V+(s')] + c × (best outcome's worth - Q(s, a)) / sqrt(1 + N)
    c = exploration_rate × log(max(1, t))

The exploration scale c is 0 until a step a pair is spent. Then it grows, which corrects wrong pooling in the end.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.learning.agent import CompiledAgent
from qrl.learning.base import Learner
from qrl.learning.counts import TransitionCounts
from qrl.learning.policy import greedy_policy
from qrl.learning.prior import GraphKnowledge, Knows, PriorKnowledge
from qrl.learning.qualitative.constants import CONSTANTS
from qrl.learning.qualitative.discovery import discover
from qrl.learning.qualitative.exploring import Explorer, GraphExplorer, OptimisticModel, spread
from qrl.learning.qualitative.posterior import Posterior
from qrl.mdp import MDP
from qrl.planning.backups import action_values
from qrl.planning.modified_policy_iteration import low_values, sweep_in_order
from qrl.simulation.rng import new_rng_state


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

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> "QualitativeAgent":
        if isinstance(prior, GraphKnowledge):
            return GivenGraphAgent(self, prior, rng)
        return LearnedGraphAgent(self, prior, rng)


class Plan(NamedTuple):
    """A round's best guess, and its timetable."""

    values: Floats  # of the states, and last of a redraw, if there is any
    q: Floats
    end: int  # the step at which the round ends
    interval: int  # steps after which the optimistic values are worked out afresh
    sweeps: int  # that this takes


class QualitativeAgent(CompiledAgent[Any]):
    saved: ClassVar[tuple[str, ...]] = ("core", "plan")

    def __init__(self, settings: Qualitative, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        self.prior, self.discount = prior, prior.planning_discount
        self.pools = settings.pooling in (True, "probabilities"), settings.pooling in (True, "rewards")
        self.posterior: Posterior | None = None
        self.core, self.plan = self._new_round(
            TransitionCounts.empty(prior.states, prior.pairs), new_rng_state(rng), None
        )
        self._replan()

    @abstractmethod
    def _new_round(self, counts: TransitionCounts, rng_state: Ints, last: Plan | None) -> tuple[Any, Plan]:
        """The core that explores in it, and its plan."""

    def policy(self) -> Floats:
        return greedy_policy(self.plan.q, self.prior.first_pair)

    def action_values(self) -> Floats:
        return self.plan.q

    def groups(self) -> Ints | None:
        return self.posterior.groups() if self.posterior and self.pools[0] else None

    def resume(self) -> None:
        explorer = self.core.explorer
        steps, pause_at = explorer.clock
        if steps == self.plan.end:
            self.core, self.plan = self._new_round(explorer.counts.with_room(), explorer.rng_state, self.plan)
        else:
            self.core = self.core.with_room()
        if steps == pause_at:
            self._replan()

    def _replan(self) -> None:
        """Raises the optimistic values afresh from the plan: sweeps lift values fast, but lower them slowly."""
        explorer, plan = self.core.explorer, self.plan
        explorer.clock[1] = min(explorer.clock[0] + plan.interval, plan.end)
        explorer.model.values[:] = plan.values
        spread(explorer.model, np.argsort(-plan.values), plan.sweeps, explorer.rng_state)

    def _best_guess(self, posterior: Posterior, model: MDP, last: Plan | None, length: int) -> Plan:
        """Sweeps in the order of the last plan, for longer in a wider task and in a longer round."""
        steps, states = 0 if last is None else last.end, model.states
        if last is None:
            guess, order, rounds = low_values(model), posterior.first_order(), CONSTANTS.most_rounds
        else:
            # From below, so that no loop can keep up a value that the data took away.
            before = last.values[:states]
            guess, order = np.where(model.graph.terminal, 0, before - np.ptp(before)), np.argsort(-before)
            affordable = max(CONSTANTS.backups_per_step * length, CONSTANTS.free_backups) / len(model.reward)
            wanted = max(CONSTANTS.fewest_rounds, states**0.5 / CONSTANTS.width_per_round, affordable)
            rounds = int(min(CONSTANTS.most_rounds, wanted))
        change = CONSTANTS.tolerance * np.abs(model.reward).mean() / (1 + steps / states)
        values = sweep_in_order(model, order, guess, change / (1 - self.discount), rounds).values
        whole = model.with_redraw(values)[: model.graph.unrolled.states]
        return Plan(whole, action_values(model, values), steps + length, length, CONSTANTS.optimistic_sweeps)

    def _explorer(
        self, posterior: Posterior, model: MDP, plan: Plan, counts: TransitionCounts, rng_state: Ints, per_pair: float
    ) -> Explorer:
        scale = float(CONSTANTS.exploration_rate * np.log(max(1, per_pair)))
        ceiling = float(max(self.prior.value_bound, plan.values.max()))
        optimistic = OptimisticModel.of(model, posterior, plan.values[: model.states], counts.tries, scale, ceiling)
        trust = posterior.rewards_estimate.by_state_entered * max(0.0, 1 - scale)
        return Explorer.of(optimistic, model.graph, trust, counts, rng_state)


class GivenGraphAgent(QualitativeAgent):
    def __init__(self, settings: Qualitative, prior: GraphKnowledge, rng: np.random.Generator) -> None:
        self.graph, self.structure = prior.graph, prior.structure if settings.modify else None
        super().__init__(settings, prior, rng)

    def _new_round(self, counts: TransitionCounts, rng_state: Ints, last: Plan | None) -> tuple[Explorer, Plan]:
        prior, steps = self.prior, 0 if last is None else last.end
        if self.posterior is None:
            self.posterior = Posterior(self.graph, self.structure, prior.reward_bounds, self.discount, *self.pools)
        model = self.posterior.update(counts)
        plan = self._best_guess(self.posterior, model, last, _round_length(prior.states, steps))
        return self._explorer(self.posterior, model, plan, counts, rng_state, steps / prior.pairs), plan


class LearnedGraphAgent(QualitativeAgent):
    """Its graph, and so its posterior, is made afresh from the counts in each round."""

    saved = ("core", "plan", "legal")

    def __init__(self, settings: Qualitative, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        self.legal = np.ones(prior.pairs, bool)
        super().__init__(settings, prior, rng)

    def restrict(self, state: int, legal: Bools) -> None:
        pairs, model = slice(*self.prior.first_pair[state : state + 2]), self.core.explorer.model
        model.forced_visits[pairs] = legal * np.where(self.legal[pairs], model.forced_visits[pairs], 1)
        model.bonus[pairs] = np.where(legal, np.maximum(model.bonus[pairs], 0), -np.inf)
        self.legal[pairs] = legal

    def bound_rewards(self, bounds: tuple[float, float]) -> None:
        self.prior = replace(self.prior, reward_bounds=bounds)

    def _new_round(self, counts: TransitionCounts, rng_state: Ints, last: Plan | None) -> tuple[GraphExplorer, Plan]:
        prior, steps = self.prior, 0 if last is None else last.end
        found = discover(prior, counts, self.legal, self.pools[0])
        self.posterior = Posterior(found.graph, None, prior.reward_bounds, self.discount, *self.pools)
        model, (states, pairs) = self.posterior.update(counts), found.size
        model.reward[~self.legal[found.graph.pair_of_outcome]] = prior.reward_bounds[0]

        discovering = steps < CONSTANTS.discovery_steps * pairs
        length = _round_length(states, steps / (1 + discovering))
        plan = self._best_guess(self.posterior, model, last, length)
        plan.q[found.support == 0] = -np.inf
        if discovering:
            plan = plan._replace(
                interval=max(CONSTANTS.fewest_steps, length // CONSTANTS.intervals),
                sweeps=max(plan.sweeps, int(CONSTANTS.sweeps_per_width * states**0.5)),
            )
        explorer = self._explorer(
            self.posterior, model, plan, counts, rng_state, steps / pairs / CONSTANTS.discovery_delay
        )
        explorer.model.forced_visits[:] = found.forced_visits(counts.tries, steps / pairs) * self.legal
        explorer.model.bonus[~self.legal] = -np.inf
        return GraphExplorer(explorer, np.where(found.support > 0, counts.tries + 1, 0.0)), plan


def _round_length(states: int, steps: float) -> int:
    return int(max(CONSTANTS.fewest_steps, CONSTANTS.shortest_round * states, CONSTANTS.round_growth * steps))
