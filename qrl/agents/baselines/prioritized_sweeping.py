"""Prioritized sweeping (Moore and Atkeson, 1993), by small backups.

    Q(s, a) = Σ n(s, a, s') / n(s, a) × [mean reward + discount × max_a' Q(s', a')]

A pair keeps its initial value for its first `known_after` tries, so an optimistic one explores as R-max does.
"""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from qrl.agents.common.counted_model import ModelBasedAgent, counted, model_of, plan
from qrl.agents.common.counts import TransitionCounts, is_full, record
from qrl.agents.common.heap import Heap
from qrl.agents.common.q_table import EpsilonGreedy, QTable, count_episode, epsilon_greedy
from qrl.agents.common.small_backups import Sweeping, SweepsValues, onward_value, review_all, sweep
from qrl.agents.prior import PriorKnowledge
from qrl.agents.saving import stored
from qrl.core.settings import Count
from qrl.planning.backups import action_values


class PrioritizedSweeping(EpsilonGreedy):
    cost = 30
    description = "Prioritized sweeping{features} counts outcomes, and updates first where values change most"

    method: Literal["prioritized_sweeping"]
    planning_steps: Count = 10
    """States swept after each real step, at most."""
    threshold: Annotated[float, Field(ge=0)] = 1e-3
    """Smaller changes of value are not passed on."""
    initial_value: float | Literal["optimistic"] = 0.0
    """Of every action. Optimistic is the most that the bounds on the reward allow."""
    known_after: Count = 1
    """An action keeps its initial value until it has been tried this often."""

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> "SweepingAgent":
        return SweepingAgent(self, prior, rng)

    def initial(self, prior: PriorKnowledge) -> float:
        return prior.value_bound if self.initial_value == "optimistic" else self.initial_value


class SweepingAgent(ModelBasedAgent, SweepsValues):
    def __init__(self, settings: PrioritizedSweeping, prior: PriorKnowledge, rng: np.random.Generator) -> None:
        self.settings, initial = settings, settings.initial(prior)
        rule = prior.discount, settings.planning_steps, settings.threshold, settings.known_after
        sweeping = Sweeping(np.full(prior.states, initial), Heap.empty(prior.states), *rule)
        table = settings.table(prior.first_pair, np.full(prior.pairs, initial), rng)
        super().__init__(prior)
        self.core = SweepingCore(table, TransitionCounts.empty(prior.states, prior.pairs), sweeping)

    def replan(self) -> None:
        prior, (_, counts, sweeping) = self.prior, self.core
        graph, outcomes = counted(counts.listed, prior)
        unknown = (counts.tries < sweeping.known_after)[graph.pair_of_outcome]
        mean = outcomes["total"] / np.maximum(outcomes["count"], 1e-300)
        graph, reward = replace(graph, ends=graph.ends | unknown), np.where(unknown, self.settings.initial(prior), mean)
        model = model_of(graph, outcomes["count"] + outcomes["prior"], reward, prior)
        sweeping.passed_on[:] = plan(model)
        self.set_values(action_values(model, sweeping.passed_on))

    def bound_rewards(self, bounds: tuple[float, float]) -> None:
        super().bound_rewards(bounds)
        table, counts, sweeping = self.core
        table.q[(counts.tries < sweeping.known_after) & np.isfinite(table.q)] = self.settings.initial(self.prior)
        review_all(sweeping, table)


@stored("=table counts sweeping")
class SweepingCore(NamedTuple):
    table: QTable
    counts: TransitionCounts
    sweeping: Sweeping

    def act(self, state: int) -> int:
        return epsilon_greedy(self.table, state)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        record(self.counts, state, pair, reward, next_state, terminated)
        if self.counts.tries[pair] >= self.sweeping.known_after:
            mean, onward = onward_value(self.sweeping, self.counts, pair)
            self.table.q[pair] = mean + onward
        sweep(self.sweeping, self.table, self.counts, state)
        count_episode(self.table, terminated or truncated)

    def paused(self) -> bool:
        return is_full(self.counts)
