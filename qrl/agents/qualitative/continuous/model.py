"""What each action does to the variables, pooled over all states (Leffler, Littman and Edmunds, 2007).

    x' = x + (W + Σ_j u_j W_j + W_a) φ(x) + exception(x, a) + noise

W is what all actions share, W_j what grows with the action's j-th number u_j, and W_a is the rest. Each is a ridge
regression whose penalty is chosen by leaving one step out, so numbers that mean nothing drop out.
 Steps that they explain badly, such as a bounce, get little weight there, and a pruned tree corrects the places
where such steps gather. So a region's own steps overrule the pool. The noise is drawn from the errors that remain,
scaled to their usual size in that place.

The reward is a regression of the same form, with φ(x') beside it. Forests predict what that leaves, and the chance of
termination, from x, a and x', as in TEXPLORE (Hester and Stone, 2013).
A tree predicts from x which actions are legal.
"""

from typing import NamedTuple

import numpy as np

from qrl.agents.common.fourier_features import Basis, dot, features_of, fill_features
from qrl.agents.common.ridge import deviations, ridge
from qrl.agents.common.transitions import Transitions
from qrl.agents.qualitative.continuous.constants import CONSTANTS
from qrl.agents.qualitative.continuous.constraints import fit_constraints, project
from qrl.agents.qualitative.continuous.forest import Forest, leaf, predict
from qrl.agents.saving import stored
from qrl.core.arrays import Bools, Floats, Ints, Singles
from qrl.core.compiled import inline, kernel

_DRAWS = 256  # of the noise, for each action


@stored("draws scale")
class Noise(NamedTuple):
    draws: Floats  # indexed [action, draw, variable]
    scale: Forest  # by which they are multiplied in each place


@stored(
    "basis weights exceptions noise constraints walls support ending=termination reward last_reward legal "
    "codes reward_before reward_after"
)
class Model(NamedTuple):
    basis: Basis
    weights: Singles  # indexed [action, variable, feature]
    exceptions: Forest
    noise: Noise
    constraints: Floats
    walls: Floats  # indexed [low or high, variable], and infinite where there is none
    support: Floats  # indexed likewise
    termination: Forest
    reward: Forest  # of a step that goes on
    last_reward: Forest  # of one that ends the episode
    legal: Forest  # one tree, with an output for each action
    codes: Floats  # what the trees see of each action: which one it is, and its numbers
    reward_before: Singles  # the weights of φ(x), indexed [action, feature]
    reward_after: Singles  # those of φ(x'); none where that does not pay


def fit_model(steps: Transitions, offered: Bools, points: Floats, rng: np.random.Generator) -> Model:
    """`offered` is indexed [step, action], and `points` [action, number]."""
    actions = len(points)
    numbers = ((points - points.mean(axis=0)) / deviations(points))[:, : None if actions > 2 else 0]
    codes = np.column_stack([np.eye(actions), numbers])
    observations, change = np.vstack([steps.before, steps.after]), steps.after - steps.before
    count = min(CONSTANTS.effect_features * (observations.shape[1] + 1), CONSTANTS.most_effect_features)
    basis, unit = Basis.drawn(observations, count, CONSTANTS.finest_effect, rng), deviations(change)
    features = features_of(basis, steps.before)
    # A clock ticks alike whatever is done. Other steps, such as at midnight, are exceptions from the outset.
    ticks = np.isclose(change, tick := np.median(change, axis=0), rtol=1e-2, atol=0)
    shares = [ticks[steps.action == each].mean(axis=0) for each in np.unique(steps.action)]
    is_clock = (tick != 0) & (np.min(shares, axis=0) > 0.8) & (len(shares) > 1)
    weights, error = _fit_effects(
        features, steps.action, codes, change / unit, np.asarray(ticks[:, is_clock].all(axis=1))
    )
    reward_before, reward_after, unexplained = _fit_rewards(features, features_of(basis, steps.after), steps, codes)

    before, after = ((part - basis.mean) / basis.deviation for part in (steps.before, steps.after))
    situation = np.column_stack([before, codes[steps.action]])
    exceptions, error = _fit_exceptions(situation, error * unit)
    # A policy that needs its model to be exact fails on the slightest error.
    error += CONSTANTS.least_noise * change.std(axis=0) * ~is_clock * rng.standard_normal(error.shape)

    extremes, outward = np.array([observations.min(axis=0), observations.max(axis=0)]), np.array([[-1], [1]])
    hit = (steps.after == extremes[:, None]).sum(axis=1) >= CONSTANTS.wall_hits
    # A clock soon passes all that was seen. It stops there, as it must not take every plan out of the support.
    hit |= is_clock
    return Model(
        basis,
        np.ascontiguousarray(weights * unit[:, None], np.float32),
        exceptions,
        _fit_noise(situation, steps.action, actions, error, rng),
        fit_constraints(np.vstack([before, after])),
        np.where(hit, extremes, outward * np.inf),
        extremes + outward * (CONSTANTS.margin * np.ptp(observations, axis=0) + 1e-6 * basis.deviation),
        *_fit_outcomes(
            np.column_stack([situation, after]), steps._replace(reward=unexplained), len(reward_after) > 0, rng
        ),
        _fit_legal(before, offered),
        codes,
        reward_before,
        reward_after,
    )


