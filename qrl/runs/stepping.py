"""Any agent on a table: it is shown each state that it reaches, by its number or by its variables."""

from functools import cached_property

import numpy as np

from qrl.agents.base import Agent
from qrl.agents.common.observations import observations_of
from qrl.agents.qualitative.observing import LoggingAgent
from qrl.agents.tabular import CompiledAgent, TabularAgent
from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import hot_loop, specialised
from qrl.core.mdp import MDP
from qrl.core.policy import greedy_policy
from qrl.simulation.monitor import Monitor, monitored_step, running
from qrl.simulation.simulator import current_state


class Stepper:
    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.graph = mdp, mdp.graph

    def interact(self, agent: Agent, monitor: Monitor) -> None:
        """Steps for as long as the monitor allows."""
        if isinstance(agent, CompiledAgent):
            agent.interact(monitor)
            return
        shown = range(self.mdp.states) if isinstance(agent, TabularAgent) else self._observations
        first_pair, actions = self.graph.first_pair.tolist(), self.graph.action.tolist()
        advance, state, going = specialised(_advance, monitor, 0), current_state(monitor.simulator), running(monitor)
        with agent.running():
            while going:
                action = agent.act(observation := shown[state], self._legal[state])
                (reward, after, *over), state, going = advance(monitor, actions.index(action, first_pair[state]))
                is_described = isinstance(shown, range) or not np.isnan(shown[after][0])  # a terminal state may not be
                agent.observe(observation, action, reward, shown[after] if is_described else observation, *over)

    def policy(self, agent: Agent) -> Floats:
        if isinstance(agent, TabularAgent):
            return agent.policy()
        return greedy_policy(np.asarray(self.pair_values(agent)), self.graph.first_pair)

    def pair_values(self, agent: Agent) -> Floats | None:
        if isinstance(agent, TabularAgent):
            return agent.pair_values()
        with agent.running():
            return agent.action_values(self._observations[~self.graph.terminal])[self._legal[~self.graph.terminal]]

    def groups(self, agent: Agent) -> Ints | None:
        """By variables, states share a group if the agent expects each action to do the same, to a tenth of a unit."""
        if isinstance(agent, TabularAgent):
            return agent.groups()
        acting = ~self.graph.terminal
        if not isinstance(agent, LoggingAgent) or (effects := agent.effects(self._observations[acting])) is None:
            return None
        described = np.full((self.graph.states, effects[0].size), np.inf)
        described[acting] = effects.reshape(len(effects), -1).round(1)
        return np.unique(described, axis=0, return_inverse=True)[1]

    @cached_property
    def _observations(self) -> Floats:
        return observations_of(self.mdp)

    @cached_property
    def _legal(self) -> Bools:
        legal = np.zeros((self.mdp.states, len(self.mdp.action_names)), bool)
        legal[self.graph.state_of_pair, self.graph.action] = True
        return legal


@hot_loop
def _advance(monitor: Monitor, pair: int) -> tuple[tuple[float, int, bool, bool], int, bool]:
    return monitored_step(monitor, pair), current_state(monitor.simulator), running(monitor)
