"""Sampled returns of a policy on a table, for their spread and risk.

An episode is followed until it ends, or until the discount leaves little of it. What is left is then added at its exact
value, so the returns' expectation is the policy's value. Under the average criterion a return is the mean reward over a
window that begins at a random time in the long run.
"""

import math

import numpy as np

from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import hot_loop
from qrl.core.mdp import MDP
from qrl.planning.long_run import evaluation_of
from qrl.simulation.rng import Stream, generator, uniform
from qrl.simulation.simulator import Simulator, step

WINDOW = 100  # steps
_MOST_EPISODES, _FEWEST_EPISODES = 10_000, 200
_STEPS = 30_000_000  # in all, after which the fewest episodes do
_LONGEST = 100_000  # steps of one episode
_LITTLE = 1e-3  # of the discount's weight


def sample_returns(mdp: MDP, policy: Floats) -> Floats:
    """The same policy always gets the same sample."""
    rng, returns = generator(0, Stream.RETURNS), np.zeros(_MOST_EPISODES)
    if is_average := mdp.criterion == "average":
        start, discount, longest, rest = evaluation_of(mdp).occupancy(policy), 1.0, WINDOW, np.zeros(mdp.states)
    else:
        start, discount, rest = mdp.start, float(mdp.discount), evaluation_of(mdp).values(policy)
        longest = min(_LONGEST, math.ceil(math.log(_LITTLE) / min(math.log(max(discount, _LITTLE)), -1e-12)))
    # In the long run an episode may be over. It then begins past the last state, and earns nothing.
    starts = start.cumsum().searchsorted(rng.random(_MOST_EPISODES), "right")
    taken = mdp.restricted(policy > 0)
    simulator, first_pair = Simulator.of(taken).seeded(rng), np.pad(taken.graph.first_pair, (0, 1), "edge")
    count = _sample(simulator, first_pair, policy[policy > 0], starts, discount, longest, np.append(rest, 0), returns)
    return returns[:count] / (WINDOW if is_average else 1)


@hot_loop
def _sample(
    simulator: Simulator,
    first_pair: Ints,
    policy: Floats,
    starts: Ints,
    discount: float,
    longest: int,
    rest: Floats,
    returns: Floats,
) -> int:
    for episode in range(len(starts)):
        if episode >= _FEWEST_EPISODES and simulator.status[0].steps > _STEPS:
            return episode
        state, weight = starts[episode], 1.0
        for _ in range(longest):
            pair, last, draw = first_pair[state], first_pair[state + 1] - 1, uniform(simulator.start_rng_state)
            if weight == 0 or pair > last:
                break
            while pair < last and draw >= policy[pair]:
                pair, draw = pair + 1, draw - policy[pair]
            reward, state, terminated, _ = step(simulator, pair)
            returns[episode] += weight * reward
            weight *= 0.0 if terminated else discount
        if weight > 0:
            returns[episode] += weight * rest[state]
    return len(starts)
