"""Between states that are Python values and their variables, which are the items of their tuples."""

from collections import namedtuple
from collections.abc import Sequence
from typing import Any

from qrl.core.arrays import Bools
from qrl.core.mdp import MDP
from qrl.core.variables import Variables, coded


def variables_of(states: Sequence[Any], acting: Bools) -> Variables:
    """There are none, unless all states that have an action are numbers, or tuples of one shape."""
    items = [_items(state, "") for state in states]
    first = items[int(acting.argmax())]
    fitting = [own if own.keys() == first.keys() else None for own in items]
    if any(own is None and acts for own, acts in zip(fitting, acting.tolist(), strict=True)):
        return Variables({}, {})
    found = coded({name or "number": [own and own[name] for own in fitting] for name in first}, acting)
    return Variables({}, {}) if "" in first and found.texts else found


def states_from(mdp: MDP, names: Sequence[str] = ()) -> list[Any]:
    """Returns a named tuple of each state's variables, or the one variable's value. By default it takes all."""
    variables = {name: mdp.variables[name] for name in names or mdp.timeless_variables}
    columns = [[mdp.shown(name, each) for each in own[: mdp.layer_size].tolist()] for name, own in variables.items()]
    state: Any = namedtuple("State", variables, rename=True)  # type: ignore[misc]
    return [*map(state, *columns)] if columns[1:] else columns[0]


def _items(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, tuple):
        return {name: "None" if value is None else value}
    fields = getattr(value, "_fields", range(len(value)))
    names = [f"{name or 'item'}_{field}" if name or isinstance(field, int) else field for field in fields]
    return {key: item for inner, part in zip(names, value, strict=True) for key, item in _items(part, inner).items()}
