"""The search for trees: simulated annealing (Kirkpatrick et al., 1983) over refits of one subtree at a time.

By the performance difference lemma (Kakade and Langford, 2002) a change of policy gains about Σ d(s) A(s, a), where d
is the current tree's occupancy and A its advantage. A proposal refits a random part of the tree to that sum, mixed with
the same for the policy that it should follow. It is then evaluated, and a worse one is taken with the chance
exp(-rise / temperature). The best tree is kept for each number of leaves.
"""

import math
import random
from abc import ABC, abstractmethod

import numpy as np

from qrl.core.arrays import Ints
from qrl.simulation.rng import Stream, generator, new_rng_state
from qrl.trees.fitting import Mixture, Pool, Scratch, draw, regrow, retest
from qrl.trees.heap import CUT, LEAF, VARIABLE, Coding, hoisted, leaves_of, single_leaf

_LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128)  # leaves
_HEAT = 0.1  # the first temperature, as a share of the least loss so far
_CYCLES = 8
_AFRESH = (1, 2, 3, 5)  # the cycles that do not begin at the best tree
_FEW = 200  # evaluations of the smaller trees, up to which the budget is too small for several cycles
_OVERDRAFT = 1.25  # the share of the budget up to which pruning goes on


class Objective(ABC):
    """A task as the search sees it. A loss is what a tree falls short by."""

    coding: Coding
    actions: int
    rows: int  # that a refit can afford
    noise: float  # losses closer than this are equal
    budget: int  # of evaluations
    on_few_leaves = 0.25  # the share of the budget for trees that are smaller than their depth allows
    evaluations = 0

    @property
    def spent(self) -> float:
        """The share of the budget that is used."""
        return self.evaluations / self.budget

    @abstractmethod
    def loss(self, nodes: Ints, bar: float) -> float:
        """It need not be exact if it is above the bar."""

    @abstractmethod
    def accept(self, nodes: Ints) -> None:
        """Makes it the current tree."""

    @abstractmethod
    def estimate(self, nodes: Ints) -> float:
        """Guesses, at no cost to the budget, how much more it loses than the current tree."""

    @abstractmethod
    def pool(self) -> Pool:
        """Returns the states that a refit of the current tree draws from."""

    def guesses(self, depth: int) -> list[Ints]:
        return []


