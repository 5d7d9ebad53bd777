"""A task's model and graph in forms that other tools read."""

import json
import re
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from qrl.core.arrays import Bools
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.core.spreadsheet import protect
from qrl.formats.npz_reader import FORMAT_VERSION

_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]|\\(?=u[0-9a-f]{4})")


def write_npz(mdp: MDP, path: Path) -> None:
    graph, layout = mdp.graph, mdp.layout
    labels: dict[str, object] = {"states": list(mdp.state_names), "actions": list(mdp.action_names)}
    arrays: dict[str, Any] = mdp.outcomes()._asdict() | {"start": mdp.start, "goal": graph.goal}
    labels |= {"criterion": mdp.criterion, "in_costs": mdp.in_costs}
    if mdp.variables:
        arrays["variables"] = np.array([*mdp.variables.values()], float)
        labels |= {"variables": [*mdp.variables], "texts": mdp.texts}
    if layout is not None:
        arrays["cells"] = layout.cells
        labels["layout"] = {name: getattr(layout, name) for name in ("width", "height", "corner", "axes")}
        if layout.arrows is not None:
            arrays["arrows"] = layout.arrows
    text = np.frombuffer(json.dumps(labels).encode(), np.uint8)
    np.savez_compressed(path, qrl_format=FORMAT_VERSION, labels=text, discount=mdp.discount, **arrays)


def write_csv(mdp: MDP, path: Path) -> None:
    rows = mdp.outcomes()
    names = np.array([*map(protect, mdp.state_names), ""], object)  # REDRAW indexes the last
    flags = {"terminal": rows.ends, "intended": rows.intended, "goal": rows.wins, "redraw": rows.successor == REDRAW}
    columns = {
        "state": names[rows.state],
        "action": np.array([*map(protect, mdp.action_names)], object)[rows.action],
        "next_state": names[rows.successor],
        "probability": rows.probability,
        "reward": rows.reward,
        **{name: np.asarray(marked, np.int8) for name, marked in flags.items()},
        "start": mdp.start[rows.state],
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def write_graphml(mdp: MDP, path: Path, marks: dict[str, Bools]) -> None:
    """Writes an edge wherever some action can lead, with those actions' names."""
    graph = mdp.graph.without_repeats()
    names, action_names = [*map(_for_xml, mdp.state_names)], [*map(_for_xml, mdp.action_names)]
    flags = {"start": graph.starts, "goal": graph.goal, **marks}
    network = nx.DiGraph()
    for state, name in enumerate(names):
        network.add_node(name, **{key: bool(marked[state]) for key, marked in flags.items()})
        if mdp.layout is not None and np.isfinite(mdp.layout.cells[state]).all():
            network.nodes[name].update(zip("xy", mdp.layout.cells[state].tolist(), strict=True))
    for state, action, after in zip(graph.origin, graph.action[graph.pair_of_outcome], graph.successor, strict=True):
        if after != REDRAW:
            others = network.get_edge_data(names[state], names[after], {}).values()
            network.add_edge(names[state], names[after], actions="|".join([*others, action_names[action]]))
    nx.write_graphml(network, path)


def _for_xml(name: str) -> str:
    """XML cannot hold control characters, so they are written as in JSON. Distinct names stay distinct."""
    return _NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", name)
