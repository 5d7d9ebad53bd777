"""The yardstick that turns a policy's value into a score, and says whether it solves the task."""

from dataclasses import dataclass

import numpy as np

from qrl.arrays import Bools, Floats
from qrl.errors import InputError
from qrl.planning.evaluation import Evaluator
from qrl.planning.optimum import ROUNDING, Optimum

SOLVED_REGRET = 0.02  # of the task's scale
TOO_SHORT = (
    "The discount is too short for this task: from the start, the optimal and the random policy have "
    "the same value in floating point, so nothing can be called solved. Raise it, or set it to 1."
)


@dataclass(frozen=True)
class Yardstick:
    optimal: float
    random: float
    scale: float
    resolution: float  # values closer than this cannot be told apart
    optimal_steps: float
    too_short: bool  # choices matter, but the discount hides them from the start

    @classmethod
    def of(cls, optimum: Optimum) -> "Yardstick":
        mdp, graph = optimum.mdp, optimum.mdp.graph
        optimal = optimum.start_value
        if optimal == -np.inf:
            name = mdp.first_name(graph.starts & np.isinf(optimum.values))
            raise InputError(f"discount: at 1, every policy from the start state {name!r} risks losing for ever")
        evaluator = Evaluator(mdp)
        random = evaluator.start_value(graph.evenly(np.ones(graph.pairs, bool)))
        choices_matter = (~optimum.tied & graph.reachable[graph.state_of_pair]).any()
        resolution = optimum.error_bound + (ROUNDING if choices_matter else 1e-8) * abs(optimal)
        scale = optimal - random
        if graph.ends.any():
            # A random walk can be so bad that 2% of the gap would excuse anything.
            spread = np.ptp([0, optimum.values[graph.starts].min(), optimum.values[graph.reachable].max()])
            scale = min(scale, float(spread))
        too_short = choices_matter and SOLVED_REGRET * (optimal - random) <= resolution
        steps = mdp.start_value(evaluator.episode_lengths(graph.evenly(optimum.best)))
        return cls(optimal, random, scale, resolution, steps, bool(too_short))

    @property
    def has_scores(self) -> bool:
        return not self.too_short and self.random > -np.inf

    def score(self, values: Floats) -> Floats:
        """0 for the random policy or worse, 1 for the optimum, and NaN where there is no such scale."""
        if not self.has_scores:
            return np.full(np.shape(values), np.nan)
        if self.optimal - self.random <= self.resolution:
            return self.solved(values).astype(float)
        return np.clip((values - self.random) / (self.optimal - self.random), 0, 1)

    def solved(self, values: Floats) -> Bools:
        return (self.optimal - values <= SOLVED_REGRET * max(self.scale, 0) + self.resolution) & (not self.too_short)

    def solved_from(self, values: Floats) -> int:
        """The first checkpoint from which a curve stays solved; past its end if it is not solved at last."""
        return int(np.flatnonzero(~self.solved(values)).max(initial=-1)) + 1

    def when_solved(self, curve: np.ndarray, column: str = "step") -> float:
        return float(np.append(curve[column], np.inf)[self.solved_from(curve["value"])])
