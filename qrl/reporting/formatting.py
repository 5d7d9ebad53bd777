"""Scores, intervals and states as a reader expects them."""

import math
from collections.abc import Callable

import numpy as np

from qrl.analysis.statistics import Estimate
from qrl.core.arrays import Ints
from qrl.core.mdp import MDP
from qrl.core.words import Number, listed

_MOST_VARIABLES = 8  # by which a state is named


def score(value: Number) -> str:
    """Rounded down, so that a score short of solved never reads as solved."""
    return "no score" if np.isnan(value) else f"{np.floor(1000 * value + 1e-6) / 1000:.3f}"


def factor(ratio: Number, rounding: Callable[[float], int] = round) -> str:
    """Rounds to two digits. A bound is rounded outward."""
    unit = 10.0 ** (math.floor(math.log10(ratio)) - 1)
    digits = rounding(round(float(ratio) / unit, 9))
    return f"{digits * unit:,.0f}×" if ratio >= 10 else f"{digits * unit:.1f}×"


def span(estimate: Estimate, form: Callable[[Number], str]) -> str:
    """Returns its interval, or nothing where it has none."""
    if not np.isfinite(estimate.value) or np.isnan(estimate.low) or form(estimate.low) == form(estimate.high):
        return ""
    if np.isneginf(estimate.low) and np.isposinf(estimate.high):
        return "unbounded"
    return f"{form(estimate.low)} " + ("or more" if np.isposinf(estimate.high) else f"to {form(estimate.high)}")


def state_name(mdp: MDP, state: int) -> str:
    if not _is_named_by_variables(mdp, state):
        return mdp.state_names[state]
    return ", ".join(f"{name} {column[state]:g}" for name, column in mdp.variables.items())


def state_list(mdp: MDP, states: Ints, most: int = 6) -> str:
    first, more = states[:most].tolist(), len(states) - most
    if not all(_is_named_by_variables(mdp, state) for state in first):
        return listed([f"“{mdp.state_names[state]}”" for state in first], more)
    form = "({})" if len(mdp.variables) > 1 else "{}"
    points = [
        form.format(",\N{NO-BREAK SPACE}".join(f"{column[state]:g}" for column in mdp.variables.values()))
        for state in first
    ]
    return f"{form.format(', '.join(mdp.variables))} = {listed(points, more)}"


def _is_named_by_variables(mdp: MDP, state: int) -> bool:
    """A state is named by its variables where its own name is only numbers."""
    known = [bool(np.isfinite(column[state])) for column in mdp.variables.values()]
    return 0 < len(known) <= _MOST_VARIABLES and all(known) and not any(map(str.isalpha, mdp.state_names[state]))
