"""The Bellman equations of a model, laid out for speed.

The value of pair p is `reward[p] + sum(weight[e] * values[target[e]])` over its entries. The
discount is folded into the weights, and endings have no entry. States are renumbered in the order
of the sweep, so that a sweep reads memory from front to back.
"""

from typing import NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.compiled import inline, kernel, unsigned
from qrl.graph import Graph
from qrl.mdp import MDP


class Backups(NamedTuple):
    first_pair: Ints
    first_entry: Ints
    target: Ints
    weight: Floats
    reward: Floats


def outward_order(graph: Graph) -> Ints:
    """States by their distance from a goal, or else from any ending: the way that value spreads."""
    finishing = graph.wins if graph.goal.any() else graph.ends
    return np.argsort(graph.steps_to(graph.any_outcome(finishing)), kind="stable")


def arrange(mdp: MDP, order: Ints, solve_loops: bool) -> Backups:
    """The equations of the states in `order`, followed by that of the redraw state, if any.

    `solve_loops` solves each pair for its chance of staying put, which keeps the optimal values and
    saves the sweeps that would creep up on them.
    """
    graph = mdp.graph.unrolled
    probability, reward = mdp.probability, mdp.reward
    if graph is not mdp.graph:
        order = np.append(order, mdp.states)
        probability = np.append(probability, mdp.start[mdp.graph.starts])
        reward = np.append(reward, np.zeros(len(probability) - len(reward)))
    rank = np.empty(graph.states, np.uint32)
    rank[order] = np.arange(graph.states)
    shape = graph.first_pair, graph.first_outcome, graph.successor, graph.ends
    return _arrange(*shape, probability, reward, mdp.discount, mdp.states, order, rank, solve_loops)


def action_values(mdp: MDP, values: Floats) -> Floats:
    graph = mdp.graph
    onward = mdp.with_redraw(values)
    shape = graph.first_outcome, graph.successor, graph.ends
    return _action_values(*shape, mdp.probability, mdp.reward, mdp.discount, onward)


@inline
def pair_value(backups: Backups, pair: int, values: Floats) -> float:
    # Not `for`, which LLVM would prepare for long loops: most pairs have three entries.
    total, entry, end = (
        backups.reward[pair],
        backups.first_entry[pair],
        backups.first_entry[unsigned(pair + 1)],
    )
    while entry != end:
        total += backups.weight[entry] * values[backups.target[entry]]
        entry = unsigned(entry + 1)
    return total


@kernel
def _action_values(
    first: Ints,
    successor: Ints,
    ends: Bools,
    probability: Floats,
    reward: Floats,
    discount: float,
    onward: Floats,
) -> Floats:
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
    first_pair: Ints,
    first_outcome: Ints,
    successor: Ints,
    ends: Bools,
    probability: Floats,
    reward: Floats,
    discount: float,
    redraw_state: int,
    order: Ints,
    rank: Ints,
    solve_loops: bool,
) -> Backups:
    pair_offsets, entry_offsets = np.zeros(len(first_pair), np.uint32), np.zeros(len(first_outcome), np.uint32)
    target, weight = np.empty(len(successor), np.uint32), np.empty(len(successor))
    expected = np.empty(len(first_outcome) - 1)
    pairs = entries = unsigned(0)
    for place, state in enumerate(order):
        factor = 1.0 if state == redraw_state else discount  # a redraw takes no time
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
