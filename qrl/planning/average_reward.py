"""The greatest long-run reward a step (Puterman, Markov Decision Processes, 1994, chapters 8 and 9).

    g(s) = max_a Σ p(s' | s, a) g(s')
    h(s) = max_a Σ p(s', r | s, a) [r - g(s) + h(s')]     among the actions that attain the first maximum

Relative sweeps come first. For any h, every state's optimal gain lies between the least and the greatest entry of
T h - h (Odoni, 1969), so they stop when those meet. Each round ends in the mean of its last two sweeps, which damps a
periodic chain. Where the gain differs between states, or the chain mixes slowly, the bounds stay apart, and multichain
policy iteration takes over (Howard, 1960).
"""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import hot_loop, unsigned
from qrl.core.graph import REDRAW, Graph
from qrl.core.mdp import MDP
from qrl.core.settings import Solver
from qrl.planning.backups import Backups, action_values
from qrl.planning.end_components import first_best
from qrl.planning.long_run import AverageEvaluation
from qrl.planning.optimum import ROUNDING, AverageOptimum
from qrl.planning.sweeps import POLICY_SWEEPS, PRECISION, Sweeper

_PATIENCE = 400  # sweeps, within which the bounds must halve their distance


class _Swept(NamedTuple):
    values: Floats
    gain: float
    bound: float  # on its error; inf if the sweeps stalled
    rounds: int


def average_reward(mdp: MDP, solver: Solver | None = None, tolerance: float = 0.0) -> AverageOptimum:
    """Finds the gain within `tolerance`, or as near as rounding allows."""
    solver = solver or "modified_policy_iteration"
    if solver == "policy_iteration" or not can_be_swept(mdp.graph):
        return _policy_iteration(mdp, np.zeros(mdp.states))
    sweeper = Sweeper(_as_they_lie(mdp))
    tolerance = max(tolerance, PRECISION * np.abs(sweeper.backups.reward).max())
    found = _relative_sweeps(sweeper, mdp.states, tolerance, follows=solver != "value_iteration")
    if np.isinf(found.bound) or (level := _stationary_mean(sweeper, found.values, tolerance)) is None:
        return _policy_iteration(mdp, found.values)
    gain = np.full(mdp.states, found.gain)
    return AverageOptimum(mdp, found.values - level, found.bound, 1.0, solver, found.rounds, gain=gain)


def can_be_swept(graph: Graph) -> bool:
    return not (graph.ends.any() or graph.terminal.any() or graph.successor.min() == REDRAW)


def _as_they_lie(mdp: MDP) -> Backups:
    """With no discount, termination or redraw, the model's own arrays are the equations, and need no copy."""
    graph = mdp.graph
    first_pair, first_outcome = graph.first_pair.astype(np.uint32), graph.first_outcome.astype(np.uint32)
    target, reward = (
        graph.successor.astype(np.int32, copy=False).view(np.uint32),
        np.empty(graph.pairs),
    )
    _expect(first_outcome, mdp.probability, mdp.reward, reward)
    return Backups(first_pair, first_outcome, target, mdp.probability, reward)


@hot_loop
def _expect(first: Ints, probability: Floats, reward: Floats, expected: Floats) -> None:
    for pair in range(len(expected)):
        total, outcome = 0.0, first[pair]
        while outcome != first[pair + 1]:
            total, outcome = total + probability[outcome] * reward[outcome], unsigned(outcome + 1)
        expected[pair] = total


def _relative_sweeps(sweeper: Sweeper, states: int, tolerance: float, follows: bool) -> _Swept:
    values, improved = np.zeros((2, states))
    spans, patience = list[float](), _PATIENCE // (1 + follows * POLICY_SWEEPS)
    while not _has_stalled(spans, patience):
        sweeper.improve(values, improved)
        change = improved - values
        low, high = change.min(), change.max()
        spans.append(high - low)
        if spans[-1] / 2 <= max(tolerance, PRECISION * np.abs(values).max()):
            return _Swept(values, (high + low) / 2, spans[-1] / 2, len(spans))
        if follows:
            sweeper.follow(improved, values)
        values += improved
        values -= values[0]
        values /= 2
    return _Swept(values, np.nan, np.inf, len(spans))


def _stationary_mean(sweeper: Sweeper, values: Floats, tolerance: float) -> float | None:
    """Returns P* h for the last winners, by sweeps that pay nothing. None if that differs between states."""
    sweeper.greedy.reward[:] = 0
    tolerance = max(tolerance, PRECISION * np.abs(values).max())
    values, before, spans = values.copy(), np.empty(len(values)), [float(np.ptp(values))]
    while spans[-1] / 2 > tolerance:
        if _has_stalled(spans, _PATIENCE // POLICY_SWEEPS):
            return None
        sweeper.follow(values, before)
        values = (values + before) / 2
        spans.append(float(np.ptp(values)))
    return float(values.mean())


def _has_stalled(spans: list[float], patience: int) -> bool:
    return len(spans) > patience and spans[-1] > spans[-1 - patience] / 2


def _policy_iteration(mdp: MDP, guess: Floats) -> AverageOptimum:
    """A state switches to an action that raises its gain, or else to one that raises its bias."""
    graph, evaluation = mdp.graph, AverageEvaluation(mdp)
    chosen, tried = first_best(graph, action_values(evaluation.mdp, guess)), set()
    while True:
        tried.add(hash(chosen.tobytes()))
        run = evaluation.long_run(chosen.astype(float))
        found = AverageOptimum(mdp, run.bias, 0.0, 1.0, "policy_iteration", len(tried), gain=run.gain)
        q = np.where(graph.greedy(-found.gain_lost), found.q, -np.inf)
        own, best = graph.best_value(np.where(chosen, found.q, -np.inf)), graph.best_value(q)
        noise = ROUNDING * (np.abs(found.values) + np.abs(mdp.reward_bounds).max()) + 4 * np.abs(own - found.values)
        switches = graph.any_pair(found.gain_lost < 0) | (best > own + noise)
        chosen = np.where(switches[graph.state_of_pair], first_best(graph, q), chosen)
        if hash(chosen.tobytes()) in tried:  # unchanged, or going round on rounding errors
            bound = float(np.abs(best - found.values).max())
            return AverageOptimum(mdp, found.values, bound, 1.0, found.method, found.iterations, gain=found.gain)
