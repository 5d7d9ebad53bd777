"""What was found out about a policy that does not learn."""

from dataclasses import dataclass, field
from typing import Any

from qrl.core.arrays import Floats

REFERENCES = OPTIMAL, RECOMMENDED, LOGGED = "best policy", "recommended policy", "logged behaviour"


@dataclass(frozen=True)
class Untried:
    """A state in which the policy does what the log never did."""

    state: int
    actions: list[str]
    share: float  # of all the times that it first leaves the log


@dataclass(frozen=True)
class Assessment:
    value: float
    low: float  # the ends of its 95% interval, which equal the value if that is exact
    high: float
    policy: Floats | None = None  # on a table, each pair's probability
    returns: Floats | None = None  # of sampled episodes
    untried: list[Untried] = field(default_factory=list)  # the likeliest first
    untried_states: int = 0  # of which those are the first
    chosen: dict[str, Any] = field(default_factory=dict)  # the settings in which the best candidate differs from others
    doubly_robust: list[float] | None = None  # on a log with propensities: the value, and the ends of its interval


@dataclass(frozen=True)
class AssessedPolicy:
    name: str
    description: str
    assessment: Assessment
