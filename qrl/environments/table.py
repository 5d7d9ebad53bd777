"""A task given as a table of outcomes: a CSV file, or arrays in an .npz file."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from qrl.arrays import Bools, mask
from qrl.environments.base import Environment, Size, require_way_to_goal
from qrl.errors import InputError
from qrl.graph import REDRAW
from qrl.mdp import MDP, Outcomes
from qrl.settings import InputFile

MAX_BYTES = 2_000_000_000
_BYTES_PER_ROW = 20

Names = str | int | list[str | int] | None


class Table(Environment):
    kind: Literal["table"] = "table"
    path: InputFile
    start: Names = None
    """A state's name, or a list. By default what the file says, else all states that are not terminal."""
    goal: Names = None
    """A state's name, or a list. Entering one ends the episode. By default the best-paying endings."""
    idoutcome: str | int | None = None
    """Which model to take from a craam file that holds several."""
    layout: Literal["action_state_next", "state_action_next"] | None = None
    """The axes of an .npz file's arrays, where their shape does not tell."""

    def files(self) -> list[Path]:
        return [self.path]

    def size(self) -> Size:
        length = self.path.stat().st_size
        if length > MAX_BYTES:
            raise InputError(f"path: {self.path.name} has {length:,} bytes; the limit is {MAX_BYTES:,}")
        rows = length // (_BYTES_PER_ROW if self.path.suffix.lower() != ".npz" else 2) + 1
        return Size(rows // 10 + 1, rows)

    def build(self) -> MDP:
        if self.path.suffix.lower() == ".npz":
            from qrl.environments.table_npz import read_npz

            mdp = read_npz(self.path, self.layout)
        else:
            from qrl.environments.table_csv import read_csv

            mdp = read_csv(self.path, None if self.idoutcome is None else str(self.idoutcome))
        if self.start is not None:
            starts = _named(mdp, self.start, "start")
            if (starts & mdp.graph.terminal).any():
                raise InputError(f"start: {mdp.first_name(starts & mdp.graph.terminal)!r} is terminal")
            mdp = replace(mdp, graph=replace(mdp.graph, starts=starts), start=starts / starts.sum())
        return mdp if self.goal is None else require_way_to_goal(_ending_at(mdp, _named(mdp, self.goal, "goal")))


def _named(mdp: MDP, names: str | int | list[str | int], key: str) -> Bools:
    if names == []:
        raise InputError(f"{key}: the list is empty")
    return mask(mdp.find(names if isinstance(names, list) else [names], key), mdp.states)


def _ending_at(mdp: MDP, goal: Bools) -> MDP:
    graph = mdp.graph
    ends = graph.ends | goal[graph.successor] & (graph.successor != REDRAW)
    rows = Outcomes._make(np.asarray(column)[~goal[graph.origin]] for column in mdp.outcomes()._replace(ends=ends))
    labels = {"action_names": mdp.action_names, "names": mdp.names, "layout": mdp.layout}
    return MDP.from_outcomes(rows, mdp.start * ~goal, goal, **labels)
