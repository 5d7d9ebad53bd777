"""Policy iteration in the model, with a value and a policy that are both linear in the features.

    G_t     = r_t + discount × (1 - chance of termination) × [(1 - λ) V(x_t+1) + λ G_t+1]
    Q(x, a) = r + discount × (1 - chance of termination) × V(x')

Each iteration follows the policy, and fits V to the λ-returns G (Sutton and Barto, 2018, chapter 12). It then backs up
every action, and fits the policy's scores to the advantages Q - mean Q of this iteration and the earlier ones. That
average moves the policy in small steps, as in Politex (Abbasi-Yadkori et al., 2019). V is fitted as its distance from
-Φ, the potential in the model's rewards, which spares the fit the steepest part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qrl.agents.common.fourier_features import Basis
from qrl.agents.qualitative.continuous.averaging import FadingFit
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.model import Model, States, Step
from qrl.agents.saving import stored
from qrl.core.arrays import Floats, Ints, Singles
from qrl.core.mdp import DEFAULT_DISCOUNT

_EVERY = 4  # one rollout in so many begins at a start, and one step in so many is fitted, as the next is nearly alike
_FIRST_PENALTY = 1e-4
_NEGLIGIBLE = 0.01  # the weight at which a trial stops


@stored("basis value scores penalties")
class Plan(NamedTuple):
    basis: Basis
    value: Singles  # the weights of V
    scores: Singles  # those of the policy, indexed [feature, action]
    penalties: Floats  # with which the two were fitted

    @classmethod
    def blank(cls, basis: Basis, actions: int) -> "Plan":
        scores = np.zeros((len(basis.amplitude), actions), np.float32)
        return cls(basis, scores[:, 0].copy(), scores, np.full(2, _FIRST_PENALTY))

    def action_values(self, observations: Floats) -> Floats:
        features = self.basis.features(observations)
        scores = (features @ self.scores).astype(float)
        return (features @ self.value)[:, None] + (scores - scores.max(axis=1, keepdims=True))


class Planner:
    def __init__(self, model: Model, starts: Floats, discount: float, rng: np.random.Generator) -> None:
        self.model, self.starts, self.discount, self.rng = model, starts, discount, rng
        # Unless the task is meant to be short-sighted, trials are not discounted, or a late failure would not show.
        self.trial_discount = 1 if discount >= DEFAULT_DISCOUNT else discount
        reward, terminated = model.steps.reward, model.steps.terminated
        going, last = reward[~terminated], reward[terminated]
        self._least = going.min(initial=0) / (1 - discount) + last.min(initial=0)
        self._greatest = going.max(initial=0) / (1 - discount) + last.max(initial=0)
        self._poor_step, self._worst_end = min(np.quantile(reward, 0.25), 0), last.min(initial=0)

    def iterations(self, last: Plan) -> Iterator[Plan]:
        """Goes on from a plan that may have another basis."""
        model, basis = self.model, self.model.basis
        seen = self.rng.choice(model.steps.before, _EVERY * len(basis.amplitude))
        features, old = basis.features(seen).astype(float), last.basis.features(seen)
        mean, scores = features.T / len(features), old @ last.scores
        gram, values = mean @ features, old @ last.value + features @ model.potential
        value = FadingFit(gram, mean @ values, basis.amplitude, CONSTANTS.value_memory, last.penalties[0])
        policy = FadingFit(gram, mean @ scores, basis.amplitude, CONSTANTS.policy_memory, last.penalties[1])
        gap = _usual(scores.std(axis=1))
        while True:
            states, returns = self._roll_out(
                policy.weights, CONSTANTS.temperature * gap, value.weights - model.potential
            )
            root = np.sqrt(_relevance(returns).ravel() / returns.size)
            weighted = states.features.astype(float) * root[:, None]
            gram = weighted.T @ weighted
            value.add(gram, (root * (returns.ravel() + states.features @ model.potential)) @ weighted)

            advantages = self._advantages(states, weights := value.weights - model.potential)
            gap = _usual(spread := advantages.std(axis=1))
            # Where one action is far better, only that matters, and not by how much.
            policy.add(gram, weighted.T @ (advantages * (root / (1 + spread / (2 * gap)))[:, None]))
            yield Plan(basis, weights, policy.weights, np.array([value.penalty, policy.penalty]))

    def trials(self, plans: list[Plan], length: int) -> Floats:
        """Returns what each plan earns in whole episodes on the same random numbers, indexed [plan, trial]."""
        model, rng, discount = self.model, self.rng, self.trial_discount
        earned = np.zeros((len(plans), CONSTANTS.trials))
        (owner, trial), weight = np.indices(earned.shape).reshape(2, -1), np.ones(earned.size)
        states = model.states(rng.choice(self.starts, CONSTANTS.trials)[trial])
        for left in range(length, 0, -1):
            scores = np.empty((len(owner), model.actions))
            for number, plan in enumerate(plans):
                seen, features = states.at(rows := slice(*owner.searchsorted([number, number + 1])))
                scores[rows] = (features if plan.basis is model.basis else plan.basis.features(seen)) @ plan.scores
            step = model.step(states, self._best(states, scores), rng.random(CONSTANTS.trials)[trial])
            going = discount * (1 - step.termination)
            beyond = self._outside(left if discount == 1 else 1 / (1 - discount))
            earned[owner, trial] += weight * (step.reward + going * step.is_outside * beyond)
            weight = weight * going * ~step.is_outside
            if not (matters := weight > _NEGLIGIBLE).any():
                break
            states, weight, owner, trial = step.after.at(matters), weight[matters], owner[matters], trial[matters]
        return earned

    def _roll_out(self, policy: Singles, temperature: float, value: Singles) -> tuple[States, Floats]:
        """Returns a sample of the states passed, and their G indexed [time, rollout]. One that ends begins anew."""
        model, rng = self.model, self.rng
        states, passed, steps = model.states(self._beginnings()), [], []
        for time in range(CONSTANTS.rollout_steps):
            passed.append(states.at(slice(time % _EVERY, None, _EVERY)))
            scores = states.features @ policy
            action = self._best(states, scores + temperature * rng.gumbel(size=scores.shape))
            states, reward, termination, is_outside = step = model.step(states, action, rng.random(len(action)))
            is_over = is_outside | (rng.random(len(action)) < termination)
            steps.append((reward, self.discount * (1 - termination), self._worth(step, value), is_over))
            if is_over.any():
                states.observations[is_over], states.features[is_over] = model.states(self._beginnings()[is_over])

        returns, onward = [], steps[-1][2]
        for time, (reward, going, after, is_over) in reversed([*enumerate(steps)]):
            onward = reward + going * (after + CONSTANTS.lambda_ * ~is_over * (onward - after))
            returns.append(onward[time % _EVERY :: _EVERY])
        return States._make(map(np.concatenate, zip(*passed, strict=True))), np.array(returns[::-1])

    def _beginnings(self) -> Floats:
        """There is a rollout for every two waves. The first ones begin at a start, and the others anywhere seen."""
        count = len(self.model.basis.phase) // 2
        seen = self.rng.choice(self.model.steps.before, count - count // _EVERY)
        return np.vstack([self.rng.choice(self.starts, count // _EVERY), seen])

    def _advantages(self, states: States, value: Singles) -> Floats:
        """All actions get the same luck, so that their gaps show."""
        luck = self.rng.random(count := len(states.features))
        steps = (self.model.step(states, np.full(count, action), luck) for action in range(self.model.actions))
        q = np.array(
            [step.reward + self.discount * (1 - step.termination) * self._worth(step, value) for step in steps]
        )
        return (q - q.mean(axis=0)).T

    def _best(self, states: States, scores: Floats) -> Ints:
        return np.where(self.model.legal(states), scores, -np.inf).argmax(axis=1)

    def _worth(self, step: Step, value: Singles) -> Floats:
        values = (step.after.features @ value).clip(self._least, self._greatest)
        return np.where(step.is_outside, np.minimum(values, self._outside(1 / (1 - self.discount))), values)

    def _outside(self, steps: float) -> float:
        """Returns what leaving the support is taken to be worth, with so many steps to go."""
        return float(steps * self._poor_step + self._worst_end)


def _usual(gaps: Floats) -> float:
    return float(np.median(gaps) or gaps.mean() or 1e-30)


def _relevance(returns: Floats) -> Floats:
    """Returns far below those from the starts count for less, or their errors would swamp the choices that matter."""
    own = returns[:, : returns.shape[1] // _EVERY]
    usual = np.median(own)
    unit = 2 * np.quantile(np.abs(own - usual), 0.9) + abs(usual) + 1e-9
    return 1 / (1 + (np.minimum(returns - usual, 0) / unit) ** 2)
