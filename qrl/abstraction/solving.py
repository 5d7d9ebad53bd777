"""Solving a task through its exact merge, where that is faster.

Finding the merge takes longer than all the sweeps of the default solver. So it is only tried on a large task that needs
policy iteration, each of whose rounds solves a linear system.
"""

from dataclasses import replace

import numpy as np

from qrl.abstraction.merged import ExactMerge
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.settings import Solver
from qrl.planning import solve as directly
from qrl.planning.optimum import AverageOptimum, Optimum

_LARGE = 500_000  # outcomes


def solve(mdp: MDP, solver: Solver | None = None, tolerance: float = 0.0) -> Optimum:
    if len(mdp.reward) < _LARGE or not directly.needs_policy_iteration(mdp, solver):
        return directly.solve(mdp, solver, tolerance)
    merged = ExactMerge.of(mdp)
    if merged.pair.max() > 0.6 * mdp.graph.pairs:
        return directly.solve(mdp, solver, tolerance)
    try:
        return lifted(directly.solve(merged.mdp, solver, tolerance), merged)
    except InputError:  # which should name one of the task's own states
        return directly.solve(mdp, solver, tolerance)


def lifted(found: Optimum, merged: ExactMerge) -> Optimum:
    """The error bound grows by what the merge has taken for rounding."""
    attaining = None if found.attaining is None else merged.lift(found.attaining)
    optimum = replace(found, mdp=merged.original, values=found.values[merged.cluster], attaining=attaining)
    if isinstance(optimum, AverageOptimum):
        optimum = replace(optimum, gain=optimum.gain[merged.cluster])
    finite = np.isfinite(optimum.q)
    moved = np.abs(optimum.q[finite] - merged.lift(found.q)[finite]).max(initial=0)
    return replace(optimum, remainder=found.remainder + float(moved) * found.horizon)
