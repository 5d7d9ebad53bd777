"""A policy in any form that a user may give, as probabilities over a table's pairs or as a simulator's `Policy`."""

from typing import Any, NamedTuple

import numpy as np

from qrl.agents.online import OnlineAgent
from qrl.core.arrays import Bools, Floats, totals
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.policy import Policy, RandomPolicy
from qrl.core.words import listed
from qrl.environments.base import Environment
from qrl.environments.live import LiveTask
from qrl.policies.choices import Choices
from qrl.policies.functions import LiveFunction, asked, is_asked
from qrl.policies.lookups import live_lookup, looked_up
from qrl.trees.tree import DecisionTree, LiveTree


class OnTable(NamedTuple):
    probabilities: Floats  # of each pair; 0 where the policy was not needed
    untried: dict[int, list[str]]  # by state, its actions that a log never tried there, which have the rest


def on_table(policy: Any, mdp: MDP, environment: Environment, everywhere: bool) -> OnTable:
    """Unless it is needed `everywhere`, it may leave out the states that it never reaches, and leave a log."""
    graph, is_whole = mdp.graph, everywhere or mdp.logged is not None
    weights, others, named = _choices(policy, mdp, environment, is_whole)
    needed = ~graph.terminal if is_whole else graph.reached_by(weights > 0)
    if mdp.logged is not None:  # where the log stops, there is nothing to choose
        weights, needed = (
            np.where(mdp.logged.unlogged[graph.state_of_pair], 1.0, weights),
            needed & ~mdp.logged.unlogged,
        )
    if named is not None and (missing := needed & ~named).any():
        raise InputError(f"policy: it has no state {mdp.first_name(missing)!r}; is it from another task?")
    others = {state: own for state, own in others.items() if needed[state]}
    if others and (everywhere or mdp.logged is None or not weights[needed[graph.state_of_pair]].any()):
        raise _illegal(mdp, min(others), min(others[min(others)]))
    total = totals(graph.state_of_pair, weights, mdp.states)
    total[[*others]] += [sum(own.values()) for own in others.values()]
    is_sound: Bools = (total > 0) & (total < np.inf) & ~graph.any_pair(weights < 0)
    if (stuck := needed & ~is_sound).any():
        raise InputError(f"policy: it does not choose among the legal actions of state {mdp.first_name(stuck)!r}")
    state = graph.state_of_pair
    probabilities = np.divide(weights, total[state], np.zeros(graph.pairs), where=is_sound[state])
    return OnTable(probabilities, {state: [*own] for state, own in others.items()})


def on_live(policy: Any, task: LiveTask) -> Policy:
    if policy is None:
        return RandomPolicy(task.actions)
    if isinstance(policy, DecisionTree):
        return LiveTree(policy, task)
    if isinstance(policy, OnlineAgent):
        if policy.spaces != (task.states, task.actions):
            raise InputError("policy: the agent was made for other observations or actions than this task's")
        return policy
    return LiveFunction(policy if is_asked(policy) else live_lookup(policy, task), task)


def _choices(policy: Any, mdp: MDP, environment: Environment, everywhere: bool) -> Choices:
    if policy is None:
        return Choices(np.ones(mdp.graph.pairs), {})
    if isinstance(policy, DecisionTree):
        weights = policy.probabilities(mdp)
        untried = np.flatnonzero(~mdp.graph.terminal & ~mdp.graph.any_pair(weights > 0)).tolist()  # on a log
        leaves, leaf = policy.leaves, policy.route(mdp.variables, mdp.texts, mdp.states)
        return Choices(weights, {state: {leaves[leaf[state]].choices[0]: 1.0} for state in untried})
    return asked(policy, mdp, environment, everywhere) if is_asked(policy) else looked_up(policy, mdp, environment)


def _illegal(mdp: MDP, state: int, action: str) -> InputError:
    first, last = mdp.graph.first_pair[state : state + 2]
    legal = listed([mdp.action_names[each] for each in mdp.graph.action[first:last][:12]], last - first - 12)
    return InputError(
        f"policy: {action!r} is not among the legal actions of state {mdp.state_names[state]!r}, which are {legal}"
    )
