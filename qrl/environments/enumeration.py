"""A task's table from its rules, by visiting every state that its starts can lead to."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from qrl.core.mdp import Outcomes, refuse_oversize

# For a state, each action's outcomes as (probability, next state, reward), and optionally whether it ends the episode.
Rules = Callable[[Any], Mapping[Any, Iterable[tuple[Any, ...]]]]


def enumerate_rules(
    rules: Rules, starts: Iterable[Hashable], watch: Callable[[list[Any]], None] = lambda _: None
) -> tuple[list[Any], list[Any], Outcomes]:
    """Returns the states with the starts first, the actions and the outcomes. `watch` sees the states grow."""
    states = list(starts)
    numbers = {state: number for number, state in enumerate(states)}
    actions: dict[Hashable, int] = {}
    table = array("d")
    for number, state in enumerate(states):  # which grows as successors turn up
        for action, outcomes in rules(state).items():
            for probability, after, reward, *ends in outcomes:
                if probability > 0:
                    if after not in numbers:
                        numbers[after] = len(states)
                        states.append(after)
                    move = number, actions.setdefault(action, len(actions)), numbers[after]
                    table.extend((*move, probability, reward, any(ends)))
        watch(states)
        refuse_oversize(len(states), len(table) // 6)
    columns = np.frombuffer(table).reshape(-1, 6).T
    state, action, successor = columns[:3].astype(np.int32)
    return states, list(actions), Outcomes(state, action, successor, columns[3], columns[4], columns[5] > 0)
