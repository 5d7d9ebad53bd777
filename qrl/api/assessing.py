"""What a given policy is worth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qrl.analysis.scoring import ScoreScale
from qrl.api.advice import Recommendation
from qrl.api.runs import Runs
from qrl.api.trees import Tree
from qrl.config.candidates import fixed_candidates
from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.user_code import Code
from qrl.planning.long_run import evaluation_of
from qrl.policies.assessment import AssessedPolicy, Assessment
from qrl.policies.evaluation import assess_live, assess_on_table, with_returns
from qrl.policies.forms import on_table
from qrl.reporting.decision import worth
from qrl.reporting.tables.policies import summary_rows
from qrl.reporting.units import Units
from qrl.stages.assess_policy import assess_policy
from qrl.stages.probe_simulator import probe_simulator
from qrl.study.task import Live, Task, as_task


@dataclass(frozen=True, repr=False)
class Assessed:
    task: Task | Live
    name: str
    description: str
    assessment: Assessment
    given: dict[str, Any] | None = None  # its keywords, if it was made as in a config

    @property
    def value(self) -> float:
        return self.assessment.value

    @property
    def low(self) -> float:
        return self.assessment.low

    @property
    def high(self) -> float:
        return self.assessment.high

    @property
    def doubly_robust(self) -> list[float] | None:
        """On a log with propensities, a second estimate: its value, low and high."""
        return self.assessment.doubly_robust

    @property
    def score(self) -> float:
        return self._scale.score_of(self.value)

    @property
    def returns(self) -> Floats:
        return np.asarray(self.results.assessment.returns)

    @property
    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(summary_rows(self.task.settings.kind, [self.results], self._scale, Units.of(self._mdp)))

    @cached_property
    def results(self) -> AssessedPolicy:
        found = self.assessment if self.assessment.returns is not None else with_returns(self.assessment, self._mdp)
        return AssessedPolicy(self.name, self.description, found)

    @property
    def _mdp(self) -> MDP | None:
        return None if isinstance(self.task, Live) else self.task

    @cached_property
    def _scale(self) -> ScoreScale:
        task = self.task
        return probe_simulator(task.settings).scale if isinstance(task, Live) else ScoreScale.of(task.optimum)

    def __repr__(self) -> str:
        return f"Assessed({self.name} {worth(self.assessment, Units.of(self._mdp))})"


def assess(task: MDP | Live, policy: Any = None, name: str | None = None) -> Assessed:
    """Finds what a policy is worth from the start: exactly on a table, and with an interval on a log or a live task.

    Parameters
    ----------
    policy
        A function from a state to an action, both as the task has them; a dict or a data frame of states and actions;
        an agent; a tree; an object with `predict`; or what `solve`, `learn` or `recommend` returned. A function may
        return a dict of the actions' probabilities, and may take `legal` and `time`. By default the random policy.
    name
        For tables and figures. By default the function's.

    Returns
    -------
    `.value`, and its 95% interval from `.low` to `.high`. They are rewards, so a cost is negative. `.score` is 1 for an
    optimal policy, and `.returns` has those of sampled episodes. `qrl.plot` and `qrl.report` take the result.

    Examples
    --------
    >>> def outcomes(worn):
    ...     return {"run": [(0.5, worn, -worn), (0.5, min(worn + 1, 9), -worn)], "mend": [(1, 0, -5)]}
    >>> task = qrl.environment(kind="python", function=outcomes, starts=[0], criterion="average")
    >>> qrl.assess(task, lambda worn: "mend" if worn > 1 else "run", name="today")
    Assessed(today costs 1.4 a period)
    """
    task = as_task(task)
    usual = policy.name if isinstance(policy, Runs) else "tree" if isinstance(policy, Tree) else "policy"
    name = str(name or getattr(policy, "__name__", usual).strip("<>"))
    policy = _unwrapped(policy)
    with Code().running("policy"):
        found = (
            assess_live(policy, task.settings)
            if isinstance(task, Live)
            else assess_on_table(policy, task, task.settings)
        )
    return Assessed(task, name, "A policy given in Python", found)


def assess_fixed(task: Task | Live, name: str | None, settings: dict[str, Any]) -> Assessed:
    """The keywords are those of `method: fixed` in a config."""
    candidates = fixed_candidates(settings)
    if candidates[0].only is not None:
        raise InputError("only: there is one task here, so leave it out")
    found = assess_policy(candidates, task.settings, None if isinstance(task, Live) else task, None)
    return Assessed(task, str(name or "fixed"), candidates[0].describe(), found, settings)


def evaluate(task: MDP, policy: Any = None) -> Floats:
    """Works out each state's exact value under a policy, as an array of shape (states,).

    Under `criterion="average"` that is each state's long-run reward a step.

    Parameters
    ----------
    policy
        Anything that `assess` takes, and by default the uniform random policy. It must cover every state. A plain array
        holds an action for each state, or weights of shape (states, actions).

    Examples
    --------
    >>> task = qrl.environment(kind="hanoi", disks=1, discount=1)
    >>> task.start_value(qrl.evaluate(task))
    -2.0
    """
    task = Task.of(task)
    with Code().running("policy"):
        given = on_table(_unwrapped(policy), task, task.settings, everywhere=True)
    return evaluation_of(task).values(given.probabilities)


def _unwrapped(policy: Any) -> Any:
    """Runs stand for what their first seed learned."""
    if isinstance(policy, Runs):
        return policy.agent() if isinstance(policy.task, Live) else policy.policy()
    return policy.policy if isinstance(policy, Recommendation | Tree) else policy
