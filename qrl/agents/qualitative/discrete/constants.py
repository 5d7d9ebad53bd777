"""The constants of `qualitative` on discrete variables, each with its reason."""

from typing import NamedTuple


class Constants(NamedTuple):
    # Effects
    setting: float = 2.0  # times as many outcomes as "add" explains, for a change to be read as "set to"
    most_effects: int = 64  # of a variable; rarer ones are not predicted, which bounds a tree's memory
    pruning: float = 0.75  # times log2 of the steps: the bits that a split must gain
    least_probability: float = 0.01  # a predicted outcome that is less likely is left out, to keep the model sparse

    # States that were never visited. As many are imagined as were visited: further out, errors have piled up.
    fewest_imagined: int = 100
    deepest: int = 8  # steps from a visited state
    frontier: float = 0.3  # the chance of a new state, from which an untried action comes first
    fewest_spare: int = 16  # numbers for states that nothing foresaw; using them up ends a round
    spare_share: float = 0.125  # of the visited states, on top

    # Noisy rewards
    fewest_noisy: int = 20  # outcomes of one action, before a fit over them can say much
    reward_features: int = 96
    finest_reward: float = 0.3  # their shortest scale, in standard deviations
    fit_worth: float = 4  # times the usual outcome's steps, at most, so that own steps win in the end

    # Pooled against own counts
    shares: tuple[float, ...] = (0.6, 0.2, 0.2)  # of typical, loosely typical and outlying pairs, before any evidence
    loose_strength: float = 5  # the steps that the pool is worth to a loosely typical pair
    outlier_strength: float = 0.5  # and to an outlier
    stray: float = 0.1  # the share of an outlier's outcomes that the pool does not foresee
    unforeseen: float = 1e-3  # the prior count of such an outcome for the others


CONSTANTS = Constants()
