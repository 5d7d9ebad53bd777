"""Small tasks built by hand, for the tests."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import qrl
from qrl.core.mdp import MDP, Outcomes
from qrl.runs.run import Limits
from qrl.runs.table import TableRunner


def table(rows, start=(0,), discount=0.9):
    """Rows of state, action, next state, probability and reward."""
    columns = np.array(rows, float).T
    state, action, successor = columns[:3].astype(int)
    weights = np.bincount(start, minlength=max(state.max(), successor.max()) + 1).astype(float)
    actions = [str(a) for a in range(action.max() + 1)]
    outcomes = Outcomes(state, action, successor, columns[3], columns[4])
    return MDP.from_outcomes(outcomes, weights, action_names=actions, discount=discount)


def random_model(seed, states=25, actions=3, successors=3, discount=0.9, endings=0):
    rng = np.random.default_rng(seed)
    rows = [
        (state, action, after, probability, rng.normal())
        for state in range(states)
        for action in range(actions)
        for after, probability in zip(
            rng.choice(states + endings, successors, replace=False),
            rng.dirichlet(np.ones(successors)),
            strict=True,
        )
    ]
    return table(rows, start=range(states), discount=discount)


def river_swim():
    rows = [(s, 0, max(s - 1, 0), 1, 5 * (s == 0)) for s in range(6)]
    rows += [(0, 1, 0, 0.7, 0), (0, 1, 1, 0.3, 0), (5, 1, 5, 0.3, 10_000), (5, 1, 4, 0.7, 0)]
    rows += [(s, 1, s + move, p, 0) for s in range(1, 5) for move, p in ((-1, 0.1), (0, 0.6), (1, 0.3))]
    return table(rows, start=range(6))


def starting_at(mdp, state):
    starts = np.arange(mdp.states) == state
    return replace(mdp, graph=replace(mdp.graph, starts=starts), start=starts.astype(float))


def _field(size=11):
    """An open, slippery field with its goal in the middle of the right side, and where each outcome lands."""
    mdp = qrl.environment(kind="rooms", rows=1, columns=1, room_size=size, slip=0.2, goal=[size - 1, size // 2])
    return mdp, *mdp.layout.cells[mdp.graph.successor].T


def cheap_lane():
    mdp, _, y = _field()
    return replace(mdp, reward=np.where(y == 1, -0.1, -5.0)), (0, 5)


def one_way_lane():
    """Cheap only when walked to the right, so the state entered does not tell the reward."""
    mdp, _, y = _field()
    right = mdp.graph.action[mdp.graph.pair_of_outcome] == 1
    return replace(mdp, reward=np.where((y == 2) & right, -0.1, -5.0)), (0, 5)


def trap():
    mdp, x, y = _field()
    return replace(mdp, reward=np.where((x == 7) & (y == 5), -60.0, -1.0)), (0, 5)


def slippery_door():
    """The door on the shortest way lets a step through only once in 50."""
    mdp = qrl.environment(kind="rooms", rows=2, columns=2, room_size=5, slip=0.2, goal=[10, 0])
    graph, (x, y) = mdp.graph, mdp.layout.cells.T
    leaving = ((x == 5) & (y < 5))[graph.origin]
    probability = np.where(leaving, np.where(graph.intended, 0.02, 0.98), mdp.probability)
    return replace(mdp, probability=probability), (0, 0)


def costly_shortcut():
    mdp, x, y = _field()
    return replace(mdp, reward=np.where((abs(x - 5) <= 2) & (y > 0), -8.0, -1.0)), (0, 5)


def runner_for(task, steps, episode_limit=None):
    return TableRunner(qrl.solve(task), qrl.modify(task), Limits(steps, episode_limit))


def blackjack():
    return qrl.environment(kind="python", path=Path(__file__).with_name("blackjack.py"), discount=1)


def blackjack_value(task, agent):
    """The exact mean return of an agent that has played Blackjack-v1."""
    hands = np.column_stack([*task.variables.values()])[:, :3].astype(int).tolist()
    return task.start_value(qrl.evaluate(task, [agent.act(hand, explore=False) for hand in hands]))
