"""Which policy to stand by, judged by real episodes.

A model may prefer a policy that then does worse. That one still gets its turn, since its steps are what mends the
model. But the agent's answer stays with the best so far, for as long as all that came later are clearly behind it.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.qualitative.continuous.planning import Plan
from qrl.agents.saving import stored
from qrl.core.arrays import Floats

_FEWEST, _LATEST = 3, 10  # episodes: that prove anything, and that speak for the later policies
_CLEAR = 1.5  # standard errors


@stored("plan returns later")
class Record(NamedTuple):
    plan: Plan  # the one that has earned most in fact
    returns: Floats  # of its episodes
    later: Floats  # of the latest ones since

    def after(self, plan: Plan, returns: Floats) -> "Record":
        """Takes in the episodes of a plan whose turn is over."""
        if len(returns) >= _FEWEST and (not len(self.returns) or returns.mean() >= self.returns.mean()):
            return Record(plan, returns, np.zeros(0))
        return self._replace(later=self._later_with(returns))

    def is_ahead_of(self, returns: Floats) -> bool:
        """`returns` are those of the plan whose turn it is."""
        own, later = self.returns, self._later_with(returns)
        if not (len(own) and len(later)):
            return False
        spread = np.append(own - own.mean(), later - later.mean()).std(ddof=2)
        return bool(own.mean() - later.mean() > _CLEAR * spread * np.sqrt(1 / len(own) + 1 / len(later)))

    def _later_with(self, returns: Floats) -> Floats:
        return np.append(self.later, returns)[-_LATEST:]
