"""The coarsest MDP homomorphism (Ravindran and Barto, 2002; Givan, Dean and Greig, 2003), by partition refinement.

Two pairs are alike if they have the same expected reward, and the same chance of entering each cluster, of terminating
and of a redraw. Two states are alike if each pair of one is like some pair of the other, whatever its action is called.
Merging such states changes no value, under any criterion.

All states begin in one cluster, which is split until its members are alike. The largest part of a split keeps the
cluster's number, and only the states that lead into another part are looked at again (Hopcroft, 1971). A random
projection sorts out those that may be alike, and these are then compared outcome by outcome.
"""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints, renumber
from qrl.core.compiled import hot_loop, inline, kernel, unsigned
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.simulation.rng import scramble

ROUNDING = 1e-10  # numbers that differ by less than this share of their size are equal
_NEAR = 2 * ROUNDING  # projections of pairs that are alike


class Homomorphism(NamedTuple):
    cluster: Ints  # of each state, numbered in the order of their first members
    like: Ints  # for each pair, the first one like it in its cluster's first member


class _Model(NamedTuple):
    first_pair: Ints
    first_outcome: Ints
    target: Ints  # of each outcome: a state, or one of two more that stand for a termination and a redraw
    probability: Floats
    reward: Ints  # of each pair: a number for its expected reward


class _Work(NamedTuple):
    cluster: Ints  # of each target
    projection: Floats  # of each pair
    balance: Floats  # of each cluster, and 0 between comparisons
    mass: Floats  # likewise


def homomorphism(mdp: MDP) -> Homomorphism:
    graph, states = mdp.graph, mdp.states
    target = np.where(graph.ends, states, np.where(graph.successor == REDRAW, states + 1, graph.successor))
    model = _Model(
        graph.first_pair, graph.first_outcome, target.astype(np.uint32), mdp.probability, _reward_numbers(mdp)
    )
    cluster = np.append(np.zeros(states), [states, states + 1]).astype(np.int32)
    work = _Work(cluster, np.zeros(graph.pairs), np.zeros(states + 2), np.zeros(states + 2))
    _refine(model, work, *graph.arrivals, graph.unrolled.state_of_pair)

    first = np.full(states, states)
    np.minimum.at(first, cluster[:states], np.arange(states))
    leader, like = first[cluster[:states]], np.empty(graph.pairs, np.int32)
    _match(model, work, leader, like)
    return Homomorphism(renumber(leader), like)


def _reward_numbers(mdp: MDP) -> Ints:
    reward, size = mdp.expected(mdp.reward), mdp.expected(np.abs(mdp.reward))
    order, numbers = np.argsort(reward), np.zeros(len(reward), np.int32)
    numbers[order[1:]] = np.cumsum(np.diff(reward[order]) > ROUNDING * np.minimum(size[order][1:], size[order][:-1]))
    return numbers


@kernel
def _refine(model: _Model, work: _Work, first_arrival: Ints, arriving: Ints, state_of_pair: Ints) -> None:
    """A cluster's members lie side by side in `members`, from its `begin` up to its `end`, with the `due` ones last."""
    states, cluster = len(model.first_pair) - 1, work.cluster
    members, place = np.arange(states), np.arange(states)
    begin, end, due = np.zeros(states, np.int64), np.full(states, states), np.zeros(states, np.int64)
    pending, keys, cuts = np.zeros(states, np.int64), np.empty(states), np.empty(states + 2, np.int64)
    moved, due[0], waiting, clusters = np.empty(states, np.int64), states, 1, 1
    turn = 0
    while waiting:
        own, turn, waiting = pending[turn], (turn + 1) % states, waiting - 1
        first, due[own] = end[own] - due[own], 0
        looked_at = members[first : end[own]]
        for index in range(len(looked_at)):
            keys[index] = _project(model, work, looked_at[index])
        order = np.argsort(keys[: len(looked_at)])
        for index in range(len(order)):
            moved[index] = looked_at[order[index]]

        # The members that were not due are alike, and unlike any that was.
        cuts[0], parts = begin[own], int(first > begin[own])
        cuts[parts], index = first, 0
        while index < len(order):
            leader, last = moved[index], index + 1
            other, reach = last, 3 * _NEAR * (model.first_pair[leader + 1] - model.first_pair[leader])
            while other < len(order) and keys[order[other]] - keys[order[index]] <= reach:
                if _covers(model, work, leader, moved[other]) and _covers(model, work, moved[other], leader):
                    for shifted in range(other, last, -1):  # which keeps the others in order
                        moved[shifted], moved[shifted - 1] = moved[shifted - 1], moved[shifted]
                        order[shifted], order[shifted - 1] = order[shifted - 1], order[shifted]
                    last += 1
                other += 1
            index, parts = last, parts + 1
            cuts[parts] = first + last
        for index in range(len(order)):
            members[first + index], place[moved[index]] = moved[index], first + index

        largest, count = 0, 0
        for part in range(parts):
            largest = part if cuts[part + 1] - cuts[part] > cuts[largest + 1] - cuts[largest] else largest
        for part in range(parts):
            number = own if part == largest else clusters
            begin[number], end[number], clusters = cuts[part], cuts[part + 1], clusters + (part != largest)
            for index in range(begin[number], begin[number] if part == largest else end[number]):
                cluster[members[index]], moved[count], count = number, members[index], count + 1

        for state in moved[:count]:
            for arrival in range(first_arrival[state], first_arrival[state + 1]):
                before = state_of_pair[arriving[arrival]]
                if before == states:  # the redraw
                    continue
                number = cluster[before]
                slot = end[number] - due[number] - 1
                if place[before] <= slot and end[number] - begin[number] > 1:
                    swapped = members[place[before]] = members[slot]
                    place[swapped], members[slot], place[before] = place[before], before, slot
                    if due[number] == 0:
                        pending[(turn + waiting) % states], waiting = number, waiting + 1
                    due[number] += 1


