"""What a task's variables say about its rewards. Both functions change an estimate in place."""

import numpy as np

from qrl.arrays import Floats
from qrl.learning.counts import TransitionCounts
from qrl.learning.discrete.constants import CONSTANTS
from qrl.learning.fourier_features import Basis, features_of
from qrl.learning.qualitative.evidence import gather
from qrl.learning.qualitative.posterior import Estimate
from qrl.learning.ridge import deviations, ridge


def try_linear_rewards(estimate: Estimate, points: Floats, actions: int) -> None:
    """One more hypothesis for the rewards of unseen outcomes, which they follow if it predicts the seen ones best."""
    graph, rewards = estimate.model.graph, estimate.rewards
    rows = np.flatnonzero((estimate.steps > 0)[graph.pair_of_outcome] & ~graph.ends)
    seen = rewards.seen[rows]
    if seen.sum() < 2:
        return
    scaled, paid = (points - points.mean(axis=0)) / deviations(points), rewards.mean[rows[seen]]
    action = graph.action[graph.pair_of_outcome[rows]]
    inputs = np.column_stack([scaled[graph.origin[rows]], scaled[graph.successor[rows]], np.eye(actions)[action]])
    weights, errors = ridge(inputs[seen], paid[:, None] - paid.mean(), np.ones(len(paid)))
    error = (errors**2).mean() + paid.var() / len(paid)
    better = ~seen & (error < rewards.variance[rows])
    estimate.model.reward[rows[better]] = rewards.mean[rows[better]] = inputs[better] @ weights[:, 0] + paid.mean()
    rewards.variance[rows[better]] = error


def smooth_noisy_rewards(estimate: Estimate, points: Floats, counts: TransitionCounts) -> None:
    """Where an action's rewards are noisy, a smooth fit over the other states is each outcome's prior.

    r = own + λ × (fit - own),   λ = (noise / n) / (noise / n + what the fit misses beyond the noise)
    """
    graph, rewards = estimate.model.graph, estimate.rewards
    times, total, squares, _ = gather(graph, counts)
    kind = 2 * graph.action[graph.pair_of_outcome] + graph.ends
    noisy = times * squares > total**2 * (1 + 1e-9)
    for chosen in np.flatnonzero(np.bincount(kind, noisy) >= CONSTANTS.fewest_noisy):
        rows = np.flatnonzero((kind == chosen) & (times > 0))
        inputs = np.column_stack([points[graph.origin[rows]], points[graph.successor[rows]]])
        basis = Basis.drawn(inputs, CONSTANTS.reward_features, CONSTANTS.finest_reward, np.random.default_rng(0))
        own, error = total[rows] / times[rows], rewards.noise[rows] / times[rows]
        weight, unit = 1 / (error + np.median(error)), own.std() or 1.0
        scaled = (own[:, None] - own.mean()) / unit
        missed = unit * ridge(features_of(basis, inputs).astype(float), scaled, weight / weight.mean())[1][:, 0]
        spread = max(np.average(missed**2 - error, weights=weight**2), np.median(error) / CONSTANTS.fit_worth)
        estimate.model.reward[rows] = rewards.mean[rows] = own - missed * error / (error + spread)