def without_chance(model: Model) -> Model:
    """Removes the noise, and keeps only the terminations that its first tree predicts."""
    noise = model.noise._replace(draws=np.zeros_like(model.noise.draws))
    return model._replace(noise=noise, termination=model.termination._replace(roots=model.termination.roots[:1]))


def _fit_effects(
    features: Singles, action: Ints, codes: Floats, change: Floats, is_usual: Bools
) -> tuple[Floats, Floats]:
    """Returns the weights, and each step's error when it is left out."""
    actions, width, trust = len(codes), features.shape[1], is_usual.astype(float)
    shared_features = np.column_stack([features, codes[action]])
    for _ in range(2):
        shared, error = ridge(shared_features, change, trust)
        size = np.abs(error / (np.median(np.abs(error), axis=0) + 1e-4)).max(axis=1)
        trust = is_usual / np.maximum(size / (CONSTANTS.outlier * np.median(size) + 1e-9), 1) ** 2

    weights = np.tile(shared[:width].T, (actions, 1, 1))
    weights[:, :, -1] += codes @ shared[width:]
    rest = change - shared_features @ shared
    for number in codes[:, actions:].T:
        own, own_error = ridge(graded := features * number[action, None], rest, trust)
        weights += number[:, None, None] * own.T
        error, rest = error + own_error - rest, rest - graded @ own
    for chosen in np.unique(action):
        rows = action == chosen
        own, own_error = ridge(features[rows].astype(float), rest[rows], trust[rows])
        weights[chosen] += own.T
        error[rows] += own_error - rest[rows]
    return weights, error


def _fit_rewards(before: Singles, after: Singles, steps: Transitions, codes: Floats) -> tuple[Singles, Singles, Floats]:
    """Also returns what the forests must explain: all, unless the regression leaves little of steps that go on."""
    going, width, unexplained = ~steps.terminated, before.shape[1], steps.reward.copy()
    reward, nothing = steps.reward[going], (np.zeros((len(codes), width), np.float32), np.zeros(0, np.float32))
    if len(np.unique(reward)) <= CONSTANTS.wall_hits:
        return *nothing, unexplained
    inputs = np.column_stack([before[going], after[going], codes[steps.action[going]]])
    # A policy is decided among the better rewards, so errors far below them count for less.
    good = np.quantile(reward, 0.75)
    unit = good - np.quantile(reward, 0.25) or reward.std()
    scaled = (reward[:, None] - good) / unit
    weight = np.asarray(1 / (1 + np.minimum(scaled[:, 0], 0) ** 2), float)
    weights, error = ridge(inputs, scaled, weight)
    own, rest = np.tile(weights[:width, 0], (len(codes), 1)), scaled - inputs @ weights
    own[:, -1] += codes @ weights[2 * width :, 0] + good / unit
    for number in codes[:, len(codes) :].T:
        more, more_error = ridge(graded := before[going] * number[steps.action[going], None], rest, weight)
        own, error, rest = own + number[:, None] * more.T, error + more_error - rest, rest - graded @ more
    if weight @ error**2 > 0.5 * weight @ (scaled - np.average(scaled[:, 0], weights=weight)) ** 2:
        return *nothing, unexplained
    unexplained[going] = unit * error[:, 0]
    return (unit * own).astype(np.float32), (unit * weights[width : 2 * width, 0]).astype(np.float32), unexplained


def _fit_exceptions(situation: Floats, error: Floats) -> tuple[Forest, Floats]:
    """Also returns the errors that remain. A split must pay for itself, as by the Bayesian information criterion.

    A leaf holds the median of several steps. The mean of a few outliers would be a short cut that plans would take.
    """
    from sklearn.tree import DecisionTreeRegressor

    pruning = 3 * np.log(len(error) + 1) / len(error)
    tree = DecisionTreeRegressor(
        min_samples_leaf=CONSTANTS.exception_steps, max_leaf_nodes=64, ccp_alpha=pruning, random_state=0
    )
    leaves, forest = tree.fit(situation, error / deviations(error)).apply(situation), Forest.of([tree])
    for node in np.unique(leaves):
        forest.value[node] = np.median(error[leaves == node], axis=0)
    return forest, error - forest.value[leaves]


