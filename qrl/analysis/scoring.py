"""The scale that turns a policy's value into a score, and says whether it solves the task.

    scale = min(optimal value - random policy's value, turnover)
    score = max(0, 1 - (optimal value - value) / scale)

The turnover is the optimal policy's expected discounted sum of |reward|. Without that cap, one large
penalty would ruin the random policy and so excuse any loss.
"""

from dataclasses import dataclass, replace

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.errors import InputError
from qrl.planning.long_run import evaluation_of
from qrl.planning.optimum import ROUNDING, Optimum
from qrl.planning.policy_iteration import TRY_AVERAGE
from qrl.planning.solve import solve

SOLVED = 0.98  # the least score that solves a task
TOO_SHORT = (
    "The discount is too short for this task: from the start, the optimal and the random policy have "
    "the same value in floating point, so nothing can be called solved. Raise it, or set it to 1."
)


@dataclass(frozen=True)
class ScoreScale:
    optimal: float
    random: float
    size: float
    resolution: float  # values closer than this cannot be told apart
    optimal_steps: float
    too_short: bool  # choices matter, but the discount hides them from the start
    solved_at: float = SOLVED

    @classmethod
    def up_to(cls, target: float, random: float) -> "ScoreScale":
        """On a live task the target stands in for the optimum, and must be reached. It is NaN if there is none."""
        return cls(target, random, max(target - random, 0.0), 0.0, np.nan, False, solved_at=1.0)

    @classmethod
    def of(cls, optimum: Optimum) -> "ScoreScale":
        mdp, graph = optimum.mdp, optimum.mdp.graph
        optimal = optimum.start_value
        require_finite(optimum)
        if (
            mdp.criterion == "discounted"
            and optimum.rounding > 1e-3 * np.abs(optimum.values[np.isfinite(optimum.values)]).max()
        ):
            raise InputError("discount: episodes are so long that rounding could hide a better policy; lower it")
        evaluator = evaluation_of(mdp)
        random = evaluator.start_value(graph.evenly(np.ones(graph.pairs, bool)))
        choices_matter = (~optimum.tied & graph.reachable[graph.state_of_pair]).any()
        resolution = optimum.remainder + (ROUNDING if choices_matter else 1e-8) * abs(optimal)
        scale = min(optimal - random, turnover(optimum))
        is_discounted = mdp.criterion == "discounted" and mdp.discount < 1
        too_short = is_discounted and choices_matter and (1 - SOLVED) * (optimal - random) <= resolution
        steps = mdp.start_value(evaluator.episode_lengths(graph.evenly(optimum.best)))
        return cls(optimal, random, scale if resolution < scale < np.inf else 0.0, resolution, steps, bool(too_short))

    @property
    def has_scores(self) -> bool:
        return not (self.too_short or np.isnan(self.optimal))

    def score(self, values: Floats) -> Floats:
        """A score is from 0 to 1, or NaN where there are none. On a scale of 0, any loss scores 0."""
        if not self.has_scores:
            return np.full(np.shape(values), np.nan)
        loss = self.optimal - values
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(loss <= self.resolution, 1.0, np.maximum(1 - loss / self.size, 0).round(12))

    def score_of(self, value: float) -> float:
        return float(self.score(np.array(value)))

    def solved(self, values: Floats) -> Bools:
        return self.score(values) >= self.solved_at

    def solved_from(self, values: Floats) -> Ints:
        """Returns the first checkpoint from which a curve, the last axis, stays solved, or else its length."""
        return (~self.solved(values) * np.arange(1, values.shape[-1] + 1)).max(axis=-1)

    def when_solved(self, curve: np.ndarray, column: str = "step") -> float:
        return float(np.append(curve[column], np.inf)[self.solved_from(curve["value"])])


def turnover(optimum: Optimum) -> float:
    """Where several policies are optimal, it is the least of theirs."""
    mdp = optimum.mdp.restricted(optimum.best)
    least, greatest = mdp.reward_bounds
    if least >= 0 or greatest <= 0:
        return abs(optimum.start_value)
    return -solve(replace(mdp, reward=-np.abs(mdp.reward))).start_value


def require_finite(optimum: Optimum) -> None:
    if optimum.start_value == -np.inf:
        name = optimum.mdp.first_name(optimum.mdp.graph.starts & np.isinf(optimum.values))
        raise InputError(
            f"discount: at 1, every policy from the start state {name!r} risks losing for ever. {TRY_AVERAGE}"
        )


def require_long_enough(episode_limit: int, optimum: Optimum, scale: ScoreScale) -> None:
    """Refuses a limit that hides from every learner a part of what the optimal policy is paid."""
    mdp, graph = optimum.mdp, optimum.mdp.graph
    hidden = graph.reachable & (graph.start_distance >= episode_limit) & ~graph.terminal
    if not hidden.any() or optimum.tied.all():
        return
    beyond = replace(mdp, reward=np.abs(mdp.reward) * hidden[graph.origin])
    if evaluation_of(beyond).start_value(graph.evenly(optimum.best)) > (1 - SOLVED) * scale.size:
        raise InputError(
            f"episode_limit: {episode_limit:,} steps are too few to reach what the optimal policy earns. Raise it, or "
            "set horizon if the task itself ends after that many steps"
        )
