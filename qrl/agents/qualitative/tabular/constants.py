"""The constants of `qualitative`, each with its reason. Compiled code reads them too."""

from typing import NamedTuple


class Constants(NamedTuple):
    # Rounds
    round_growth: float = 0.05  # a round's steps, as a share of those before it: log-many rounds, none very stale
    shortest_round: float = 0.03  # in steps for each known state, so that planning does not dwarf stepping
    usual_width: float = 100  # √states. In a wider task a plan takes more sweeps, so rounds grow faster in proportion
    outcomes_per_step: float = 300  # the same for a dense model: its outcomes beyond `free_backups`, over its round
    many_pairs: int = 20_000  # from which learning the graph costs so much that rounds grow twice as fast
    fewest_steps: int = 4  # of a round, in the tiniest tasks
    revisit_limit: int = 8  # tries of a pair beyond doubling its count, before it plans again
    revisit_share: float = 0.01  # of the round's steps, on top: long rounds are those of tasks where plans cost much
    large_model: int = 40_000  # outcomes, from which the revisit limit brings only a new plan, and not a new round
    most_replans: int = 2  # in one round. With no limit, it can circle for ever and miss a door

    # Planning
    most_rounds: int = 300  # of modified policy iteration: the first plan's, which starts from nothing
    fewest_rounds: int = 8  # of a later plan, which starts from the last one
    width_per_round: float = 10  # a round's nine sweeps carry value about so many cells against their order
    backups_per_step: float = 30  # what a round may spend on planning, so that long rounds plan well
    free_backups: float = 2e5  # too few to be worth saving
    tolerance: float = 1e-3  # of a typical reward: below the error of any early estimate
    reward_sample: int = 5000  # outcomes, whose median is the typical reward
    planning_steps: int = 20  # states swept after each step; with 10, news of a visit spreads too slowly in wide tasks
    most_arrivals: float = 500  # outcomes a state that make a model dense. None is swept, as each change is diluted

    # Exploration. What is plausible lies within sqrt(a + b × log(1 + steps a pair)) deviations. That must grow, as
    # an estimate that is watched for long enough strays beyond any fixed number of them.
    deviations_a: float = 3.0
    deviations_b: float = 1.75
    surprise: float = 2.0  # how much further, in variance, an unseen outcome lies than a pair's seen ones do
    far_share: float = 0.03  # of unseen outcomes that may lead to any state at all, as through a door
    overdue: int = 200  # visits to a state, after which the action that the policy takes there must be tried
    untried_worth: float = 10.0  # times the best loop of bonuses, so that an untried pair wins from far away too
    forced_after: float = 100  # mean tries of a state's actions, after which all keep up, if rewards have no bound
    forced_tries: float = 3.0  # times their square root, so that at most 7.5% of the steps are forced

    # Pooling on a given graph
    typical_share: float = 0.9  # of pairs that behave like their kind, before any evidence: most tasks are regular
    vote_steps: float = 5  # after which a row has half a vote on that share; fewer would only echo it
    widest: int = 64  # outcomes; lining up a pair's costs their square, so wider ones are not pooled

    # Pooling of rewards
    smoothing_sweeps: int = 4  # a round; on a given graph the field is kept, so they add up
    pull: float = 0.02  # of an unseen state's reward toward the mean, in neighbours: far from data, guess the mean

    # The probabilities that occur, without a graph
    grid_points: int = 48  # about 0.03 apart around 1/2, and closer toward 0 and 1
    grid_steps: float = 1000  # κ: a frequency of so many steps is as exact as the grid
    mixture_prior: float = 0.5  # pairs that vote for every probability alike, so that none is ever ruled out
    mixture_fits: int = 20  # of EM a round; the mixture is kept, so they add up

    # Count sharing without a graph
    weight_prior: float = 2.0  # steps that hold the sources' weights near their even start, which damps early noise
    fits: int = 2  # of the fixed point a round; the weights are kept, so they add up
    settled_weights: float = 0.02  # a fit that moves them by less than this share is the round's last
    least_probability: float = 0.02  # a shared outcome that is less likely is left out, to keep the model sparse
    least_support: float = 0.6  # the share of an untried pair's outcomes that must be shared, for the policy to use it
    most_actions: int = 32  # comparing actions costs their square, so beyond this nothing is shared

    # Steps from an earlier task
    changed_share: float = 0.05  # of pairs, before any evidence: a user changes one thing at a time
    changed_prior: float = 10  # pairs that vote for that share, so that the first surprise does not erase all
    outcome_prior: float = 0.5  # an outcome's prior count after a change, which is Jeffreys's
    trusting_steps: float = 1.0  # for each state, before exploration doubts them: enough to reach what is new


CONSTANTS = Constants()
