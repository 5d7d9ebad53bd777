"""The constants of `qualitative` on continuous variables, each with its reason. Lengths are in standard deviations."""

from typing import NamedTuple


class Constants(NamedTuple):
    # Rounds
    round_growth: float = 0.15  # a round's steps, as a share of those before it
    shortest_round: int = 40  # steps; fewer change the model too little to be worth a plan
    most_steps: int = 20_000  # that a round fits, drawn from all; more would cost time and tell these models little

    # The model
    effect_features: int = 64  # for each variable, and once more
    most_effect_features: int = 512  # a fit costs their square
    finest_effect: float = 0.25  # the shortest scale among them
    least_noise: float = 0.03  # of a variable's usual change
    outlier: float = 4.0  # times the median error, from which a step is left to the tree of exceptions
    exception_steps: int = 10  # that a region needs to overrule the regression
    trees: int = 6  # for rewards, and for terminations
    wall_hits: int = 3  # of a variable's extreme, before it is taken for a wall
    margin: float = 0.2  # of a variable's range so far; beyond that lies outside the model's support

    # Planning
    value_features: int = 384
    finest_value: float = 0.05  # their shortest scale, times the variables: with more, each gets fewer features
    value_ridge: float = 1e-5  # for each state that is fitted
    iterations: int = 8  # of fitted policy iteration a round; the values are kept, so they add up
    rollouts: int = 300  # an iteration, from states that were seen
    rollout_steps: int = 32
    lambda_: float = 0.9  # λ
    fitted_states: int = 3000  # an iteration; several for each feature
    memory: float = 0.6  # the weight of earlier iterations in a fit, which damps oscillation
    trials: int = 24  # whole episodes with noise, and as many without, on which policies are compared
    longest_trial: int = 1000  # steps

    # Exploring
    candidates: int = 150  # sequences of actions
    reach: int = 60  # steps in each
    stride: int = 10  # steps between the observations at which its distance from the data is taken
    commitment: int = 12  # steps of the best one that are taken before choosing again
    idle_segment: float = 0.1  # what one counts for before any good news
    segment: int = 250  # steps, after which exploring or not is drawn again in a long episode


CONSTANTS = Constants()
