"""A finite horizon, by putting the time into the state (Puterman, Markov Decision Processes, 1994, chapter 4).

State t × S + s is state s after t steps. Every layer has the same pairs and outcomes in the same order,
so what is found on the first layer can be repeated over the others.
"""

from dataclasses import replace

import numpy as np

from qrl.core.arrays import Ints, offsets
from qrl.core.graph import REDRAW, Graph
from qrl.core.mdp import MDP, Outcomes, refuse_oversize


def with_horizon(mdp: MDP, horizon: int) -> MDP:
    mdp = _without_redraws(mdp, horizon)
    graph, states, logged = mdp.graph, mdp.states, mdp.logged
    time = np.arange(horizon, dtype=np.int32).repeat(len(mdp.reward))

    def repeated(first: Ints) -> Ints:
        return offsets(np.tile(np.diff(first), horizon))

    timed = Graph(
        first_pair=repeated(graph.first_pair),
        first_outcome=repeated(graph.first_outcome),
        successor=(np.tile(graph.successor, horizon) + np.minimum(time + 1, horizon - 1) * states).astype(np.int32),
        ends=np.tile(graph.ends, horizon) | (time == horizon - 1),
        starts=np.pad(graph.starts, (0, states * (horizon - 1))),
        **{name: np.tile(getattr(graph, name), horizon) for name in ("action", "intended", "wins", "goal")},
    )
    clock = "time_in_episode" if "time" in mdp.variables else "time"
    steps = {clock: np.arange(horizon, dtype=float).repeat(states)} if mdp.variables else {}
    return replace(
        mdp,
        graph=timed,
        probability=np.tile(mdp.probability, horizon),
        reward=np.tile(mdp.reward, horizon),
        logged=logged
        and replace(logged, counts=np.tile(logged.counts, horizon), unlogged=np.tile(logged.unlogged, horizon)),
        start=np.pad(mdp.start, (0, states * (horizon - 1))),
        names=[f"{name} at step {step}" if step else name for step in range(horizon) for name in mdp.state_names],
        layout=mdp.layout and replace(mdp.layout, cells=np.tile(mdp.layout.cells, (horizon, 1))),
        variables={name: np.tile(numbers, horizon) for name, numbers in mdp.variables.items()} | steps,
        horizon=horizon,
        untimed=graph,
    )


def _without_redraws(mdp: MDP, horizon: int) -> MDP:
    """A redraw would go back to step 0, so it becomes one outcome for each start."""
    redraws, starts = mdp.graph.successor == REDRAW, np.flatnonzero(mdp.graph.starts)
    copies = np.where(redraws, len(starts), 1)
    refuse_oversize(mdp.states * horizon, int(copies.sum()) * horizon)
    if not redraws.any():
        return mdp
    rows = Outcomes._make(np.repeat(np.asarray(column), copies) for column in mdp.outcomes())
    drawn = rows.successor == REDRAW
    rows.successor[drawn] = np.tile(starts, redraws.sum())
    rows.probability[drawn] *= mdp.start[rows.successor[drawn]]
    listed = MDP.as_listed(rows, mdp.start, mdp.graph.goal, action_names=mdp.action_names)
    return replace(mdp, graph=listed.graph, probability=listed.probability, reward=listed.reward)
