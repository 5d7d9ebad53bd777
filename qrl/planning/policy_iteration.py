"""Policy iteration: evaluate exactly, switch to strictly better actions, and stop when there are none.

    V = r_π + discount × P_π V,   π(s) <- argmax_a Σ p(s', r | s, a) [r + discount × V(s')]

Howard, 1960; Sutton and Barto, 2018, section 4.3.
The values are then those of a real policy. If no action gains more than d on it, it is within
d / (1 - discount) of the optimum. At discount 1 the bound stated is d times the policy's longest
expected episode.

At discount 1 the first policy rests in a free loop where it can, and elsewhere surely gets to one or
to a termination. Strict improvement keeps that so, unless it finds a loop that pays, and then the task
has no optimum.
"""

from dataclasses import replace

import numpy as np

from qrl.core.arrays import Bools, Floats
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.planning.backups import action_values
from qrl.planning.end_components import first_best, progress, staying, surely_finishing
from qrl.planning.evaluation import PolicyEvaluation
from qrl.planning.optimum import ROUNDING, Optimum

TRY_AVERAGE = "For a task that goes on for ever, set criterion: average, or lower the discount"


def policy_iteration(mdp: MDP, guess: Floats | None = None) -> Optimum:
    """`guess`, an estimate of the optimal values, saves rounds below discount 1."""
    graph, evaluator = mdp.graph, PolicyEvaluation(mdp)
    if mdp.discount < 1:
        merit = progress(mdp, np.ones(graph.pairs, bool)) if guess is None else action_values(mdp, guess)
        return _checked(evaluator, *_improve(evaluator, first_best(graph, merit)), horizon=1 / (1 - mdp.discount))

    reward = mdp.expected(mdp.reward)
    looping = staying(graph, np.ones(graph.pairs, bool))
    if (reward[looping] > 0).any():
        # Begin by stopping everywhere, so that no -inf hides a loop that pays.
        _improve(evaluator, np.zeros(graph.pairs, bool), allowed=looping)
    resting = staying(graph, reward == 0)
    merit = progress(mdp, surely_finishing(graph, resting), resting) + 2 * resting
    values, chosen, gain, rounds = _improve(evaluator, first_best(graph, merit))
    lengths = evaluator.episode_lengths((chosen & ~staying(graph, chosen)).astype(float))
    return _checked(evaluator, values, chosen, gain, rounds, horizon=lengths[np.isfinite(lengths)].max(initial=1))


def _checked(
    evaluator: PolicyEvaluation, values: Floats, chosen: Bools, gain: float, rounds: int, horizon: float
) -> Optimum:
    """Over a long enough episode, losses too small to see in one step add up. Then only `chosen` counts as optimal."""
    optimum = Optimum(evaluator.mdp, values, gain * horizon, horizon, "policy_iteration", rounds)
    graph = evaluator.mdp.graph
    slack = 1e-9 * np.abs(values[np.isfinite(values)]).max(initial=0)
    if all(
        (evaluator.values(own) >= values - slack).all() for own in (graph.evenly(optimum.best), optimum.probabilities)
    ):
        return optimum
    return replace(optimum, attaining=chosen)


def _improve(
    evaluator: PolicyEvaluation, chosen: Bools, allowed: Bools | bool = True
) -> tuple[Floats, Bools, float, int]:
    """Returns the last policy's values, its pairs, the most that one switch could still gain, and the rounds."""
    mdp, graph = evaluator.mdp, evaluator.mdp.graph
    tried = set()
    while True:
        values = evaluator.values(chosen.astype(float))
        if np.isposinf(values).any():
            looping = np.isposinf(values) & graph.any_pair(chosen & (mdp.expected(mdp.reward) > 0))
            name = mdp.first_name(looping)
            raise InputError(
                f"discount: at 1 the value is unbounded, as state {name!r} can earn for ever. {TRY_AVERAGE}"
            )
        q = np.where(allowed, action_values(mdp, values), -np.inf)
        best = graph.best_value(q)
        gain = np.subtract(best, values, out=np.zeros_like(values), where=best > values)
        noise = ROUNDING * np.abs(values[np.isfinite(values)]).max(initial=0)
        tried.add(hash(chosen.tobytes()))
        improved = np.where((gain > noise)[graph.state_of_pair], first_best(graph, q), chosen)
        if hash(improved.tobytes()) in tried:  # unchanged, or going round on rounding errors
            return values, chosen, float(gain.max()), len(tried)
        chosen = improved
