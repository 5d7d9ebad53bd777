"""The options' own action values, and how they begin.

An option o that takes action a in state s, and then follows its own policy, is worth

    Q_o(s, a) = R_o(s, a) + P_o(s, a) × V(its target)

R is the discounted reward on the way, and P the discount on arriving (the option model of Sutton, Precup and Singh,
1999; as in MAXQ, Dietterich, 2000). So news about a target reaches all states that offer the option at once.
R and P begin as those of the graph's shortest path, at the worst reward on every step.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from qrl.agents.common.counts import NONE
from qrl.agents.options.skills import Skills
from qrl.agents.prior import GraphKnowledge
from qrl.core.arrays import Floats, Ints, offsets, owners
from qrl.core.compiled import inline, kernel
from qrl.core.errors import InputError
from qrl.core.graph import REDRAW, UNREACHABLE, Graph, GraphArrays

MAX_ENTRIES = 50_000_000


class OptionTable(NamedTuple):
    """A state has a *slot* for each option that it offers, and a slot has an *entry* for each of the state's pairs."""

    first_slot: Ints  # of each state
    option: Ints  # of each slot, ascending within a state
    first_entry: Ints  # of each slot
    on_the_way: Floats  # R of each entry, and -inf for an action that would only lead out of the option's states
    arriving: Floats  # P
    target: Ints  # of each option: the state whose value stands for that of its end

    @classmethod
    def of(cls, skills: Skills, prior: GraphKnowledge) -> "OptionTable":
        graph, offered = prior.graph, sparse.csr_array(skills.offered > skills.targets)
        if (size := int((offered @ np.diff(graph.first_pair).astype(np.int64)).sum())) > MAX_ENTRIES:
            raise InputError(f"skills: the options would have {size:,} action values; the limit is {MAX_ENTRIES:,}")
        steps = _steps_to_targets(*_rows(offered), *_rows(skills.targets), *_arrivals(graph))
        option, state, reached = owners(offered.indptr), offered.indices, steps != UNREACHABLE
        order = np.flatnonzero(reached)[np.lexsort((option[reached], state[reached]))]
        option, state, steps = option[order], state[order], steps[order]

        first_entry = offsets(np.diff(graph.first_pair)[state])
        target = np.append(skills.targets.indices, 0)[skills.targets.indptr[:-1]]
        first_slot = offsets(np.bincount(state, minlength=graph.states))
        table = cls(first_slot, option, first_entry, np.zeros(first_entry[-1]), np.zeros(first_entry[-1]), target)

        _begin(table, graph.arrays, steps, min(prior.reward_bounds[0], 0.0), prior.discount)
        return table

    def entries(self, first_pair: Ints) -> tuple[Ints, Ints]:
        """Returns each entry's pair, and its option's target."""
        slot = owners(self.first_entry)
        pair = first_pair[owners(self.first_slot)[slot]] + np.arange(len(slot)) - self.first_entry[slot]
        return pair, self.target[self.option[slot]]


@inline
def slot_of(table: OptionTable, state: int, option: int) -> int:
    for slot in range(table.first_slot[state], table.first_slot[state + 1]):
        if table.option[slot] == option:
            return slot
    return NONE


@inline
def best_entry(table: OptionTable, slot: int, at_target: float) -> tuple[int, float]:
    """Returns the option's own choice there, and Q(s, o)."""
    best, top = table.first_entry[slot], -np.inf
    for entry in range(table.first_entry[slot], table.first_entry[slot + 1]):
        q = table.on_the_way[entry] + table.arriving[entry] * at_target
        if q > top:
            best, top = entry, q
    return best, top


@kernel
def _begin(table: OptionTable, graph: GraphArrays, steps: Ints, step_reward: float, discount: float) -> None:
    """An action's outcomes are taken as equally likely, with as much weight again on its intended one."""
    for state in range(len(graph.first_pair) - 1):
        for slot in range(table.first_slot[state], table.first_slot[state + 1]):
            option, shift = table.option[slot], table.first_entry[slot] - graph.first_pair[state]
            for pair in range(graph.first_pair[state], graph.first_pair[state + 1]):
                outcomes = range(graph.first_outcome[pair], graph.first_outcome[pair + 1])
                whole, paid, arriving, nearer, strays = 0.0, 0.0, 0.0, False, False
                for outcome in outcomes:
                    after, ends = graph.successor[outcome], graph.ends[outcome]
                    onward = NONE if ends or after == REDRAW else slot_of(table, after, option)
                    arrives = after == table.target[option] or graph.wins[outcome]
                    left = 0 if arrives else steps[slot] + 1 if onward == NONE else steps[onward]
                    nearer, strays = nearer or left < steps[slot], strays or (onward == NONE and not arrives)
                    weight, fade = 1 / len(outcomes) + graph.intended[outcome], discount ** (left + 1.0)
                    paid += weight * step_reward * (left + 1 if discount == 1 else (1 - fade) / (1 - discount))
                    whole, arriving = whole + weight, arriving + weight * fade
                table.on_the_way[pair + shift] = -np.inf if strays and not nearer else paid / whole
                table.arriving[pair + shift] = arriving / whole


def _rows(matrix: sparse.csr_array) -> tuple[Ints, Ints]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)


def _arrivals(graph: Graph) -> tuple[Ints, Ints]:
    """Lists for each state those that can lead to it, also by a termination."""
    moves = graph.successor != REDRAW
    edges = graph.successor[moves], graph.origin[moves]
    return _rows(sparse.csr_array((np.ones(moves.sum(), bool), edges), (graph.states, graph.states)))


@kernel
def _steps_to_targets(
    first_offered: Ints, offered: Ints, first_target: Ints, targets: Ints, first_before: Ints, before: Ints
) -> Ints:
    """Returns, for each state that offers an option, the fewest steps to its targets through such states."""
    steps, place = np.full(len(offered), UNREACHABLE), np.full(len(first_before), NONE)
    for option in range(len(first_offered) - 1):
        for index in range(first_offered[option], first_offered[option + 1]):
            place[offered[index]] = index
        queue = [(state, 0) for state in targets[first_target[option] : first_target[option + 1]]]
        for state, distance in queue:  # which grows
            for other in before[first_before[state] : first_before[state + 1]]:
                if place[other] != NONE and steps[place[other]] == UNREACHABLE:
                    steps[place[other]] = distance + 1
                    queue.append((other, distance + 1))
        for index in range(first_offered[option], first_offered[option + 1]):
            place[offered[index]] = NONE
    return steps
