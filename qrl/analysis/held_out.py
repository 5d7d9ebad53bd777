"""What the plan from a log is worth on steps that it was not made from.

The optimum of a counted model flatters itself: it picks the actions that were lucky (Smith and Winkler, 2006). So each
state's steps are dealt at random into two halves. The plan is made on one half's model and evaluated on the other's,
beside the logged behaviour. Where the second half never took the plan's action, the behaviour takes over.
"""

from dataclasses import dataclass, replace

import numpy as np

from qrl.arrays import Floats, totals
from qrl.errors import InputError
from qrl.mdp import MDP
from qrl.planning.evaluation import Evaluator
from qrl.planning.solve import solve

_SPLITS = 2  # each used both ways


@dataclass(frozen=True)
class HeldOut:
    """Mean values, or NaN if a half has no optimum, as can happen at discount 1."""

    plan: float
    behaviour: float

    @classmethod
    def of(cls, mdp: MDP) -> "HeldOut":
        rng = np.random.default_rng(0)
        splits = [halves(mdp, rng) for _ in range(_SPLITS)]
        try:
            values = [_values(mdp, *split[::way]) for split in splits for way in (1, -1)]
        except InputError:
            return cls(np.nan, np.nan)
        return cls(*np.mean(values, axis=0).tolist())


def halves(mdp: MDP, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each outcome's count in each. A state's only step is in both, as it offers no choice."""
    graph, layers = mdp.untimed or mdp.graph, mdp.horizon or 1
    counts = np.asarray(mdp.counts)[: len(graph.successor)].astype(int)
    outcome = np.repeat(np.arange(len(counts)), counts)
    outcome = outcome[np.lexsort((rng.random(len(outcome)), graph.origin[outcome]))]
    first = np.bincount(outcome[::2], minlength=len(counts))
    alone = totals(graph.origin, counts)[graph.origin] == 1
    return np.tile(np.maximum(first, alone), layers) * 1.0, np.tile(np.maximum(counts - first, alone), layers) * 1.0


def _values(mdp: MDP, planning: Floats, testing: Floats) -> tuple[float, float]:
    (planned, planned_tries), (tested, tries) = _counted(mdp, planning), _counted(mdp, testing)
    chosen = np.zeros(mdp.graph.pairs, bool)
    chosen[planned_tries > 0] = solve(planned).best
    graph, chosen, tries = tested.graph, chosen[tries > 0], tries[tries > 0]
    behaviour = tries / totals(graph.state_of_pair, tries)[graph.state_of_pair]
    plan = np.where(graph.any_pair(chosen)[graph.state_of_pair], graph.evenly(chosen), behaviour)
    evaluator = Evaluator(tested)
    return evaluator.start_value(plan), evaluator.start_value(behaviour)


def _counted(mdp: MDP, counts: Floats) -> tuple[MDP, Floats]:
    """The model of these counts, and the tries of each of the whole model's pairs."""
    pair = mdp.graph.pair_of_outcome
    tries = totals(pair, counts)
    return replace(mdp, probability=counts / np.maximum(tries, 1)[pair]).restricted(tries > 0, counts > 0), tries
