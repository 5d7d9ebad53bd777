"""Where a learner's final policy is wrong, for its first seed."""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints, totals
from qrl.planning.end_components import first_best
from qrl.planning.optimum import Optimum
from qrl.study.learner_results import LearnerResults

_HUGE = 1e300  # stands for an infinite loss in sums


class Mistakes(NamedTuple):
    loss: Floats  # of each state's choice, if the optimal policy follows it; NaN where there is no choice to make
    pairs: Ints  # for each state with a loss, the pair that adds most to it

    @classmethod
    def of(cls, learner: LearnerResults, optimum: Optimum) -> "Mistakes":
        graph, acting = optimum.mdp.graph, optimum.mdp.graph.acting
        lost = np.minimum(optimum.gaps, _HUGE) * np.asarray(learner.runs[0].policy) * acting[graph.state_of_pair]
        loss = np.where(acting, totals(graph.state_of_pair, lost, graph.states), np.nan)
        return cls(np.where(loss > _HUGE**0.5, np.inf, loss), np.flatnonzero(first_best(graph, lost) & (lost > 0)))

    @property
    def extent(self) -> str:
        return f"{len(self.pairs):,} of {(~np.isnan(self.loss)).sum():,} states"
