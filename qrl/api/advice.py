"""Advice from a log."""

from dataclasses import dataclass

import pandas as pd

from qrl.analysis.advice import advise
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.words import number
from qrl.reporting.tables.states import recommended_policy
from qrl.study.task import Task


@dataclass(frozen=True, repr=False)
class Recommendation:
    policy: pd.DataFrame  # state, action, probability, and the count of logged steps
    value: float  # of this very policy, from the start
    low: float  # the ends of its 95% interval
    high: float
    behaviour_value: float  # of choosing as the log did
    doubly_robust: list[float] | None  # with propensities, a second estimate: its value, low and high

    def __repr__(self) -> str:
        interval = f"95% interval {number(self.low)} to {number(self.high)}"
        behaviour = f"the behaviour is worth {number(self.behaviour_value)}"
        return f"Recommendation(worth {number(self.value)}, {interval}; {behaviour})"


def recommend(task: MDP) -> Recommendation:
    """Advises on a task of `kind="log"`, leaving the logged behaviour only where the evidence supports that.

    The result has `.policy`, a data frame with the columns state, action, probability and count. `.value` is that
    policy's estimated value, `.low` and `.high` are the ends of its 95% interval, and `.behaviour_value` is what the
    logged behaviour is worth. All are void if whoever acted knew something that the state leaves out. With a column
    `propensity`, `.doubly_robust` has a second value, low and high, which do not need that to hold.

    Examples
    --------
    >>> import pandas as pd
    >>> steps = [("ill", "rest", 1, "well"), ("ill", "work", 0, "well")] * 50
    >>> log = pd.DataFrame(steps, columns=["state", "action", "reward", "next_state"])
    >>> qrl.recommend(qrl.environment(kind="log", data=log)).policy.probability.tolist()
    [1.0, 0.0]
    """
    if (task := Task.of(task)).logged is None:
        raise InputError(
            'task: advice needs a task of kind="log". Where the model is known, qrl.solve gives the optimum'
        )
    advice = advise(task)
    return Recommendation(
        recommended_policy(task, advice),
        advice.value,
        advice.low,
        advice.high,
        advice.behaviour_value,
        advice.doubly_robust,
    )
