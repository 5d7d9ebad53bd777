"""The variables of states that are Python values: the items of their tuples."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from qrl.core.arrays import Bools, Floats


def variables_of(states: Sequence[Any], acting: Bools) -> dict[str, Floats]:
    """There are none, unless all states that have an action are numbers, or tuples of one shape.

    An item that is not always a number is given the place of its text in the alphabetical order.
    """
    items = [_items(state, "") for state in states]
    first = items[int(acting.argmax())]
    fitting = np.array([own.keys() == first.keys() for own in items])
    if not fitting[acting].all():
        return {}
    variables = {}
    for name in first:
        numeric = np.array([isinstance(own.get(name), Real) for own in items]) & fitting
        column = np.full(len(states), np.nan)
        if numeric[acting].all():
            column[numeric] = [items[state][name] for state in np.flatnonzero(numeric)]
        elif not name:
            return {}
        else:
            texts = [str(items[state][name]) for state in np.flatnonzero(fitting)]
            column[fitting] = np.unique(texts, return_inverse=True)[1]
        variables[name or "number"] = column
    return variables


def _items(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, tuple):
        return {name: value}
    fields = getattr(value, "_fields", range(len(value)))
    names = [f"{name or 'item'}_{field}" if name or isinstance(field, int) else field for field in fields]
    return {key: item for inner, part in zip(names, value, strict=True) for key, item in _items(part, inner).items()}
