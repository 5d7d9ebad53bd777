"""Optimal values, and the policies that attain them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.mdp import MDP
from qrl.planning.backups import action_values
from qrl.planning.end_components import first_best, progress, staying

ROUNDING = 1e-12  # action values closer than this share of their size are equal


class NamedActions(np.ndarray):
    """An action for each state. It and its copies remember their task, so that another task can match them by name."""

    mdp: MDP

    def __array_finalize__(self, source: Any) -> None:
        self.mdp = getattr(source, "mdp", None)  # type: ignore[assignment]

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    mdp: MDP
    values: Floats
    remainder: float  # bounds what more iterations would change
    horizon: float  # the steps over which an error in one backup can add up
    method: str  # that found the values
    iterations: int
    attaining: Bools | None = None  # the pairs of an optimal policy, where rounding makes worse ones tie with them

    @property
    def rounding(self) -> float:
        return float(np.finfo(float).eps * np.abs(self.values[np.isfinite(self.values)]).max(initial=0) * self.horizon)

    @property
    def error_bound(self) -> float:
        """It holds for every state's value."""
        return self.remainder + self.rounding

    @property
    def start_value(self) -> float:
        return self.mdp.start_value(self.values)

    @cached_property
    def q(self) -> Floats:
        return action_values(self.mdp, self.values)

    @cached_property
    def tied(self) -> Bools:
        """The pairs whose value cannot be told from the best."""
        graph = self.mdp.graph
        best = graph.best_value(self.q)[graph.state_of_pair]
        return self.q >= best - 2 * self.remainder - ROUNDING * np.abs(best)

    @cached_property
    def gaps(self) -> Floats:
        """V*(s) - Q*(s, a): what each pair loses if the optimal policy follows it."""
        graph = self.mdp.graph
        return np.subtract(
            graph.best_value(self.q)[graph.state_of_pair], self.q, np.zeros(graph.pairs), where=~self.tied
        )

    @cached_property
    def best(self) -> Bools:
        """The optimal pairs: any choice among them is an optimal policy.

        At discount 1 a free loop ties with the way out but never collects, so it is left out.
        """
        if self.attaining is not None:
            return self.attaining
        if self.mdp.discount < 1:
            return self.tied
        graph = self.mdp.graph
        nearer = self._progress > 0
        idles = staying(graph, self.tied) & ~nearer & graph.any_pair(nearer)[graph.state_of_pair]
        return self.tied & (~idles | self._resting)

    @cached_property
    def policy(self) -> Ints:
        """An optimal action for each state, and -1 in terminal states."""
        graph = self.mdp.graph
        chosen = first_best(graph, self.best * (1 + self._progress))
        actions = np.full(graph.states, -1)
        actions[graph.state_of_pair[chosen]] = graph.action[chosen]
        named = actions.view(NamedActions)
        named.mdp = self.mdp
        return named

    @property
    def probabilities(self) -> Floats:
        """Each pair's under `policy`."""
        graph = self.mdp.graph
        return (np.asarray(self.policy)[graph.state_of_pair] == graph.action).astype(float)

    @cached_property
    def _resting(self) -> Bools:
        """The free loops that are as good as it gets."""
        graph = self.mdp.graph
        return staying(graph, self.tied & (self.q == 0) & (self.mdp.expected(self.mdp.reward) == 0))

    @cached_property
    def _progress(self) -> Floats:
        return progress(self.mdp, self.tied, self._resting)

    def __repr__(self) -> str:
        return (
            f"Optimum(start_value={self.start_value:.8g}, error_bound={self.error_bound:.1g}, method={self.method!r})"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AverageOptimum(Optimum):
    """Its `values` are the bias, and its error bound is that of each state's `gain`."""

    gain: Floats

    @property
    def start_value(self) -> float:
        return self.mdp.start_value(self.gain)

    @cached_property
    def gain_lost(self) -> Floats:
        """g(s) - Σ p(s' | s, a) g(s'), for each pair. However seldom a pair leads to a lower gain, that counts."""
        mdp, graph = self.mdp, self.mdp.graph
        noise = 1e-10 * np.abs(mdp.reward_bounds).max()
        if np.ptp(self.gain) <= noise and not graph.ends.any():
            return np.zeros(graph.pairs)
        fall = self.gain[graph.origin] - np.where(graph.ends, 0, mdp.with_redraw(self.gain)[graph.successor])
        fall[np.abs(fall) <= noise] = 0
        lost = mdp.expected(fall)
        return np.where(np.abs(lost) > noise * mdp.expected(fall != 0), lost, 0)

    @cached_property
    def q(self) -> Floats:
        """r - g + P h, and -inf for a pair that lowers the gain."""
        q = action_values(self.mdp.with_discount(1.0), self.values) - self.gain[self.mdp.graph.state_of_pair]
        return np.where(self.gain_lost > 0, -np.inf, q)

    @cached_property
    def best(self) -> Bools:
        return self.tied
