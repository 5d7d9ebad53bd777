"""The average reward to an error of 1e-6 at 100,000 states, against MDPSolver and pymdptoolbox; and lost sales."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from unittest.mock import patch

import mdpsolver
import mdptoolbox.mdp
import numpy as np
from scipy import sparse

import qrl
from benchmarks.planning import TOLERANCE, random_model
from benchmarks.timing import compile_seconds, heading, row, timed
from qrl.core.mdp import MDP
from tests.inventories import lost_sales

PUBLISHED = {4: (4.04, 4.40, 4.60, 4.73), 19: (6.68, 7.66, 8.36, 8.89)}  # by penalty and lead time (Zipkin, 2008)


def moves_of(task: MDP) -> sparse.csr_matrix:
    graph = task.graph
    moves = sparse.csr_matrix(
        (task.probability, graph.successor, graph.first_outcome), (graph.pairs, task.states), copy=True
    )
    moves.sum_duplicates()
    return moves


def by_mdpsolver(task: MDP) -> tuple[float, np.ndarray]:
    """Its fewest seconds, without loading the model, and its policy."""
    rows, first = moves_of(task).tolil(), task.graph.first_pair.tolist()
    rewards, chances, successors = (
        [part[begin:end].tolist() for begin, end in pairwise(first)]
        for part in (task.expected(task.reward), rows.data, rows.rows)
    )
    found = []
    for sweeps in (10, 100):
        model = mdpsolver.model()
        model.mdp(rewards=rewards, tranMatProbs=chances, tranMatColumns=successors)
        options = {"criterion": "average", "parIterLim": sweeps, "parallel": False, "makeFinalCheck": False}
        found.append((timed(partial(model.solve, tolerance=2 * TOLERANCE, **options))[0], model.getPolicy()))
    seconds, places = min(found)
    return seconds, task.graph.action[task.graph.first_pair[:-1] + places]


def by_pymdptoolbox(task: MDP) -> tuple[float, float]:
    """Its seconds, without loading the model, and its gain. An illegal action acts as the state's last legal one."""
    graph, moves, reward = task.graph, moves_of(task), task.expected(task.reward)
    pairs = [
        np.minimum(graph.first_pair[:-1] + place, graph.first_pair[1:] - 1) for place in range(graph.action.max() + 1)
    ]
    with patch("mdptoolbox.util.check"):  # which would make each matrix dense
        peer = mdptoolbox.mdp.RelativeValueIteration(
            [moves[own] for own in pairs], reward[pairs].T, 2 * TOLERANCE, 10**6
        )
    return timed(peer.run)[0], peer.average_reward


def solve_afresh(task: MDP) -> float:
    return qrl.solve(replace(task, graph=replace(task.graph), criterion="average"), tolerance=TOLERANCE).start_value


def against_peers() -> None:
    tasks = {
        "Random sparse": random_model(100_000),
        "Random, 10 actions and 10 successors": random_model(100_000, 10, 10),
        "Lost sales, lead time 5": lost_sales(5, 4, 26, 10),
        "Two queues": qrl.environment(kind="classic", name="queues", size=316),
    }
    print(f"\nCompiling or loading: {compile_seconds(partial(solve_afresh, random_model(10))):.1f} s")
    heading("Average reward, seconds", "Task", "States", "qrl", "MDPSolver", "pymdptoolbox", "Ratio to the quicker")
    for name, task in tasks.items():
        seconds, gain = timed(partial(solve_afresh, task), repeats=3)
        (first, policy), (second, theirs) = by_mdpsolver(task), by_pymdptoolbox(task)
        found = qrl.assess(replace(task, criterion="average"), policy).value
        np.testing.assert_allclose([found, theirs], gain, atol=4 * TOLERANCE, rtol=0)
        times = (f"{each:.3f}" for each in (seconds, first, second))
        row(name, f"{task.states:,}", *times, f"{min(first, second) / seconds:.1f}×")


def inventories() -> None:
    heading("Lost sales", "Penalty", "Lead time", "States", "Cost", "Published", "Seconds to list", "To solve")
    for penalty, costs in PUBLISHED.items():
        for lead_time, published in enumerate(costs, 1):
            listing, task = timed(
                partial(lost_sales, lead_time, penalty, 6 * lead_time + (8 if penalty == 4 else 12), 15)
            )
            solving, optimum = timed(partial(qrl.solve, task))
            found = f"{-optimum.start_value:.4f}", f"{published:.2f}", f"{listing:.1f}", f"{solving:.2f}"
            row(penalty, lead_time, f"{task.states:,}", *found)


def main() -> None:
    against_peers()
    inventories()


if __name__ == "__main__":
    main()
