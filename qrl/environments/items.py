"""Items on a grid that pay once an episode. A state is then a cell and the set of items collected."""

from dataclasses import replace

import numpy as np

from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.core.mdp import MAX_OUTCOMES, MAX_STATES, MDP, Outcomes


def with_items(grid: MDP, worth: Floats) -> MDP:
    """Returns a copy of the grid for each set of items, beginning with the empty one. `worth` is by cell."""
    items, cells = np.flatnonzero(worth), grid.states
    sets = 2 ** len(items)
    if sets * cells > MAX_STATES or sets * len(grid.reward) > MAX_OUTCOMES:
        raise InputError(
            f"collect: each of the map's {len(items)} items doubles its states, past the limit of {MAX_STATES:,} "
            f"states or {MAX_OUTCOMES:,} outcomes. If they pay on every entry, set it to always"
        )
    bit = np.zeros(cells, np.int32)
    bit[items] = 2 ** np.arange(len(items))
    rows = Outcomes._make(np.tile(np.asarray(column), sets) for column in grid.outcomes())
    held = np.arange(sets, dtype=np.int32).repeat(len(grid.reward))
    found = bit[rows.successor] * (rows.successor != rows.state) & ~held
    rows = rows._replace(
        state=held * cells + rows.state,
        successor=(held | found) * cells + rows.successor,
        reward=rows.reward + worth[rows.successor] * (found > 0),
    )

    assert grid.layout is not None
    places = grid.state_names
    bags = ["".join(f" +{places[item]}" for item in items.tolist() if bit[item] & bag) for bag in range(sets)]
    bag = np.arange(sets).repeat(cells)
    collected = {f"collected {places[item]}": (bag & bit[item] > 0).astype(float) for item in items.tolist()}
    return MDP.as_listed(
        rows,
        np.append(grid.start, np.zeros((sets - 1) * cells)),
        np.tile(grid.graph.goal, sets),
        action_names=grid.action_names,
        names=[place + bag for bag in bags for place in places],
        layout=replace(grid.layout, cells=np.tile(grid.layout.cells, (sets, 1))),
        variables={name: np.tile(numbers, sets) for name, numbers in grid.variables.items()} | collected,
    )
