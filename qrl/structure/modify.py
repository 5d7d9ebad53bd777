"""The thesis's Modify: subgoals and bad states, from the graph alone.

The thesis gives no listing for it, so this is a reconstruction; docs/published-method.md states it.
"""

from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy import sparse

from qrl.core.arrays import Bools, Floats, Ints, mask
from qrl.core.graph import REDRAW, UNREACHABLE, Graph
from qrl.core.mdp import MDP
from qrl.core.settings import Subgoals
from qrl.structure.betweenness import betweenness
from qrl.structure.neighbours import adjacency
from qrl.structure.pockets import pockets
from qrl.structure.regions import regions


@dataclass(frozen=True, eq=False, repr=False)
class Structure:
    subgoal: Bools
    bad: Bools
    distance: Ints  # steps to a goal
    betweenness: Floats
    region: Ints  # the parts into which Modify's passages cut the task

    @property
    def ranked_subgoals(self) -> Ints:
        """The most travelled first."""
        subgoals = np.flatnonzero(self.subgoal)
        return subgoals[np.argsort(-self.betweenness[subgoals], kind="stable")]

    def marks(self) -> dict[str, Bools]:
        return {"subgoal": self.subgoal, "bad": self.bad}

    def hazards(self, graph: Graph) -> Bools:
        """Marks the outcomes to avoid on the way to a goal: dangers, and steps into a bad state but not out by it."""
        backward = self.distance[graph.successor] >= self.distance[graph.origin]
        return (graph.enters(self.bad) & backward | dangers(graph)) & graph.goal.any()

    def __repr__(self) -> str:
        return f"Structure({self.subgoal.sum():,} subgoals, {self.bad.sum():,} bad states)"


def dangers(graph: Graph) -> Bools:
    """Marks the outcomes that terminate in no goal, lose the last way to one, or throw the agent back to the start."""
    if not graph.goal.any():
        unavoidable = graph.runs_out or graph.any_outcome(graph.ends).all()
        return graph.ends & (not unavoidable)
    before, after = graph.goal_distance[graph.origin], graph.goal_distance[graph.successor]
    danger = np.where(graph.ends, ~graph.wins, (after == UNREACHABLE) | (graph.successor == REDRAW))
    if graph.starts.sum() == 1:
        # No step leads from the start to where it fell: a cliff.
        beside = mask(graph.successor[graph.starts[graph.origin]], graph.states)
        danger |= graph.enters(graph.starts) & ~graph.ends & (after >= before) & ~beside[graph.origin]
    return danger & (before != UNREACHABLE)  # what is lost is lost once


def dangers_of(mdp: MDP) -> Bools:
    """With a horizon they are the same at every step. Running out of time is none."""
    graph = mdp.untimed or mdp.graph
    danger, reward = dangers(graph), mdp.reward[: len(graph.successor)]
    # In the graph, a fall from the start itself looks like bumping into a wall. Its cost gives it away.
    back = graph.starts[graph.successor] & (graph.successor != REDRAW) & ~graph.ends
    falls = reward[danger & back & graph.reachable[graph.origin]]
    if len(falls) and falls.max() < reward[~danger & ~back].min(initial=np.inf):
        danger |= back & (reward <= falls.max())
    return danger if mdp.untimed is None else np.tile(danger, mdp.horizon or 1)


def structure_of(mdp: MDP, threads: int = 1) -> Structure:
    """With a horizon it is the same at every step."""
    if mdp.untimed is None:
        return modify(mdp.graph, threads)
    return Structure(*(np.tile(part, mdp.horizon or 1) for part in astuple(modify(mdp.untimed, threads))))


def modify(graph: Graph, threads: int = 1) -> Structure:
    distance = graph.goal_distance
    hopeless = (distance == UNREACHABLE) & graph.goal.any()
    links = adjacency(graph, graph.reachable & ~hopeless)
    centrality = betweenness(links, threads=threads)
    pocket, blind = pockets(links.indptr, links.indices, graph.goal, graph.starts)
    subgoal, region = regions(links, centrality, blind | graph.goal, graph.goal)
    # The door of a room that leads nowhere is still a door; the pocket begins behind it.
    pocket &= ~(_mouths(links, pocket) & subgoal)
    return Structure(subgoal, hopeless | _mouths(links, pocket) & ~subgoal, distance, centrality, region)


def with_subgoals(structure: Structure, mdp: MDP, choice: Subgoals, rng: np.random.Generator) -> Structure:
    """Modify's findings with the user's subgoals, or with as many random ones as a control."""
    if choice == "modify":
        return structure
    if choice == "random":
        eligible = np.flatnonzero(mdp.graph.reachable & ~mdp.graph.terminal & ~mdp.graph.goal)
        chosen = rng.permutation(eligible)[: structure.subgoal.sum()]
    else:
        layer = mdp.layer_size
        chosen = (mdp.find(choice, "subgoals") % layer + np.arange(0, mdp.states, layer)[:, None]).ravel()
    return replace(structure, subgoal=mask(chosen, mdp.states))


def manual_reward(mdp: MDP, structure: Structure, bonus: float, penalty: float) -> Floats:
    """Returns each pair's reward, plus a bonus for entering a subgoal, minus a penalty for a hazard."""
    graph = mdp.graph
    return mdp.expected(mdp.reward + bonus * graph.enters(structure.subgoal) - penalty * structure.hazards(graph))


def _mouths(links: sparse.csr_array, pocket: Bools) -> Bools:
    return pocket & (links @ ~pocket)
