"""What a tree earns in a simulator, where a learned agent is the policy to follow.

Proposals imitate the agent on its own states and on the tree's, as in VIPER (Bastani et al., 2018). They are judged by
their return on one set of episodes. Only those in which a choice changes are played again, and the race ends as soon
as the proposal is clearly behind. A loss is taken from a lower confidence bound, since the episodes are few.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from qrl.agents.online import OnlineAgent
from qrl.core.arrays import Bools, Floats, Ints, offsets
from qrl.core.policy import Policy
from qrl.environments.live import LiveSimulator, LiveTask
from qrl.runs.evaluators import SCORING_SEEDS, play
from qrl.simulation.rng import Stream, generator
from qrl.trees.annealing import Objective
from qrl.trees.fitting import Pool
from qrl.trees.heap import CHOICES, LEAF, MOST_CODES, Coding, assign
from qrl.trees.tree import DecisionTree, Leaf, LiveTree, Node, Split

_EPISODES, _AGENTS_EPISODES = 40, 10
_EVALUATIONS, _EPISODES_IN_ALL, _STEPS = 5000, 3500, 1_000_000
_CAUTION = 2.0  # standard errors
_POOL = 2000  # states of each policy that a refit draws from
_THRESHOLDS = 100  # about as many lie across the agent's range of a variable


class Recorded(Policy):
    """A policy that keeps what it is shown."""

    def __init__(self, policy: Policy) -> None:
        self.policy, self.shown = policy, list[tuple[Any, Any]]()

    def choose(self, observation: Any, legal: Any = None) -> Any:
        self.shown.append((observation, legal))
        return self.policy.choose(observation, legal)

    def visits(self, task: LiveTask) -> "Visits":
        masks = [
            np.ones(task.actions.count, bool) if legal is None else task.actions.mask(legal) for _, legal in self.shown
        ]
        return Visits(np.array([task.states.variables(seen, "observation") for seen, _ in self.shown]), np.array(masks))


class Visits(NamedTuple):
    variables: Floats  # indexed [step, variable]
    legal: Bools  # indexed [step, action]

    @classmethod
    def joined(cls, parts: "list[Visits]") -> "Visits":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def thinned(self, most: int) -> "Visits":
        kept = np.linspace(0, len(self.legal) - 1, min(most, len(self.legal))).astype(int)
        return Visits(self.variables[kept], self.legal[kept])


class _Coded(NamedTuple):
    """Visits as the kernels take states."""

    codes: Ints
    first_pair: Ints
    action: Ints


class LiveObjective(Objective):
    on_few_leaves = 0.7
    rows = 300

    def __init__(self, simulator: LiveSimulator, agent: OnlineAgent, seed: int, evaluations: int | None) -> None:
        self.simulator, self.task, self.agent, self.steps = simulator, simulator.task, agent, 0
        self.actions, self.budget = self.task.actions.count, evaluations or _EVALUATIONS
        self._seeds = generator(seed, Stream.TREE).integers(SCORING_SEEDS[0] // 2, SCORING_SEEDS[0], _EPISODES).tolist()
        returns, records = zip(*(self._play(agent, episode) for episode in range(_AGENTS_EPISODES)), strict=True)
        self._most_steps = math.inf if evaluations else min(_EPISODES_IN_ALL * self.steps / _AGENTS_EPISODES, _STEPS)
        self._agents = Visits.joined([record.visits(self.task) for record in records]).thinned(_POOL)
        self.aim = max(np.mean(returns), -math.inf if self.task.target is None else self.task.target)
        self.noise = 1e-9 * (abs(self.aim) or 1)
        self._edges = [*map(_thresholds, self._agents.variables.T, self.task.states.sizes)]
        self.coding = Coding(np.zeros(len(self._edges), bool), np.array([len(own) + 1 for own in self._edges]))
        self._returns, self._visits, self._played = (
            np.zeros(_EPISODES),
            list[Visits](),
            dict[int, tuple[float, Recorded]](),
        )
        self._failed: dict[str, float] = {}  # the bar that a tree did not pass
        self._has_masks = not self._agents.legal.all()

    @property
    def spent(self) -> float:
        return max(super().spent, self.steps / self._most_steps)

    def tree(self, nodes: Ints) -> DecisionTree:
        names, actions = self.task.variable_names, self.task.action_names

        def build(node: int) -> Node:
            (variable, cut), ranked = nodes[node, :CHOICES], nodes[node, CHOICES:]
            if variable == LEAF:
                return Leaf(
                    [actions[each] for each in ranked[ranked >= 0][: None if self._has_masks else 1]] or actions[:1]
                )
            yes, no, edges = build(2 * node), build(2 * node + 1), self._edges[variable]
            return yes if yes == no or cut >= len(edges) else Split(names[variable], edges[cut], None, yes, no)

        values = [np.asarray(self.task.actions.action(number)).tolist() for number in range(self.actions)]
        return DecisionTree(build(1), names, {}, actions, values)

    def loss(self, nodes: Ints, bar: float) -> float:
        due = self._changed(nodes) if self._visits else [*range(_EPISODES)]
        tree, returns, self._played = self.tree(nodes), self._returns.copy(), {}
        if due and bar <= self._failed.get(key := repr(tree.root), -math.inf):
            return math.inf
        allowed, spread, falls = bar - self._loss_of(returns), self._returns.std(), list[float]()
        for episode in due:
            returns[episode], _ = self._played[episode] = self._play(LiveTree(tree, self.task), episode)
            falls.append(self._returns[episode] - returns[episode])
            doubt = max(spread, np.std(falls)) * math.sqrt(1 / len(falls) - 1 / len(due))
            is_flat = len(falls) > 2 and not (spread or any(falls)) and bar < math.inf  # as when all fail alike
            if is_flat or (np.mean(falls) - doubt) * len(due) / _EPISODES > allowed:
                self._failed[key] = bar
                return math.inf
        return self._loss_of(returns)

    def accept(self, nodes: Ints) -> None:
        """It must be the tree that was last evaluated."""
        visits = dict(enumerate(self._visits))
        for episode, (earned, record) in self._played.items():
            self._returns[episode], visits[episode] = earned, record.visits(self.task)
        if self._played:
            self._visits = [visits[episode] for episode in range(_EPISODES)]
            self._all = self._coded(own := Visits.joined(self._visits))
            self._fill_pool(own.thinned(_POOL))
        self._taken, (self._leaf, self._chosen) = self._assigned(nodes, self._all)[1], self._assigned(nodes, self._pool)

    def estimate(self, nodes: Ints) -> float:
        chosen = self._assigned(nodes, self._pool)[1]
        return float(self._weights[0] @ (self._costs[0, chosen] - self._costs[0, self._chosen]))

    def pool(self) -> Pool:
        return Pool(self._leaf, *self._pool, self.actions, self._chosen, self._weights, self._costs)

    def _loss_of(self, returns: Floats) -> float:
        return float(self.aim - returns.mean() + _CAUTION * returns.std(ddof=1) / math.sqrt(_EPISODES))

    def _changed(self, nodes: Ints) -> list[int]:
        """Returns the episodes in which a tree would choose otherwise, in turn from a moving first."""
        episode = np.arange(_EPISODES).repeat([len(own.legal) for own in self._visits])
        changed = np.unique(episode[self._assigned(nodes, self._all)[1] != self._taken])
        return np.roll(changed, self.evaluations).tolist()

    def _fill_pool(self, own: Visits) -> None:
        """The costs are the agent's gaps, and whether it would choose otherwise."""
        pool = Visits.joined([own, self._agents])
        q = np.where(pool.legal, np.nan_to_num(self.agent.action_values(pool.variables), neginf=-1e100), -np.inf)
        gaps = (q.max(axis=1, keepdims=True) - q)[pool.legal]
        usual = np.median(gaps[gaps > 0]) if gaps.any() else 1.0
        self._costs, self._pool = np.array([np.minimum(gaps / usual, 10), gaps > 0]), self._coded(pool)
        is_own = np.arange(len(pool.legal)) < len(own.legal)
        self._weights = np.array([is_own / is_own.sum(), ~is_own / (~is_own).sum()])

    def _coded(self, visits: Visits) -> _Coded:
        codes = np.column_stack([*map(np.searchsorted, self._edges, visits.variables.T)]).astype(np.uint16)
        return _Coded(codes, offsets(visits.legal.sum(axis=1)), visits.legal.nonzero()[1].astype(np.int32))

    def _assigned(self, nodes: Ints, states: _Coded) -> tuple[Ints, Ints]:
        leaf, pair = np.empty((2, len(states.codes)), np.int32)
        assign(
            nodes, states.codes, self.coding.is_text, states.first_pair, states.action, states.first_pair, leaf, pair
        )
        return leaf, pair

    def _play(self, policy: Policy, episode: int) -> tuple[float, Recorded]:
        earned, length = play(self.simulator, record := Recorded(policy), self._seeds[episode])
        self.steps += length
        return earned, record


def _thresholds(seen: Floats, size: int) -> list[float]:
    """Returns round numbers across the range that was seen."""
    low, high = seen.min(), seen.max()
    if low == high or (size and high - low < MOST_CODES):
        return [*range(math.floor(low) - 1, math.ceil(high) + 1)]
    digits = -math.floor(math.log10((high - low) / _THRESHOLDS))
    unit = next(each for each in 10.0**-digits * np.array([1, 2, 5, 10]) if (high - low) / each <= _THRESHOLDS)
    return [
        round(float(place * unit), digits) + 0.0 for place in range(math.floor(low / unit), math.ceil(high / unit) + 1)
    ]
