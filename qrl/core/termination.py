"""What ends an episode, and which terminations are goals. Every reader of a task is held to these rules."""

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints, mask, run_starts, totals
from qrl.core.graph import UNREACHABLE, Graph


def absorbing(states: int, state: Ints, successor: Ints, reward: Floats) -> Bools:
    """Returns the states that lead only to themselves, for nothing: how many formats write a terminal state."""
    return mask(state, states) & ~mask(state[(successor != state) | (reward != 0)], states)


def default_wins(graph: Graph, probability: Floats, reward: Floats) -> Bools:
    """Returns the outcomes that reach a goal, where the task names none: those into the best-paying terminal states."""
    ends, none = graph.ends, np.zeros_like(graph.ends)
    possible = ends & (graph.start_distance != UNREACHABLE)[graph.origin]
    if not possible.any():
        return none
    # Noise in a reward should not choose the goal, so each pair's rewards for one successor are averaged.
    move = np.cumsum(run_starts(graph.pair_of_outcome, graph.successor, ends)) - 1
    noisy = np.bincount(move)[move] > 1
    pay = np.where(noisy, (totals(move, probability * reward) / totals(move, probability))[move], reward)
    best, going_on = pay[possible].max(), pay[~ends]

    if len(going_on):
        living_pays = going_on.min() >= 0 and (best < 0 or best <= np.median(going_on) > 0)
        one_prize = best > going_on.max() and np.ptp(graph.successor[ends]) == 0
        chance_of_terminating = totals(graph.pair_of_outcome, probability * ends)
        if living_pays or ((graph.runs_out or np.ptp(chance_of_terminating) < 1e-12) and not one_prize):
            return none
    goal = mask(graph.successor[ends & (pay == best)], graph.states)
    # One sink may stand for success and failure alike; then a way in that costs is no success.
    return ends & goal[graph.successor] & ((pay >= 0) | (best <= 0))
