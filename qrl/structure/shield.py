"""A shield (Alshiekh et al., 2018): a learner is offered only the actions from which danger can be avoided for certain.

Those are the largest set of pairs that have no dangerous outcome, and go on only to states with a pair in the set.
"""

from dataclasses import dataclass

from qrl.core.arrays import Bools
from qrl.core.errors import InputError
from qrl.core.graph import UNREACHABLE
from qrl.core.mdp import MDP
from qrl.planning.solve import solve
from qrl.structure.modify import dangers_of


@dataclass(frozen=True)
class Shield:
    offered: Bools  # of each pair. A state with no safe one keeps all, since no shielded learner gets there
    value: float  # of the best policy that keeps to them

    @classmethod
    def of(cls, mdp: MDP) -> "Shield":
        graph = mdp.graph
        safe = graph.closed(~graph.any_outcome(dangers_of(mdp)))
        doomed = ~graph.any_pair(safe)
        if (exposed := graph.starts & doomed).any():
            problem = f"no way of acting from the start {mdp.first_name(exposed)!r} avoids danger for certain"
            raise InputError(f"shield: {problem}. Remove it, or start elsewhere")
        shielded = mdp.restricted(offered := safe | doomed[graph.state_of_pair])
        barred = graph.starts & (shielded.graph.goal_distance == UNREACHABLE) & (graph.goal_distance != UNREACHABLE)
        if barred.any():
            problem = f"every way there from the start {mdp.first_name(barred)!r} risks a danger"
            raise InputError(f"shield: it would bar the goal, since {problem}. Remove it")
        return cls(offered, solve(shielded).start_value)
