"""The constants of `qualitative`, each with its reason. Compiled code reads them too."""

from typing import NamedTuple


class Constants(NamedTuple):
    # Rounds
    round_growth: float = 0.2  # a round's steps, as a share of those before it: log-many plans, none very stale
    shortest_round: float = 0.1  # in steps for each known state, so that planning does not dwarf stepping
    fewest_steps: int = 4  # between two plans, in the tiniest tasks

    # Planning
    most_rounds: int = 300  # of modified policy iteration: the first plan's, which starts from nothing
    fewest_rounds: int = 8  # of a later plan, which starts from the last one
    width_per_round: float = 12  # a round's eleven sweeps carry value about so many cells against their order
    backups_per_step: float = 30  # what a round of steps may spend on planning, so that long rounds plan well
    free_backups: float = 2e5  # too few to be worth saving
    tolerance: float = 1e-3  # of the mean reward: below the error of any early estimate
    optimistic_sweeps: int = 16  # optimism only has to reach nearby states, as each step spreads it further

    # Exploration
    deviations: float = 3.0  # of an estimated reward, by which the optimistic model raises it
    exploration_rate: float = 0.5  # of the exploration scale, for each factor of e in the steps a pair

    # Pooling
    typical_share: float = 0.9  # of pairs that behave like their kind, before any evidence: most tasks are regular
    vote_steps: float = 5  # after which a row has half a vote on that share; fewer would only echo it
    widest: int = 64  # outcomes; lining up a pair's costs their square, so wider ones are not pooled
    step_cost: float = 1e-3  # of the reward's range, assumed before any evidence so that plans prefer short ways
    smoothing_sweeps: int = 4  # a round; the field is kept, so they add up
    pull: float = 0.02  # of an unseen state's reward toward the mean, in neighbours: far from data, guess the mean

    # Learning the graph
    discovery_steps: float = 8  # a pair, for which rounds are half as long, since the graph still changes fast
    discovery_delay: float = 4  # steps a pair that go into finding the graph, before pooling is second-guessed
    intervals: int = 10  # of replanning in such a round: forced visits are used up long before it ends
    sweeps_per_width: float = 0.4  # in such a round: what is left to discover can lie right across the task
    chance_share: float = 0.02  # of steps that land on another action's intended successor for no reason
    candidates: int = 8  # for a pair's intended successor, as other pairs may claim the first
    claimed: float = 0.1  # what is left of a vote for a successor that another action has claimed
    staying: float = 0.5  # the vote of a step that stayed put, which is as often a slip into a wall
    common_share: float = 0.04  # of an action's steps, from which an outcome is presumed in similar states
    believed_support: float = 0.5  # from which an untried pair's intended successor is believed
    clear_support: float = 0.3  # below which a pair is tried again
    most_actions: int = 32  # comparing actions costs their square, so beyond this nothing is presumed


CONSTANTS = Constants()
