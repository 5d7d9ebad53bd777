"""The Bellman equations of a model, laid out for speed.

The value of pair p is `reward[p] + sum(weight[e] * values[target[e]])` over its entries. The
discount is folded into the weights, and terminations have no entry. States are renumbered in the order
of the sweep, so that a sweep reads memory from front to back.
"""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import inline, kernel, unsigned
from qrl.core.graph import Graph, GraphArrays
from qrl.core.mdp import MDP


class Backups(NamedTuple):
    first_pair: Ints
    first_entry: Ints
    target: Ints
    weight: Floats
    reward: Floats


def outward_order(graph: Graph) -> Ints:
    """Orders the states by their distance from a goal, or else from any termination, as value spreads."""
    finishing = graph.wins if graph.goal.any() else graph.ends
    return np.argsort(graph.steps_to(graph.any_outcome(finishing)), kind="stable")


def arrange(mdp: MDP, order: Ints, solve_loops: bool) -> Backups:
    """Returns the equations of the states in `order`, followed by that of the redraw state, if any.

    `solve_loops` solves each pair for its chance of staying put, which keeps the optimal values and
    saves the sweeps that would creep up on them.
    """
    graph = mdp.graph.unrolled
    probability, reward = mdp.probability, mdp.reward
    if graph is not mdp.graph:
        order = np.append(order, mdp.states)
        probability = np.append(probability, mdp.start[mdp.graph.starts])
        reward = np.append(reward, np.zeros(len(probability) - len(reward)))
    return _arrange(graph.arrays, probability, reward, mdp.discount, mdp.states, order, solve_loops)


def action_values(mdp: MDP, values: Floats) -> Floats:
    return _action_values(mdp.graph.arrays, mdp.probability, mdp.reward, mdp.discount, mdp.with_redraw(values))


@inline
def pair_value(backups: Backups, pair: int, values: Floats) -> float:
    # Not `for`, which LLVM would prepare for long loops: most pairs have three entries.
    total = backups.reward[pair]
    entry, end = backups.first_entry[pair], backups.first_entry[unsigned(pair + 1)]
    while entry != end:
        total += backups.weight[entry] * values[backups.target[entry]]
        entry = unsigned(entry + 1)
    return total


@kernel
def _action_values(graph: GraphArrays, probability: Floats, reward: Floats, discount: float, onward: Floats) -> Floats:
    first, successor, ends = graph.first_outcome, graph.successor, graph.ends
    q = np.empty(len(first) - 1)
    for pair in range(len(q)):
        total, outcome, last = 0.0, unsigned(first[pair]), unsigned(first[pair + 1])
        while outcome != last:
            later = 0.0 if ends[outcome] else onward[successor[outcome]]
            total += probability[outcome] * (reward[outcome] + discount * later)
            outcome = unsigned(outcome + 1)
        q[pair] = total
    return q


@kernel
def _arrange(
    graph: GraphArrays,
    probability: Floats,
    reward: Floats,
    discount: float,
    states: int,
    order: Ints,
    solve_loops: bool,
) -> Backups:
    first_pair, first_outcome, successor, ends = graph.first_pair, graph.first_outcome, graph.successor, graph.ends
    rank = np.empty(len(order), np.uint32)
    for place, state in enumerate(order):
        rank[state] = place
    pair_offsets, entry_offsets = np.zeros(len(first_pair), np.uint32), np.zeros(len(first_outcome), np.uint32)
    target, weight = np.empty(len(successor), np.uint32), np.empty(len(successor))
    expected = np.empty(len(first_outcome) - 1)
    pairs = entries = unsigned(0)
    for place, state in enumerate(order):
        factor = 1.0 if state == states else discount  # a redraw takes no time
        for pair in range(unsigned(first_pair[state]), unsigned(first_pair[state + 1])):
            paid, leaves, first, looped = 0.0, 1.0 - factor, entries, False
            outcome, last = unsigned(first_outcome[pair]), unsigned(first_outcome[unsigned(pair + 1)])
            while outcome != last:
                chance, after = probability[outcome], unsigned(successor[outcome])
                loops = solve_loops & (after == state) & ~ends[outcome]
                paid, looped = paid + chance * reward[outcome], looped | loops
                leaves += 0.0 if loops else factor * chance
                # A solved loop stays, with no weight, as equal rows sweep faster. But at discount 1 it may meet -inf.
                target[entries], weight[entries] = rank[after], 0.0 if loops else factor * chance
                dropped = ends[outcome] | (loops & (discount == 1))
                entries, outcome = unsigned(entries + (not dropped)), unsigned(outcome + 1)
            if looped:
                paid /= leaves
                for entry in range(first, entries):
                    weight[entry] /= leaves
            expected[pairs], pairs = paid, unsigned(pairs + 1)
            entry_offsets[pairs] = entries
        pair_offsets[place + 1] = pairs
    return Backups(pair_offsets, entry_offsets, target[:entries], weight[:entries], expected)
