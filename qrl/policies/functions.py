"""Policies that are asked: functions, agents, and objects with a method `predict`."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from qrl.agents.online import OnlineAgent
from qrl.core.arrays import Floats, mask
from qrl.core.errors import InputError
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.core.policy import Policy
from qrl.core.spaces import Space
from qrl.core.words import listed
from qrl.environments.base import Environment
from qrl.environments.gym import Gymnasium
from qrl.environments.live import LiveTask
from qrl.formats.cells import value_of
from qrl.policies.choices import Choices, Numbers, weighed

_REPEATS = 500  # questions that are asked a second time, to notice a policy that draws random numbers


class _Questions(NamedTuple):
    """A function, and the terms in which it knows a table's states and actions."""

    function: Callable[..., Any]
    states: Sequence[Any]
    actions: Sequence[Any]


class LiveFunction(Policy):
    def __init__(self, policy: Any, task: LiveTask) -> None:
        self.task, self._rng = task, np.random.default_rng(0)
        self._function = _predictor(policy) if hasattr(policy, "predict") else policy
        if _is_estimator(policy):
            self._function = lambda seen: _estimate(policy, task.variable_names, task.states.variables(seen, "")[None])
        self._keywords = _keywords(self._function)
        self._named = {name: task.actions.action(number) for number, name in enumerate(task.action_names)}
        self._time = 0

    def begin_episode(self) -> None:
        self._time = 0

    def choose(self, observation: Any, legal: Any = None) -> Any:
        space, offered = self.task.actions, self.task.actions.mask(legal)
        numbers = range(space.count) if offered is None else np.flatnonzero(offered).tolist()
        told = {"legal": lambda: tuple(map(space.action, numbers)), "time": lambda: self._time}
        weights = weighed(self._function(observation, **{key: told[key]() for key in self._keywords}))
        choice = [*weights][self._rng.choice(len(weights), p=[*weights.values()]) if len(weights) > 1 else 0]
        self._time += 1
        with suppress(InputError):
            action = space.checked(self._named.get(choice, value_of(choice)) if isinstance(choice, str) else choice)
            if offered is None or offered[space.number(action)]:
                return action
        names = listed([str(space.action(number)) for number in numbers[:12]], len(numbers) - 12)
        known = f"are {names}" if space.bounds is None else "lie from {} to {}".format(*space.bounds)
        raise InputError(f"policy: it chose {choice!r} for {observation!r:.80}, where the actions {known}")


def is_asked(policy: Any) -> bool:
    return callable(policy) or isinstance(policy, OnlineAgent) or hasattr(policy, "predict")


