"""The terms in which a task's values are reported: as rewards or as costs, and in all or a period."""

from typing import NamedTuple, TypeVar

import numpy as np

from qrl.analysis.statistics import Estimate
from qrl.core.mdp import MDP
from qrl.core.words import Number, number

_Values = TypeVar("_Values", bound=Number)


class Units(NamedTuple):
    in_costs: bool = False
    per: str = ""  # what a value is earned in, as in " a period"

    @classmethod
    def of(cls, mdp: MDP | None) -> "Units":
        """A live task has no model."""
        return cls(per=" an episode") if mdp is None else cls(mdp.in_costs, " a period" * (mdp.criterion == "average"))

    @property
    def noun(self) -> str:
        return "cost" if self.in_costs else "reward" if self.per else "value"

    @property
    def verb(self) -> str:
        return "costs" if self.in_costs else "earns" if self.per else "is worth"

    @property
    def label(self) -> str:
        return self.noun + self.per

    def signed(self, values: _Values) -> _Values:
        return 0 - values if self.in_costs else values  # type: ignore[return-value]

    def estimate(self, value: Number, low: Number, high: Number) -> Estimate:
        return Estimate(*self.signed(np.array([value, high, low] if self.in_costs else [value, low, high])))

    def number(self, value: Number, digits: int = 4) -> str:
        return number(self.signed(value), digits)
