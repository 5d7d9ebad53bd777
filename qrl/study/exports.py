"""A task's model and graph in forms that other tools read."""

from pathlib import Path

import networkx as nx
import numpy as np

from qrl.environments.table_csv import write_csv
from qrl.environments.table_npz import write_npz
from qrl.errors import InputError
from qrl.graph import REDRAW
from qrl.mdp import MDP
from qrl.structure.modify import Structure, modify


def export(mdp: MDP, path: Path, structure: Structure | None = None) -> None:
    """The ending of the path chooses the format."""
    if path.suffix == ".npz":
        write_npz(mdp, path)
    elif path.suffix == ".csv":
        write_csv(mdp, path)
    elif path.suffix == ".graphml":
        nx.write_graphml(to_networkx(mdp, structure or modify(mdp.graph)), path)
    else:
        raise InputError(f"{path.name}: the name should end in .npz, .csv or .graphml")


def to_networkx(mdp: MDP, structure: Structure) -> nx.DiGraph:
    """An edge wherever some action can lead, with those actions' names."""
    graph, names = mdp.graph.without_repeats(), mdp.state_names
    flags = {"start": graph.starts, "goal": graph.goal, "subgoal": structure.subgoal, "bad": structure.bad}
    network = nx.DiGraph()
    for state, name in enumerate(names):
        network.add_node(name, **{key: bool(marked[state]) for key, marked in flags.items()})
        if mdp.layout is not None and np.isfinite(mdp.layout.cells[state]).all():
            network.nodes[name].update(zip("xy", mdp.layout.cells[state].tolist(), strict=True))
    for state, action, after in zip(graph.origin, graph.action[graph.pair_of_outcome], graph.successor, strict=True):
        if after != REDRAW:
            others = network.get_edge_data(names[state], names[after], {}).values()
            network.add_edge(names[state], names[after], actions="|".join([*others, mdp.action_names[action]]))
    return network