def asked(policy: Any, mdp: MDP, environment: Environment, everywhere: bool) -> Choices:
    """Unless it is asked `everywhere`, a policy need only answer in the states that it leads to."""
    graph, (function, states, actions) = mdp.graph, _questions(policy, mdp, environment)
    numbers, keywords = Numbers(mdp.action_names, lambda: actions), _keywords(function)
    first_pair, first_outcome, action = graph.first_pair.tolist(), graph.first_outcome, graph.action.tolist()

    def ask(state: int) -> dict[Any, float]:
        time, own = divmod(state, mdp.layer_size)
        told = {
            "legal": tuple(actions[each] for each in action[first_pair[state] : first_pair[state + 1]]),
            "time": time,
        }
        return weighed(function(states[own], **{key: told[key] for key in keywords}))

    if "time" in keywords and mdp.horizon is None:
        raise InputError("policy: it takes the time, which is part of a table's state only if the task has a horizon")
    answer, weights, others = cache(ask), np.zeros(graph.pairs), dict[int, dict[str, float]]()
    silent = graph.terminal if mdp.logged is None else graph.terminal | mdp.logged.unlogged
    due = ~silent & (everywhere | graph.starts)
    queue, seen = np.flatnonzero(due).tolist(), due | silent
    onward = np.where(graph.ends | (graph.successor == REDRAW), graph.origin, graph.successor)
    for state in queue:  # which grows
        legal = action[first_pair[state] : first_pair[state + 1]]
        for choice, weight in answer(state if "time" in keywords else state % mdp.layer_size).items():
            if (number := numbers[choice]) not in legal:
                others.setdefault(state, {})[str(choice)] = weight
                continue
            weights[pair := first_pair[state] + legal.index(number)] += weight
            if not everywhere and not seen[after := onward[first_outcome[pair] : first_outcome[pair + 1]]].all():
                queue += np.unique(after[~seen[after]]).tolist()
                seen[after] = True

    for state in np.resize(queue[:: len(queue) // _REPEATS + 1], _REPEATS).tolist() if queue else []:
        if ask(state) != answer(state if "time" in keywords else state % mdp.layer_size):
            raise InputError(
                f"policy: it gave two answers in state {mdp.state_names[state]!r}. If it chooses at random, let it "
                "return a dict of the actions' probabilities"
            )
    return Choices(weights, others)


def _questions(policy: Any, mdp: MDP, environment: Environment) -> _Questions:
    """What was trained on a Gymnasium space knows actions by their numbers, and states by theirs or by variables."""
    if _is_estimator(policy):
        rows, acting = _variables(mdp), ~mdp.graph.terminal[: mdp.layer_size]
        answers = np.full(mdp.layer_size, None)
        answers[acting] = [*_estimate(policy, [*mdp.timeless_variables], rows[acting])]
        return _Questions(lambda answer: answer, answers.tolist(), environment.actions_as_given(mdp))
    function, space = _predictor(policy) if hasattr(policy, "predict") else policy, None
    if isinstance(policy, OnlineAgent):
        function, (space, actions) = partial(_greedy_action, policy), policy.spaces
        if actions.shape is not None or actions.count != len(mdp.action_names):
            raise InputError(f"policy: the agent was not made for this task's {len(mdp.action_names)} discrete actions")
    elif hasattr(policy, "observation_space"):
        space = Space.flattened(policy.observation_space, "policy: its observation space")
    if space is None or isinstance(environment, Gymnasium):
        return _Questions(function, environment.states_as_given(mdp), environment.actions_as_given(mdp))
    first = policy.spaces[1].starts[0] if isinstance(policy, OnlineAgent) else 0
    numbers = range(first, first + len(mdp.action_names))
    if space.sizes == [mdp.layer_size] and space.starts == [0]:
        return _Questions(function, range(mdp.layer_size), numbers)
    if len(space.sizes) != len(mdp.timeless_variables):
        raise InputError("policy: its observation is neither the number of one of the task's states, nor its variables")
    return _Questions(function, [*_variables(mdp)], numbers)


def _variables(mdp: MDP) -> Floats:
    if not mdp.variables:
        raise InputError("policy: it predicts from variables, and the task has none")
    return np.column_stack([*mdp.timeless_variables.values()])[: mdp.layer_size]


def _greedy_action(agent: OnlineAgent, observation: Any, legal: tuple[int, ...]) -> int:
    actions = agent.spaces[1]
    return agent.choose(observation, mask([action - actions.starts[0] for action in legal], actions.count))


def _predictor(model: Any) -> Callable[..., Any]:
    """Stable-Baselines3 explores unless it is told not to, and returns a hidden state beside the action."""
    if "deterministic" not in _parameters(model.predict):
        return model.predict

    def predict(observation: Any) -> Any:
        answer = model.predict(observation, deterministic=True)
        action, hidden = answer if isinstance(answer, tuple) else (answer, None)
        if hidden is not None:
            raise InputError("policy: it has a memory, so wrap it in a function that keeps that between calls")
        return action

    return predict


def _is_estimator(policy: Any) -> bool:
    """Returns whether it is one of scikit-learn's, which takes rows of variables."""
    return hasattr(policy, "predict") and hasattr(policy, "n_features_in_")


def _estimate(estimator: Any, names: list[str], rows: Floats) -> Any:
    if not hasattr(estimator, "feature_names_in_"):
        return estimator.predict(rows)
    import pandas as pd

    if unknown := [name for name in estimator.feature_names_in_ if name not in names]:
        raise InputError(f"policy: it predicts from {unknown[0]!r}, but the task's variables are {listed(names)}")
    return estimator.predict(pd.DataFrame(rows, columns=names)[estimator.feature_names_in_])


def _keywords(function: Callable[..., Any]) -> list[str]:
    """Returns what it asks to be told beside the state."""
    given = function.keywords if isinstance(function, partial) else {}
    return [name for name in _parameters(function)[1:] if name in ("legal", "time") and name not in given]


def _parameters(function: Callable[..., Any]) -> list[str]:
    with suppress(ValueError):  # a builtin may have no signature
        return [*inspect.signature(function).parameters]
    return []
