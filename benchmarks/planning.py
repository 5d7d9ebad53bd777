"""Planning to an error of 1e-6 at 100,000 states, against the fastest methods of QuantEcon and MDPSolver."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import mdpsolver
import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse

import qrl
from benchmarks.timing import compile_seconds, heading, row, timed
from qrl.core.mdp import MDP, Outcomes

TOLERANCE = 1e-6
# Its policy iteration is left out: it factorises each policy's matrix, which on the random model fills in.
METHODS = {
    "value iteration": {"method": "vi"},
    **{f"modified, k = {k}": {"method": "mpi", "k": k} for k in (5, 20, 80)},
}
MDPSOLVER_METHODS = (
    ("standard", 10),
    ("gs", 3),
    ("gs", 10),
)  # modified policy iteration; its other methods were slower


def random_model(states: int, actions: int = 4, successors: int = 3) -> MDP:
    rng = np.random.default_rng(0)
    state, action, _ = np.indices((states, actions, successors)).reshape(3, -1)
    rows = Outcomes(state, action, rng.integers(states, size=len(state)), *rng.random((2, len(state))))
    return MDP.from_outcomes(rows, np.ones(states), action_names=[str(name) for name in range(actions)])


def as_quantecon(task: MDP) -> DiscreteDP:
    """With a free self-loop in each terminal state."""
    graph, ends = task.graph, np.flatnonzero(task.graph.terminal)
    moves = sparse.csr_matrix((task.probability, graph.successor, graph.first_outcome), (graph.pairs, task.states))
    transitions = sparse.vstack([moves, sparse.eye(task.states, format="csr")[ends]], format="csr")
    reward, action = np.append(task.expected(task.reward), 0 * ends), np.append(graph.action, 0 * ends)
    return DiscreteDP(reward, transitions, task.discount, np.append(graph.state_of_pair, ends), action)


def by_mdpsolver(peer: DiscreteDP) -> tuple[float, list[float]]:
    """Its fewest seconds on QuantEcon's model, without loading that, and its values."""
    rows, first = peer.Q.tolil(), np.flatnonzero(np.diff(peer.s_indices, prepend=-1, append=-1)).tolist()
    rewards, chances, successors = (
        [part[begin:end].tolist() for begin, end in pairwise(first)] for part in (peer.R, rows.data, rows.rows)
    )
    found = []
    for update, sweeps in MDPSOLVER_METHODS:
        model = mdpsolver.model()
        model.mdp(discount=peer.beta, rewards=rewards, tranMatProbs=chances, tranMatColumns=successors)
        # Its final check rejects a value of exactly reward / (1 - discount), which far states have.
        options = {"update": update, "parIterLim": sweeps, "parallel": False, "makeFinalCheck": False}
        found.append((timed(partial(model.solve, tolerance=2 * TOLERANCE, **options))[0], model.getValueVector()))
    return min(found)


def solve_afresh(task: MDP) -> np.ndarray:
    """On a copy that has cached nothing about its graph."""
    return qrl.solve(replace(task, graph=replace(task.graph)), tolerance=TOLERANCE).values


def main() -> None:
    tasks = {
        "Open grid": qrl.environment(kind="rooms", rows=1, columns=1, room_size=316, slip=0.2),
        "Rooms": qrl.environment(kind="rooms", rows=31, columns=32, slip=0.2),
        "Maze": qrl.environment(kind="maze", width=447, height=447, slip=0.2),
        "Random sparse": random_model(100_000),
    }
    print(f"\nCompiling or loading the planner: {compile_seconds(partial(solve_afresh, random_model(10))):.1f} s")
    heading("Planning, seconds", "Task", "qrl", "QuantEcon", "Its fastest method", "Ratio", "MDPSolver", "Ratio")
    for name, task in tasks.items():
        seconds, values = timed(partial(solve_afresh, task), repeats=5)
        peer, times = as_quantecon(task), {}
        for method, options in METHODS.items():
            # Its epsilon bounds the policy's loss, and the values' error by half of that.
            solve = partial(peer.solve, epsilon=2 * TOLERANCE, max_iter=10**6, **options)
            times[method], result = timed(solve, repeats=2)
            np.testing.assert_allclose(values, result.v, atol=2 * TOLERANCE, rtol=0)
        fastest = min(times, key=times.__getitem__)
        other, theirs = by_mdpsolver(peer)
        np.testing.assert_allclose(values, theirs, atol=1e-3, rtol=0)  # its tolerance bounds the policy's loss only
        quantecon = f"{times[fastest]:.3f}", fastest, f"{times[fastest] / seconds:.1f}×"
        row(name, f"{seconds:.3f}", *quantecon, f"{other:.3f}", f"{other / seconds:.1f}×")
