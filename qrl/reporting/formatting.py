"""Scores, intervals and states as a reader expects them."""

import math
import re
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


def value_name(mdp: MDP, variable: str, value: float) -> str:
    shown = mdp.shown(variable, value)
    return f"{shown:.4g}" if isinstance(shown, float) else str(shown)


def state_name(mdp: MDP, state: int) -> str:
    time, own = divmod(int(state), mdp.layer_size)
    parts = (f"{name} {value_name(mdp, name, column[own])}" for name, column in mdp.timeless_variables.items())
    name = ", ".join(parts) if _is_named_by_variables(mdp, own) else mdp.state_names[own]
    return f"{name}, at time {time}" if time else name


def state_list(mdp: MDP, states: Ints, most: int = 6) -> str:
    first, more, variables = states[:most].tolist(), len(states) - most, mdp.timeless_variables
    if not all(_is_named_by_variables(mdp, state) for state in first):
        return listed([f"“{mdp.state_names[state]}”" for state in first], more)
    form = "({})" if len(variables) > 1 else "{}"
    points = [
        form.format(",\N{NO-BREAK SPACE}".join(value_name(mdp, name, own[state]) for name, own in variables.items()))
        for state in first
    ]
    return f"{form.format(', '.join(variables))} = {listed(points, more)}"


def in_common(mdp: MDP, states: Ints) -> str:
    """Says in a sentence what most of several states share: a variable's value, or standing at a landmark."""
    values, shares = {name: own[states] for name, own in mdp.timeless_variables.items()}, dict[str, int]()
    for name, own in values.items():
        distinct, counts = np.unique(own, return_counts=True)
        shares[f"{name} is {value_name(mdp, name, distinct[counts.argmax()])}"] = counts.max()
    if mdp.landmarks:
        at = [np.all([values[name] == own[name] for name in own], axis=0) for own in mdp.landmarks.values()]
        shares[f"the place is {listed([*mdp.landmarks]).replace(' and ', ' or ')}"] = np.any(at, axis=0).sum()
    usual = [f" In {n:,} of the {len(states):,}, {what}." for what, n in shares.items() if 2 * n > len(states) > 3]
    return "".join(usual)


def _is_named_by_variables(mdp: MDP, state: int) -> bool:
    """A state is named by its variables where its own name is only numbers, or only lists their values."""
    known, name = [bool(np.isfinite(own[state])) for own in mdp.timeless_variables.values()], mdp.state_names[state]
    says_no_more = bool(re.fullmatch(r"\w*\(.*\)", name)) or not any(map(str.isalpha, name))
    return 0 < len(known) <= _MOST_VARIABLES and all(known) and says_no_more
