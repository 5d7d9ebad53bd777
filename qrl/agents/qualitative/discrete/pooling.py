"""Weighing pooled effects against a pair's own steps.

Let q be the pool's probabilities and K the steps behind them, both without the pair's own counts n. A pair is
*typical*, and the pool is worth all K steps to it, or *loosely* so, and it is worth a few, or the pair is an *outlier*:

    p = Σ P(component | n) × (κ q + n) / (κ + N)  over the first two,  + P(outlier | n) × its estimate with no variables
    P(component | n) ∝ the share of that component × DM(n | κ q)

DM is the Dirichlet-multinomial likelihood, and the shares are fitted by EM. So a state's own steps overrule the
pool, and where the variables mislead, the pool fades.
"""

import numpy as np
from scipy.special import gammaln, softmax

from qrl.agents.common.counts import NONE, TransitionCounts
from qrl.agents.qualitative.discrete.constants import CONSTANTS
from qrl.agents.qualitative.discrete.effects import Predicted
from qrl.agents.qualitative.tabular.mixture import Guess
from qrl.core.arrays import Bools, Floats, Ints, totals


def pooled_guess(
    alone: Guess, predicted: Predicted, successor: Ints, counts: TransitionCounts, visited: int
) -> tuple[Guess, Bools]:
    """Also returns the *frontier*: the untried pairs that probably lead to a state that was never visited.

    Only those keep such outcomes. The others would have the agent chase a slip through a wall.
    """
    tries, pairs, new = counts.tries, len(counts.tries), (successor == NONE) | (successor >= visited)
    frontier = (tries == 0) & (totals(predicted.pair, predicted.probability * new, pairs) > CONSTANTS.frontier)
    kept = (successor != NONE) & (~new | frontier[predicted.pair])
    covered = totals(predicted.pair[kept], predicted.probability[kept], pairs)
    strength = totals(predicted.pair, predicted.probability * predicted.steps, pairs)

    seen = counts.outcomes[: counts.size[0]]
    pair, code, (pooled, own_guess, n) = _joined(
        (predicted.pair[kept], _codes(successor[kept], predicted.ends[kept], seen), predicted.probability[kept]),
        (alone.pair, alone.code, alone.probability),
        (seen["pair"], 2 * seen["successor"] + seen["terminated"], seen["count"]),
    )
    others = np.maximum(strength - tries, 1e-9)
    q = np.minimum(np.maximum(strength[pair] * pooled - n, 0) / others[pair], 1)
    worth = np.array([others, np.minimum(others, CONSTANTS.loose_strength)])  # κ, indexed [component, pair]
    chance = responsibilities(pair, n, q, tries, worth, visited)[:2] * (covered > 0.5)
    # The estimate with no variables can be sharp too, and then weighs in by the steps that it is worth.
    chance *= (worth + tries) / (worth + tries + np.maximum(alone.steps - tries, 0) * (tries > 0))
    outlier = 1 - chance.sum(axis=0)

    steps = worth * totals(pair, q, pairs) + tries + 1e-300
    probability = ((chance / steps)[:, pair] * (worth[:, pair] * q + n)).sum(axis=0) + outlier[pair] * own_guess
    probability = np.where(
        ((tries == 0) & (covered > 0.5))[pair], q, probability
    )  # an outlier or not, it has no better
    variance = (chance / np.maximum(steps, 1)).sum(axis=0) + outlier / np.maximum(
        alone.steps, CONSTANTS.outlier_strength
    )
    unseen = alone.unseen * (outlier + (chance * ((tries + 1) / (worth + tries + 1)) ** 2).sum(axis=0))
    likely = (probability > CONSTANTS.least_probability / 10) | (n > 0)
    return Guess(pair[likely], code[likely], probability[likely] + 1e-12, 1 / variance, unseen), frontier


def responsibilities(pair: Ints, n: Floats, q: Floats, tries: Floats, worth: Floats, states: int) -> Floats:
    """Returns each pair's chance of being typical, loosely typical, and an outlier."""

    def log_likelihood(prior: Floats, in_all: Floats | float) -> Floats:
        return totals(pair, gammaln(prior + n) - gammaln(prior), len(tries)) - gammaln(in_all + tries) + gammaln(in_all)

    broad = (1 - CONSTANTS.stray) * q + CONSTANTS.stray / states
    evidence = [
        log_likelihood(each[pair] * q + CONSTANTS.unforeseen, each + CONSTANTS.outlier_strength) for each in worth
    ]
    evidence.append(log_likelihood(CONSTANTS.outlier_strength * broad, CONSTANTS.outlier_strength))
    logs, prior = np.column_stack(evidence), np.array(CONSTANTS.shares)
    shares, voters = prior, logs[tries > 1]
    for _ in range(10):
        shares = (softmax(voters + np.log(shares), axis=1).sum(axis=0) + 2 * prior) / (len(voters) + 2)
    return softmax(logs + np.log(shares), axis=1).T


def _codes(successor: Ints, ends: Bools, seen: np.ndarray) -> Ints:
    """Where arriving has always or never ended the episode, that overrules the prediction."""
    went_on, ended = (np.isin(successor, seen["successor"][seen["terminated"] == flag]) for flag in (False, True))
    return 2 * successor + np.where(went_on == ended, ends, ended)


def _joined(*sources: tuple[Ints, Ints, Floats]) -> tuple[Ints, Ints, list[Floats]]:
    """Returns the pairs and codes of all the sources' outcomes, and each source's number for each."""
    keys = [(pair.astype(np.int64) << 32) + code for pair, code, _ in sources]
    listed, place = np.unique(np.concatenate(keys), return_inverse=True)
    places = np.split(place, np.cumsum([*map(len, keys)])[:-1])
    columns = [totals(own, source[2], len(listed)) for own, source in zip(places, sources, strict=True)]
    return listed >> 32, listed & 2**32 - 1, columns
