"""Logs drawn from tasks whose truth is known."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import qrl
from qrl.planning.evaluation import PolicyEvaluation


def draw_log(task, policy, episodes, seed, limit=200, noise=0.0):
    """`policy` holds each pair's probability. All episodes take their steps together."""
    rng, graph, parts = np.random.default_rng(seed), task.graph, []
    chance = np.cumsum(policy[graph.pair_of_outcome] * task.probability)
    before = np.append(0, chance)[graph.first_outcome[graph.first_pair]]
    episode, state = np.arange(episodes), rng.choice(task.states, episodes, p=task.start)
    for step in range(limit):
        outcome = np.searchsorted(chance, before[state] + rng.uniform(1e-9, 1 - 1e-9, len(state)))
        ends, after = graph.ends[outcome], graph.successor[outcome]
        columns = {"episode": episode, "state": state, "action": graph.action[graph.pair_of_outcome[outcome]]}
        columns |= {"reward": task.reward[outcome] + noise * rng.normal(size=len(state)), "next_state": after}
        parts.append(pd.DataFrame(columns | {"terminal": ends, "truncated": ~ends & (step == limit - 1)}))
        episode, state = episode[~ends], after[~ends]
        if not len(state):
            break
    return pd.concat(parts).sort_values("episode", kind="stable")


class Trial(NamedTuple):
    truth: float  # of the advice, which follows the behaviour in the states that it does not list
    covered: bool
    advice: object


def in_truth(task, behaviour, table):
    """Returns each pair's probability by a table of a policy, and by the behaviour in the states that it lacks."""
    state, action = (table[key].astype(int).to_numpy() for key in ("state", "action"))
    policy = np.where(np.isin(task.graph.state_of_pair, state), 0, behaviour)
    policy[task.graph.pair_of(state, action)] = table["probability"]
    return policy


def trial(task, behaviour, episodes, seed, **drawing):
    log = draw_log(task, behaviour, episodes, seed, **drawing)
    advice = qrl.recommend(qrl.environment(kind="log", data=log, discount=task.discount))
    truth = PolicyEvaluation(task).start_value(in_truth(task, behaviour, advice.policy))
    return Trial(truth, advice.low - 1e-9 <= truth <= advice.high + 1e-9, advice)


def nearly(task, chosen, epsilon):
    """The chosen pairs, but at random with this chance."""
    graph = task.graph
    return (1 - epsilon) * graph.evenly(chosen) + epsilon * graph.evenly(np.ones(graph.pairs, bool))


def chain(length=5, actions=5):
    """The first action pays 1 at each stage, and the others nothing."""
    rows = [(stage, action, stage + 1, 1, int(action == 0)) for stage in range(length) for action in range(actions)]
    frame = pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward"])
    return qrl.environment(kind="table", data=frame, start=0, discount=1)
