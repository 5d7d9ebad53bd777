"""Learning in a merged model whose clusters are split again as it goes on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from qrl.abstraction.merged import Merged
from qrl.abstraction.refinement import refined
from qrl.agents.common.q_table import QTableAgent
from qrl.core.arrays import Floats
from qrl.core.mdp import MDP
from qrl.runs.table import TableTraining
from qrl.simulation.monitor import EpisodeStatistics, Monitor

_STEPS = 2.0  # for each merged pair, between two looks at the clusters
_PATIENCE = 1.5  # by which that grows after a look that splits nothing


@dataclass(kw_only=True)
class RefiningTraining(TableTraining):
    merged: Merged
    manual: Floats | None  # the manual reward of each original pair
    agent_in: Callable[[MDP, Floats, Floats | None, int], QTableAgent]  # from values, manual reward and past episodes
    monitor_in: Callable[[MDP, EpisodeStatistics], Monitor]
    wait: float = _STEPS

    def __post_init__(self) -> None:
        self._due = self._next_look()

    def advance(self, until: int) -> bool:
        changed = False
        while self._due < until:
            changed |= super().advance(self._due)
            if (found := refined(self.merged, self._core.table.q)) is None:
                self.wait *= _PATIENCE
            else:
                self._move_to(*found)
            self._due = self._next_look()
        return super().advance(until) or changed

    def _move_to(self, finer: Merged, q: Floats) -> None:
        """Step sizes go on from where they were."""
        visits, past = self.merged.lift(self._core.sizes.visits), self.monitor.statistics()
        manual = None if self.manual is None else finer.mean(self.manual)
        self.merged, self.agent = finer, self.agent_in(finer.mdp, q, manual, past.episodes)
        self._core.sizes.visits[:] = finer.mean(visits.astype(float))
        self.monitor = self.monitor_in(finer.mdp, past)

    @property
    def _core(self) -> Any:
        assert isinstance(self.agent, QTableAgent)
        return self.agent.core

    def _next_look(self) -> int:
        return self.monitor.steps + int(np.ceil(self.wait * self.merged.first_pair[-1]))
