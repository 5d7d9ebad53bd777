"""Fitted λ-policy iteration in the model (Bertsekas and Ioffe, 1996).

Each iteration follows the greedy policy from states that were seen and from the starts, and fits V to the λ-returns
by least squares. Such iterations need not improve. So each policy is also tried for whole episodes in the model,
on the same random numbers, and the best so far is the one that acts. Half of those trials have no noise: much of
that is only the model's error, and must not be what frees a policy that is stuck.
"""

import numpy as np

from qrl.agents.common.fourier_features import Basis, features_of
from qrl.agents.common.transitions import Transitions
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.model import Model, without_chance
from qrl.agents.qualitative.continuous.rollouts import Rollouts, Values, roll_out
from qrl.core.arrays import Floats
from qrl.simulation.rng import new_rng_state


def blank_values(steps: Transitions, discount: float, rng: np.random.Generator) -> Values:
    """Returns values of 0, on a basis that covers the steps."""
    observations = np.vstack([steps.before, steps.after])
    basis = Basis.drawn(observations, CONSTANTS.value_features, CONSTANTS.finest_value * observations.shape[1], rng)
    going, last = steps.reward[~steps.terminated], steps.reward[steps.terminated]
    worst = going.min(initial=0) / (1 - discount) + last.min(initial=0)
    best = going.max(initial=0) / (1 - discount) + last.max(initial=0)
    return Values(basis, np.zeros(basis.size, np.float32), discount, float(worst), float(best))


def improve(
    model: Model, blank: Values, last: Values, seen: Floats, starts: Floats, longest: int, rng: np.random.Generator
) -> Values:
    """Returns the values with the best policy, which may still be the `last` round's. `longest` bounds a trial."""
    trial_starts, trial_rng_state = rng.choice(starts, CONSTANTS.trials), new_rng_state(rng)
    trial_steps = int(min(longest, 5 / (1 - blank.discount)))
    trial_models = model, without_chance(model)

    def on_trial(values: Values) -> Rollouts:
        parts = (
            roll_out(each, values, trial_starts, trial_steps, CONSTANTS.lambda_, trial_rng_state.copy())
            for each in trial_models
        )
        return Rollouts._make(map(np.concatenate, zip(*parts, strict=True)))

    values = last._replace(worst=blank.worst, best=blank.best)
    trial, size = on_trial(values), blank.basis.size
    best, record, gram, moments = values, trial.earned.mean(), np.zeros((size, size)), np.zeros(size)
    for _ in range(CONSTANTS.iterations):
        anywhere = rng.choice(seen, CONSTANTS.rollouts)
        around = roll_out(model, values, anywhere, CONSTANTS.rollout_steps, CONSTANTS.lambda_, new_rng_state(rng))
        observations, returns = map(
            np.concatenate, zip(_sample(trial, 1 / 4, rng), _sample(around, 3 / 4, rng), strict=True)
        )
        features = features_of(blank.basis, observations)
        returns = np.clip(returns, blank.worst, blank.best)
        weighted = features * (_relevance(returns, trial.returns) / len(returns)).astype(np.float32)[:, None]
        gram, moments = CONSTANTS.memory * gram + weighted.T @ features, CONSTANTS.memory * moments + returns @ weighted
        weights = np.linalg.solve(gram + CONSTANTS.value_ridge * np.eye(size), moments)
        values = blank._replace(weights=weights.astype(np.float32))
        trial = on_trial(values)
        if trial.earned.mean() >= record:
            best, record = values, trial.earned.mean()
    return best


def _relevance(returns: Floats, own: Floats) -> Floats:
    """Returns that lie far below the policy's `own` count for less, or their errors would swamp its choices."""
    usual = np.median(own)
    unit = 2 * np.quantile(np.abs(own - usual), 0.9) + abs(usual) / 20 + 1e-9
    return 1 / (1 + (np.minimum(returns - usual, 0) / unit) ** 2)


def _sample(rollouts: Rollouts, share: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    chosen = rng.integers(len(rollouts.observations), size=int(share * CONSTANTS.fitted_states))
    return rollouts.observations[chosen], rollouts.returns[chosen]