def _fit_noise(situation: Floats, action: Ints, actions: int, error: Floats, rng: np.random.Generator) -> Noise:
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(min_samples_leaf=30, max_leaf_nodes=12, random_state=0)
    scale = tree.fit(situation, np.abs(error) / deviations(error)).predict(situation).reshape(error.shape)
    scaled = error / (scale + 1e-12)
    own = [scaled[action == chosen] for chosen in range(actions)]
    # An action that was hardly tried borrows the errors of all.
    return Noise(np.array([rng.choice(rows if len(rows) > 5 else scaled, _DRAWS) for rows in own]), Forest.of([tree]))


def _fit_legal(observations: Floats, offered: Bools) -> Forest:
    from sklearn.tree import DecisionTreeRegressor

    return Forest.of([DecisionTreeRegressor(random_state=0).fit(observations, offered)])


def _fit_outcomes(
    inputs: Floats, steps: Transitions, is_smooth: bool, rng: np.random.Generator
) -> tuple[Forest, Forest, Forest]:
    from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

    seeds, ended = rng.integers(2**31, size=CONSTANTS.trees), steps.terminated

    def rewards(rows: Bools) -> Forest:
        rows = rows if rows.any() else ~rows
        is_rest = is_smooth and not ended[rows].any()  # which is mostly noise
        leaf, own = (CONSTANTS.exception_steps, seeds[:1]) if is_rest else (2, seeds)
        trees = [
            ExtraTreeRegressor(min_samples_leaf=leaf, max_leaf_nodes=16 if is_rest else None, random_state=seed)
            for seed in own
        ]
        return Forest.of([tree.fit(inputs[rows], steps.reward[rows]) for tree in trees])

    # These trees differ only where several splits explain the terminations equally well.
    termination = Forest.of([DecisionTreeRegressor(random_state=seed).fit(inputs, ended) for seed in seeds])
    return termination, rewards(~ended), rewards(ended)


@kernel
def mean_changes(model: Model, observations: Floats) -> Floats:
    """The result is indexed [observation, action, variable]."""
    actions, variables, width = model.weights.shape
    features, inputs = np.empty(width, np.float32), np.empty(2 * variables + model.codes.shape[1])
    after = np.empty((len(observations), actions, variables))
    for row in range(len(observations)):
        fill_features(model.basis, observations[row], features)
        for action in range(actions):
            move(model, features, observations[row], action, inputs, after[row, action])
            arrive(model, inputs, after[row, action])
            after[row, action] -= observations[row]
    return after


@inline
def move(model: Model, features: Singles, observation: Floats, action: int, inputs: Floats, after: Floats) -> None:
    """Fills in the mean successor, from the features. Leaves the observation and the action in `inputs`."""
    basis, variables = model.basis, len(observation)
    for variable in range(variables):
        inputs[variable] = (observation[variable] - basis.mean[variable]) / basis.deviation[variable]
    for code in range(model.codes.shape[1]):
        inputs[variables + code] = model.codes[action, code]
    exception = leaf(model.exceptions, 0, inputs)
    for variable in range(variables):
        change = dot(model.weights[action, variable], features) + model.exceptions.value[exception, variable]
        after[variable] = observation[variable] + change


@inline
def smooth_reward(model: Model, features: Singles, action: int, after: Floats, after_features: Singles) -> float:
    """Returns the regression's part of the reward of a step that goes on."""
    if not len(model.reward_after):
        return 0.0
    fill_features(model.basis, after, after_features)
    return dot(model.reward_before[action], features) + dot(model.reward_after, after_features)


@inline
def is_legal(model: Model, inputs: Floats, action: int) -> bool:
    """Call it after `move`, which leaves the observation in `inputs`."""
    return model.legal.value[leaf(model.legal, 0, inputs), action] > 0


@inline
def arrive(model: Model, inputs: Floats, after: Floats) -> tuple[float, float, bool]:
    """Keeps a move to the constraints. Returns the reward, the chance of terminating, and whether it is in support."""
    basis, first, in_support = model.basis, len(inputs) - len(after), True
    for variable in range(len(after)):
        inputs[first + variable] = (after[variable] - basis.mean[variable]) / basis.deviation[variable]
    project(model.constraints, inputs[first:], after)
    for variable in range(len(after)):
        value = basis.mean[variable] + inputs[first + variable] * basis.deviation[variable]
        after[variable] = value = min(max(value, model.walls[0, variable]), model.walls[1, variable])
        in_support &= model.support[0, variable] <= value <= model.support[1, variable]
        inputs[first + variable] = (value - basis.mean[variable]) / basis.deviation[variable]
    termination = predict(model.termination, inputs)
    reward = (1 - termination) * predict(model.reward, inputs) if termination < 1 else 0.0
    return reward + (termination * predict(model.last_reward, inputs) if termination else 0.0), termination, in_support
