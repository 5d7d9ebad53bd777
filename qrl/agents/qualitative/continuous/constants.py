"""The constants of `qualitative` on continuous variables, each with its reason. Lengths are in standard deviations."""

from typing import NamedTuple


class Constants(NamedTuple):
    # Rounds
    round_growth: float = 0.15  # a round's steps, as a share of those before it
    shortest_round: int = 40  # steps; fewer change the model too little to be worth a plan
    most_steps: int = 12_000  # that a round fits, drawn from all; more would cost time and tell these models little

    # Features
    waves: int = 128  # for each variable, counting two to four of them; a fit costs their square
    finest: float = 0.045  # their shortest scale, times the variables: with more, each gets fewer waves

    # The model
    linear: float = 20  # the prior's amplitude of a linear term, so that those are hardly shrunk
    own_effect: float = 0.3  # that of an action's own part, beside the part that follows its numbers
    outlier: float = 4.0  # times the median error, from which a step counts for less in the regression
    least_noise: float = 0.03  # of a variable's usual change
    leaf_steps: int = 5  # that a region needs to have errors of its own
    trees: int = 8  # for terminations
    margin: float = 0.2  # of a variable's range so far; beyond that lies outside the model's support

    # Planning
    iterations: int = 6  # of policy iteration a round, and one more for each `steps_per_iteration` that it took
    steps_per_iteration: int = 200
    rollout_steps: int = 48
    lambda_: float = 0.97  # λ
    temperature: float = 0.2  # of the rollouts' softmax, as a share of the usual gap between actions
    value_memory: float = 0.25  # the weight of earlier iterations, which is small as the values must follow the policy
    policy_memory: float = 0.7  # large, as that damps oscillation
    trials: int = 32  # whole episodes in the model, on which policies are compared
    longest_trial: int = 1000  # steps

    # Exploring
    candidates: int = 150  # sequences of actions
    reach: int = 60  # steps in each
    commitment: int = 12  # steps of the best one that are taken before choosing again
    idle_segment: float = 0.1  # what one counts for before any good news
    segment: int = 250  # steps, after which exploring or not is drawn again in a long episode


CONSTANTS = Constants()
