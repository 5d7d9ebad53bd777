"""Which canvas suits a task."""

from qrl.core.mdp import MDP
from qrl.reporting.figures.canvas.base import Canvas
from qrl.reporting.figures.canvas.graph import GraphCanvas, is_nameable
from qrl.reporting.figures.canvas.grid import GridCanvas
from qrl.reporting.figures.canvas.mosaic import Mosaic


def canvas_of(mdp: MDP, every_state: bool = True) -> Canvas:
    """Without `every_state`, a grid is drawn once, even if its cells hold several states."""
    mosaic = mosaic_of(mdp) if every_state or mdp.layout is None else None
    if mosaic is None and mdp.layout is not None:
        mosaic = Mosaic.of_layout(mdp, mdp.layout)
    return GraphCanvas(mdp) if mosaic is None else GridCanvas(mdp, mosaic)


def mosaic_of(mdp: MDP) -> Mosaic | None:
    """It has a cell for every state, or with a horizon for every state of its first step."""
    grid = mdp.layout and Mosaic.of_layout(mdp, mdp.layout)
    return grid if grid and grid.shown == mdp.layer_size else Mosaic.of_variables(mdp)


def is_one_map(mdp: MDP) -> bool:
    """Returns whether one map shows all states, which leaves room for every learner's policy."""
    return not mdp.horizon and (mosaic := mosaic_of(mdp)) is not None and not mosaic.titles


def can_be_drawn(mdp: MDP) -> bool:
    """Returns whether a reader could tell which state is which."""
    return mosaic_of(mdp) is not None or (mdp.layout is None and is_nameable(mdp))
