"""A way of acting that no longer learns. Either evaluator can score it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from qrl.core.arrays import Floats, Ints, mask
from qrl.core.compiled import kernel
from qrl.core.mdp import MDP
from qrl.core.spaces import ActionSpace


class Policy(ABC):
    @abstractmethod
    def choose(self, observation: Any, legal: Any = None) -> Any:
        """Returns an action for a simulator's `step`. `legal` is its mask, if it gives one."""

    def begin_episode(self) -> None:  # noqa: B027 (most need nothing)
        """A simulator has been reset."""

    def probabilities(self, mdp: MDP) -> Floats:
        """Returns each pair's probability in its state. By default it is asked in each state, by the state's number."""
        graph, chosen = mdp.graph, np.full(mdp.states, -1)
        for state in np.flatnonzero(~graph.terminal).tolist():
            legal = graph.action[graph.first_pair[state] : graph.first_pair[state + 1]]
            chosen[state] = self.choose(state, mask(legal, len(mdp.action_names)))
        return (chosen[graph.state_of_pair] == graph.action).astype(float)


class TabularPolicy(Policy):
    """A probability for each pair of one task. Its observations are that task's state numbers."""

    def __init__(self, mdp: MDP, probabilities: Floats) -> None:
        self.graph, self._probabilities, self._rng = mdp.graph, probabilities, np.random.default_rng(0)

    def choose(self, observation: Any, legal: Any = None) -> int:
        first, last = self.graph.first_pair[observation : observation + 2]
        up_to = self._probabilities[first:last].cumsum()
        return int(self.graph.action[first + up_to.searchsorted(self._rng.random() * up_to[-1], "right")])

    def probabilities(self, mdp: MDP) -> Floats:
        return self._probabilities


class RandomPolicy(Policy):
    def __init__(self, space: ActionSpace) -> None:
        self.space, self.rng = space, np.random.default_rng(0)

    def choose(self, observation: Any, legal: Any = None) -> Any:
        space, offered = self.space, self.space.mask(legal)
        if space.bounds is not None and offered is None:
            return space.checked(self.rng.uniform(space.bounds[0], space.bounds[1]))
        return space.action(self.rng.choice(space.count if offered is None else np.flatnonzero(offered)))


@kernel
def greedy_policy(q: Floats, first_pair: Ints) -> Floats:
    """Returns each state's probability split evenly over its best pairs. NaN where a value is NaN."""
    policy = np.empty(len(q))
    for state in range(len(first_pair) - 1):
        pairs, best, ties = range(first_pair[state], first_pair[state + 1]), -np.inf, 0.0
        for pair in pairs:
            best = np.maximum(best, q[pair])
        for pair in pairs:
            ties += q[pair] == best
        for pair in pairs:
            policy[pair] = (q[pair] == best) / ties
    return policy
