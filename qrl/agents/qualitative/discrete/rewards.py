"""What a task's variables say about its rewards. Both functions change an estimate in place."""

import numpy as np

from qrl.agents.common.counts import TransitionCounts
from qrl.agents.common.fourier_features import Basis
from qrl.agents.common.ridge import deviations, ridge
from qrl.agents.qualitative.discrete.constants import CONSTANTS
from qrl.agents.qualitative.tabular.evidence import gather
from qrl.agents.qualitative.tabular.rewards import Estimate
from qrl.core.arrays import Floats


def try_linear_rewards(estimate: Estimate, observations: Floats, actions: int) -> None:
    """Unseen outcomes follow a linear fit of the rewards, if that predicts the seen ones best."""
    graph, rewards = estimate.model.graph, estimate.rewards
    rows = np.flatnonzero((estimate.steps > 0)[graph.pair_of_outcome] & ~graph.ends)
    seen = rewards.seen[rows]
    if seen.sum() < 2:
        return
    scaled, paid = (observations - observations.mean(axis=0)) / deviations(observations), rewards.mean[rows[seen]]
    action = graph.action[graph.pair_of_outcome[rows]]
    inputs = np.column_stack([scaled[graph.origin[rows]], scaled[graph.successor[rows]], np.eye(actions)[action]])
    weights, errors = ridge(inputs[seen], paid[:, None] - paid.mean(), np.ones(len(paid)))
    error = (errors**2).mean() + paid.var() / len(paid)
    better = ~seen & (error < rewards.variance[rows])
    estimate.model.reward[rows[better]] = rewards.mean[rows[better]] = inputs[better] @ weights[:, 0] + paid.mean()
    rewards.variance[rows[better]] = error


def smooth_noisy_rewards(estimate: Estimate, observations: Floats, counts: TransitionCounts) -> None:
    """Where an action's rewards are noisy, a smooth fit over the other states is each outcome's prior.

    r = own + λ × (fit - own),   λ = (noise / n) / (noise / n + what the fit misses beyond the noise)
    """
    graph, rewards = estimate.model.graph, estimate.rewards
    times, total, squares, _ = gather(graph, counts)
    kind = 2 * graph.action[graph.pair_of_outcome] + graph.ends
    noisy = times * squares > total**2 * (1 + 1e-9)
    for chosen in np.flatnonzero(np.bincount(kind, noisy) >= CONSTANTS.fewest_noisy):
        rows = np.flatnonzero((kind == chosen) & (times > 0))
        inputs = np.column_stack([observations[graph.origin[rows]], observations[graph.successor[rows]]])
        basis = Basis.drawn(inputs, CONSTANTS.reward_features, CONSTANTS.finest_reward, np.random.default_rng(0))
        own, error = total[rows] / times[rows], rewards.noise[rows] / times[rows]
        weight, unit = 1 / (error + np.median(error)), own.std() or 1.0
        scaled = (own[:, None] - own.mean()) / unit
        missed = unit * ridge(basis.features(inputs) * basis.amplitude, scaled, weight / weight.mean())[1][:, 0]
        spread = max(np.average(missed**2 - error, weights=weight**2), np.median(error) / CONSTANTS.fit_worth)
        estimate.model.reward[rows] = rewards.mean[rows] = own - missed * error / (error + spread)
