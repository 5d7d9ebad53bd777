"""The settings of `options`."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qrl.agents.common.counts import NONE
from qrl.agents.common.q_table import EpsilonGreedy, StepSizes
from qrl.agents.options.agent import RUNNING, OptionsAgent, OptionsCore
from qrl.agents.options.skills import Skills, between_communities, to_passages, to_waypoints, up_eigenvectors
from qrl.agents.options.table import OptionTable
from qrl.agents.prior import GraphKnowledge, Knows
from qrl.core.errors import InputError
from qrl.structure.neighbours import adjacency

_MOST_STATES = 250_000  # for communities and eigenvectors, which each seed works out


class Options(EpsilonGreedy):
    cost = 8
    description = "Q-learning{features} chooses among whole ways as well as single actions"

    method: Literal["options"]
    skills: Literal["subgoals", "louvain", "eigenoptions"] = "subgoals"
    """Where the options come from."""
    alpha: Annotated[float, Field(gt=0, le=1)] = 0.7
    """The step size is alpha / (1 + alpha_decay × visits)."""
    alpha_decay: Annotated[float, Field(gt=0)] = 0.03

    @property
    def knowledge(self) -> Knows:
        return "graph"

    @property
    def uses_subgoals(self) -> bool:
        return self.skills == "subgoals"

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("networkx",) if self.skills == "louvain" else ()

    def agent(self, prior: GraphKnowledge, rng: np.random.Generator) -> OptionsAgent:
        (worst, best), options = prior.reward_bounds, OptionTable.of(self._skills(prior, rng), prior)
        least = min(worst, 0.0) * (1 / (1 - prior.discount) if prior.discount < 1 else prior.states)
        primitives = self.table(prior.first_pair, np.full(prior.pairs, least), rng)
        sizes = StepSizes(self.alpha, self.alpha_decay, np.zeros(prior.pairs, np.uint32))
        values, running = np.where(prior.goals, 0.0, least), np.full(1, NONE, RUNNING)
        return OptionsAgent(prior, OptionsCore(primitives, options, sizes, values, running, prior.discount, best))

    def _skills(self, prior: GraphKnowledge, rng: np.random.Generator) -> Skills:
        structure, goal = prior.structure, prior.goals
        links = adjacency(prior.graph, prior.graph.reachable)
        if self.skills == "subgoals":
            if self.subgoals in (None, "modify") or not structure.subgoal.any():
                return to_passages(links, structure.subgoal, structure.region, goal)
            return to_waypoints(links, structure.subgoal, goal)
        if prior.states > _MOST_STATES:
            raise InputError(f"skills: {self.skills} takes at most {_MOST_STATES:,} states, not {prior.states:,}")
        if self.skills == "louvain":
            return between_communities(links, structure.betweenness, goal, rng)
        return up_eigenvectors(links, goal)
