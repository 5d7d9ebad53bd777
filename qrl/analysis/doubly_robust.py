"""A policy's value from a log's propensities: the weighted doubly robust estimate (Thomas and Brunskill, 2016).

    value = mean over episodes of  V(s_0) + Σ_t discount^t × w_t × [r_t + discount × V(s_t+1) - Q(s_t, a_t)]
    w_t   = Π_(k ≤ t) π(a_k | s_k) / propensity_k,   divided by its mean over all episodes

V and Q are the counted model's. Where bins hide what the next step depends on, that model is wrong, and its errors
along the real episodes mend it. An episode that is over keeps its last weight. The interval is Student's.
"""

import numpy as np

from qrl.analysis.off_policy import Sample, finite_values
from qrl.analysis.statistics import LEVEL, mean_interval
from qrl.core.arrays import Bools, Floats, Ints, offsets, totals
from qrl.core.mdp import MDP

_GREATEST_LOG = 600  # of a weight, so that sums of weights stay finite


def doubly_robust(
    mdp: MDP, policy: Floats, model: Sample, episodes: Bools | None = None, level: float = LEVEL
) -> list[float] | None:
    """Returns the value and the ends of its interval, by the `episodes` that are marked, or by all.

    There is none without propensities, for the long run, or from other starts than the log's.
    """
    assert mdp.logged is not None
    if (steps := mdp.logged.trajectories) is None or mdp.criterion == "average" or not mdp.logged.episodes:
        return None
    graph, values = mdp.graph, model.evaluator.values(policy)
    if not np.isfinite(values[graph.starts]).all():
        return None
    values = finite_values(values)
    time = np.arange(len(steps.episode)) - offsets(np.bincount(steps.episode))[steps.episode]
    kept = (time < (mdp.horizon or np.inf)) & (_before(graph.ends[steps.outcome], time) == 0)
    kept &= True if episodes is None else episodes[steps.episode]
    time = time[kept]
    outcome = steps.outcome[kept] + (time * (len(mdp.reward) // mdp.horizon) if mdp.horizon else 0)
    pair, episode = graph.pair_of_outcome[outcome], (time == 0).cumsum() - 1

    ratio = policy[pair] / steps.propensity[kept]
    logs = np.log(np.where(ratio > 0, ratio, 1))
    weight = (
        np.exp(np.minimum(_before(logs, time) + logs, _GREATEST_LOG)) * (ratio > 0) * (_before(ratio == 0, time) == 0)
    )
    is_last = np.append(time[1:] == 0, True)
    of_finished = totals(time[is_last] + 1, weight[is_last], time.max() + 2).cumsum()[:-1]
    mean = ((totals(time, weight) + of_finished) / is_last.sum())[time]

    worth = mdp.reward[outcome] + mdp.discount * ~graph.ends[outcome] * values[graph.successor[outcome]]
    error = worth - model.mdp.expected(model.worth(values))[pair]
    mending = mdp.discount**time * np.divide(weight, mean, np.zeros(len(mean)), where=mean > 0) * error
    by_episode = values[graph.state_of_pair[pair[time == 0]]] + totals(episode, mending)
    return [*map(float, mean_interval(by_episode, level=level))]


def _before(numbers: np.ndarray, time: Ints) -> Floats:
    """Returns the sum over the earlier steps of each step's episode."""
    running = np.cumsum(numbers) - numbers
    return running - running[np.arange(len(time)) - time]