@hot_loop
def _match(model: _Model, work: _Work, leader: Ints, like: Ints) -> None:
    for state in range(len(leader)):
        _project(model, work, state)
        for pair in range(model.first_pair[state], model.first_pair[state + 1]):
            found = _first_like(model, work, pair, leader[state])
            # Where roundings add up, the nearest will do.
            like[pair] = found if found >= 0 else _nearest(model, work, pair, leader[state])
            like[pair] = like[like[pair]]


@inline
def _project(model: _Model, work: _Work, state: int) -> float:
    """Fills in its pairs' projections. Returns a number that is nearly equal for states that are alike."""
    total = 0.0
    for pair in range(model.first_pair[state], model.first_pair[state + 1]):
        projection = _random(-1 - model.reward[pair])
        for outcome in range(unsigned(model.first_outcome[pair]), unsigned(model.first_outcome[pair + 1])):
            projection += model.probability[outcome] * _random(work.cluster[model.target[outcome]])
        work.projection[pair] = projection
        if _first_like(model, work, pair, state) == pair:
            total += projection * (1 + projection / 2)
    return total


@inline
def _random(number: int) -> float:
    return float(scramble(np.uint64(np.int64(number) + 2**40)) >> np.uint64(11)) * 2.0**-53


@hot_loop
def _covers(model: _Model, work: _Work, state: int, other: int) -> bool:
    """Returns whether each of the state's pairs is like one of the other's."""
    for pair in range(model.first_pair[state], model.first_pair[state + 1]):
        if _first_like(model, work, pair, other) < 0:
            return False
    return True


@hot_loop
def _first_like(model: _Model, work: _Work, pair: int, state: int) -> int:
    """Returns the first of the state's pairs that is like this one, or -1."""
    for other in range(model.first_pair[state], model.first_pair[state + 1]):
        if other == pair:
            return other
        if abs(work.projection[other] - work.projection[pair]) > _NEAR or model.reward[other] != model.reward[pair]:
            continue
        for each, sign in ((np.int64(pair), 1.0), (np.int64(other), -1.0)):
            for outcome in range(model.first_outcome[each], model.first_outcome[each + 1]):
                entered = work.cluster[model.target[outcome]]
                work.balance[entered] += sign * model.probability[outcome]
                work.mass[entered] += model.probability[outcome]
        is_like = True
        for each in (np.int64(pair), np.int64(other)):
            for outcome in range(model.first_outcome[each], model.first_outcome[each + 1]):
                entered = work.cluster[model.target[outcome]]
                is_like &= abs(work.balance[entered]) <= ROUNDING * work.mass[entered]
                work.balance[entered] = work.mass[entered] = 0.0
        if is_like:
            return other
    return -1


@inline
def _nearest(model: _Model, work: _Work, pair: int, state: int) -> int:
    nearest, own = model.first_pair[state], work.projection[pair]
    for other in range(nearest, model.first_pair[state + 1]):
        nearest = other if abs(work.projection[other] - own) < abs(work.projection[nearest] - own) else nearest
    return nearest