class Search:
    def __init__(self, objective: Objective, depth: int, seed: int) -> None:
        self.objective, self.depth, self.random = objective, depth, random.Random(seed)
        self.scratch = Scratch.of(objective.coding, objective.actions, new_rng_state(generator(seed, Stream.TREE)))
        self.best: dict[int, tuple[float, Ints]] = {}  # by the number of leaves
        self.nodes, self.loss = single_leaf(depth, objective.actions), math.inf

    def run(self, enough: float) -> list[Ints]:
        """Looks for the fewest leaves that lose no more than `enough`, and failing that for the least loss.

        Returns that tree, after each smaller one that loses less than all before it.
        """
        ladder, most = [leaves for leaves in _LADDER if leaves < 2**self.depth], 2**self.depth
        self._move_to(self.nodes)
        for leaves in ladder:
            self._anneal(leaves, self.objective.on_few_leaves / len(ladder), enough)
            if self._record()[0] <= enough:
                break
        else:
            for guess in self.objective.guesses(self.depth):
                self._try(guess, math.inf)
            cycles = _CYCLES if self.objective.evaluations > _FEW else 1
            for cycle in range(cycles):
                self._anneal(most, (0.9 - self.objective.spent) / (cycles - cycle), enough, afresh=cycle in _AFRESH)
        self._prune()
        goal = max(enough, self._record()[0] + self.objective.noise)
        while (fewest := self._fewest(goal)) > 2 and self.objective.spent < 1:
            self._anneal(fewest - 1, min(0.15, 1 - self.objective.spent), goal)
            if self._fewest(goal) == fewest:
                break
        if enough > self.objective.noise:
            self._anneal(self._fewest(goal), min(0.05, 1 - self.objective.spent), self.objective.noise)
        kept = [(leaves, nodes) for leaves, (_, nodes) in sorted(self.best.items()) if leaves <= self._fewest(goal)]
        return [nodes for leaves, nodes in kept if self._record(leaves)[1] is nodes]

    def _record(self, leaves: float = math.inf) -> tuple[float, Ints]:
        """Returns the least loss with at most so many leaves, and its tree."""
        return min((own for count, own in sorted(self.best.items()) if count <= leaves), key=lambda own: own[0])

    def _fewest(self, goal: float) -> int:
        return min(leaves for leaves, (loss, _) in self.best.items() if loss <= goal)

    def _anneal(self, leaves: int, share: float, enough: float, afresh: bool = False) -> None:
        objective, began = self.objective, self.objective.spent
        least, nodes = self._record(leaves)
        if least <= enough:
            return
        self._move_to(nodes)
        self._try(
            self._regrown(1, leaves, Mixture(1.0, 1.0, 0.0), 10 * objective.rows, 8, afresh),
            math.inf if afresh else least,
        )
        while (least := min(least, self.loss)) > enough and (left := began + share - objective.spent) > 0:
            temperature = _HEAT * max(least, 0) * left / share
            self._try(self._proposal(leaves), self.loss - temperature * math.log(1 - self.random.random()))

    def _prune(self) -> None:
        """Takes the best tree's tests out one by one, the least missed first."""
        self._move_to(self._record()[1])
        while len(leaves_of(self.nodes)) > 1 and self.objective.spent < _OVERDRAFT:
            smaller = (hoisted(self.nodes, leaf ^ 1) for leaf in leaves_of(self.nodes))
            self._try(min(smaller, key=self.objective.estimate), math.inf)

    def _move_to(self, nodes: Ints) -> None:
        if nodes is not self.nodes or not self.best:
            self._try(nodes, math.inf)

    def _try(self, nodes: Ints, bar: float) -> None:
        self.objective.evaluations += 1
        leaves = len(leaves_of(nodes))
        if (loss := self.objective.loss(nodes, bar)) <= bar + self.objective.noise / 100:
            self.objective.accept(nodes)
            self.nodes, self.loss = nodes, loss
            if leaves not in self.best or loss < self.best[leaves][0]:
                self.best[leaves] = loss, nodes

    def _proposal(self, leaves: int) -> Ints:
        nodes, choose, move = self.nodes, self.random.choice, self.random.random()
        used = np.flatnonzero(nodes[:, VARIABLE] >= LEAF).tolist()
        splits = [node for node in used if nodes[node, VARIABLE] >= 0]
        mixture = Mixture(choose([0.0, 0.01, 0.3, 1.0]), choose([0.0, 0.0, 0.1, 0.5, 1.0]), choose([0.0, 0.5, 1.5]))
        if move < 0.2 and splits:
            return self._nudged(choose(splits))
        if move < 0.28 and splits:
            return hoisted(nodes, choose(used[1:]))
        if move < 0.42 and splits:
            sample = draw(
                self.objective.pool(), node := choose(splits), mixture, self.objective.rows, self.scratch.rng_state
            )
            retest(nodes := nodes.copy(), node, sample, self.objective.coding, self.scratch)
            return nodes
        node = choose(used) >> choose([0, 0, 1, 1, 2]) or 1
        return self._regrown(node, leaves, mixture, self.objective.rows, choose([0, 2, 6]), move < 0.65)

    def _regrown(self, node: int, leaves: int, mixture: Mixture, rows: int, tries: int, forced: bool = False) -> Ints:
        nodes, sample = self.nodes.copy(), draw(self.objective.pool(), node, mixture, rows, self.scratch.rng_state)
        if len(sample.codes):
            level = node.bit_length()
            elsewhere = sum(leaf >> max(leaf.bit_length() - level, 0) != node for leaf in leaves_of(nodes))
            regrow(nodes, node, sample, self.objective.coding, self.scratch, leaves - elsewhere, tries, forced)
        return nodes

    def _nudged(self, node: int) -> Ints:
        nodes, coding = self.nodes.copy(), self.objective.coding
        variable, size = nodes[node, VARIABLE], coding.sizes[nodes[node, VARIABLE]]
        if coding.is_text[variable]:
            nodes[node, CUT] ^= 1 << self.random.randrange(size)
        else:
            shift = self.random.choice([-1, 1]) * int(max(size / 6, 1) ** self.random.random())
            nodes[node, CUT] = min(max(nodes[node, CUT] + shift, 0), max(size - 2, 0))
        return nodes
