"""A policy as a decision tree over a task's named variables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ConfigDict

from qrl.analysis.advice import behaviour_of
from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.policy import Policy
from qrl.core.words import listed
from qrl.environments.live import LiveTask

AS_BEFORE = "(as before)"  # the first action of a tree from a log: to choose as the log did
_NO_OTHER_KEYS = ConfigDict(extra="forbid")  # in a file


@dataclass(frozen=True)
class Leaf:
    choices: list[str]  # the first legal one is taken, and failing all the first legal one of the task's actions


@dataclass(frozen=True)
class Split:
    variable: str
    at_most: int | float | None  # the test is this, or else
    among: list[str] | None
    yes: "Split | Leaf"
    no: "Split | Leaf"

    def passes(self, numbers: Floats, texts: Mapping[str, list[str]]) -> Bools:
        if (self.among is None) == (self.variable in texts):
            raise InputError(f"policy: the tree and the task differ on whether {self.variable} holds text")
        if self.at_most is not None:
            return numbers <= self.at_most
        among = {*(self.among or [])}
        return np.isin(numbers, [place for place, text in enumerate(texts[self.variable]) if text in among])


Node = Split | Leaf


@dataclass(frozen=True)
class DecisionTree:
    root: Node
    variables: list[str]
    texts: dict[str, list[str]]  # of the variables that hold text
    actions: list[str]
    values: list[Any] | None = None  # on a live task, what `step` takes for each: a number, or a list of them

    __pydantic_config__ = _NO_OTHER_KEYS

    @property
    def leaves(self) -> list[Leaf]:
        return [node for node, _ in walk(self.root) if isinstance(node, Leaf)]

    @property
    def depth(self) -> int:
        return max(depth for _, depth in walk(self.root))

    @property
    def tested(self) -> list[str]:
        """The variables that it looks at, those nearest to the root first."""
        nodes = sorted(walk(self.root), key=lambda each: each[1])
        return [*dict.fromkeys(node.variable for node, _ in nodes if isinstance(node, Split))]

    def route(self, variables: Mapping[str, Floats], texts: Mapping[str, list[str]], count: int) -> Ints:
        """Returns the number of the leaf of each of `count` states."""
        self.require_variables([*variables])
        leaf, pending, number = np.empty(count, int), [(self.root, np.arange(count))], 0
        while pending:
            node, rows = pending.pop()
            if isinstance(node, Leaf):
                leaf[rows], number = number, number + 1
            else:
                passes = node.passes(variables[node.variable][rows], texts)
                pending += [(node.no, rows[~passes]), (node.yes, rows[passes])]
        return leaf

    def probabilities(self, mdp: MDP) -> Floats:
        """Variables and actions are matched by name, so the task need not be the tree's own."""
        if mdp.logged is not None:
            return self._on_log(mdp)
        graph, leaf = mdp.graph, self.route(mdp.variables, mdp.texts, mdp.states)
        rank = np.argsort([self.preferences(each, [*mdp.action_names]) for each in self.leaves], axis=1)
        return graph.greedy(-rank[leaf[graph.state_of_pair], graph.action].astype(float)).astype(float)

    def _on_log(self, mdp: MDP) -> Floats:
        """A state gets no probability if the log tried none of its leaf's choices there."""
        graph, leaves, behaviour = mdp.graph, self.leaves, behaviour_of(mdp)
        leaf, number = self.route(mdp.variables, mdp.texts, mdp.states)[graph.state_of_pair], len(self.actions)
        ranks = [
            [own.choices.index(name) if name in own.choices else number for name in mdp.action_names] for own in leaves
        ]
        rank = np.array(ranks, float)[leaf, graph.action]
        is_kept = np.array([own.choices[0] == AS_BEFORE for own in leaves])[leaf] | (mdp.tries == 0)
        return np.where(is_kept, behaviour, graph.greedy(-rank) & (rank < number))

    def preferences(self, leaf: Leaf, actions: list[str]) -> list[int]:
        """Returns the numbers of all of a task's actions, the most wanted first."""
        number = {name: number for number, name in enumerate(actions)}
        if not number.keys() & {*leaf.choices}:
            raise InputError(f"policy: the task has no action {leaf.choices[0]!r}; is the tree from another task?")
        return [number[name] for name in dict.fromkeys([*leaf.choices, *self.actions, *actions]) if name in number]

    def require_variables(self, names: list[str]) -> None:
        if missing := [name for name in self.tested if name not in names]:
            raise InputError(f"policy: the tree tests {missing[0]!r}, and the task has {listed(names or ['none'])}")


class LiveTree(Policy):
    """A tree as a simulator's policy."""

    def __init__(self, tree: DecisionTree, task: LiveTask) -> None:
        tree.require_variables(task.variable_names)
        if tree.texts.keys() & {*tree.tested}:
            raise InputError("policy: the tree tests text, and a simulator's observation has none")
        self.root, self.task = tree.root, task
        self._place = {name: place for place, name in enumerate(task.variable_names)}
        self._preferences = {id(leaf): tree.preferences(leaf, task.action_names) for leaf in tree.leaves}

    def choose(self, observation: Any, legal: Any = None) -> Any:
        variables, offered = self.task.states.variables(observation, "observation"), self.task.actions.mask(legal)
        node = self.root
        while isinstance(node, Split):
            node = node.yes if variables[self._place[node.variable]] <= node.at_most else node.no
        wanted = (action for action in self._preferences[id(node)] if offered is None or offered[action])
        return self.task.actions.action(next(wanted))


def walk(node: Node, depth: int = 0) -> Iterator[tuple[Node, int]]:
    """Yields each node with its depth: first itself, then its side for yes, and then that for no."""
    yield node, depth
    if isinstance(node, Split):
        yield from walk(node.yes, depth + 1)
        yield from walk(node.no, depth + 1)
