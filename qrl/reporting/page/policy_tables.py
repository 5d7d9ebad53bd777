"""The page's tables of policies, for tasks that no map shows."""

from typing import NamedTuple

import numpy as np

from qrl.analysis.advice import Advice
from qrl.core.arrays import Floats, Ints, totals
from qrl.core.mdp import MDP
from qrl.core.words import count, listed, number
from qrl.planning.end_components import first_best
from qrl.reporting.figures.canvas.choice import is_one_map
from qrl.reporting.formatting import state_name
from qrl.reporting.mistakes import Mistakes
from qrl.study.results import TaskResults

_MOST_STATES = 15  # in a table of the policy
_MOST_ACTIONS = 3  # in one of its cells


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    download: str  # the file with all states
    is_needed: bool = True  # even beside a figure of all states


def policy_tables(task: TaskResults) -> list[Table]:
    """Returns tables for a task whose policies no map shows, and for any log."""
    if is_one_map(task.mdp) and task.mdp.tries is None:
        return []
    advice = task.table.solution.advice
    first = _advice(task.mdp, advice) if advice else _optimal_policy(task)
    return [first, _mistakes(task)] if task.learners else [first]


def _optimal_policy(task: TaskResults) -> Table:
    mdp, graph, optimum, caption = task.mdp, task.mdp.graph, task.optimum, "The optimal policy"
    chosen = np.flatnonzero(first_best(graph, optimum.best.astype(float)) & graph.reachable[graph.state_of_pair])
    is_whole = len(chosen) <= _MOST_STATES
    if not is_whole:
        order = np.lexsort((graph.start_distance[graph.state_of_pair[chosen]], -mdp.start[graph.state_of_pair[chosen]]))
        which = "likeliest starts" if graph.starts.sum() >= _MOST_STATES else "states nearest to the start"
        caption, chosen = f"{caption}, in the {_MOST_STATES} {which}", chosen[order[:_MOST_STATES]]
    rows = [
        [state_name(mdp, state), mdp.action_names[graph.action[pair]], number(optimum.values[state])]
        for pair, state in zip(chosen, graph.state_of_pair[chosen], strict=True)
    ]
    header = ["State", "Action", "Estimated value" if mdp.estimated else "Value"]
    return Table(f"{caption}.", header, rows, "states.csv", is_whole)


def _advice(mdp: MDP, advice: Advice) -> Table:
    graph, tries = mdp.graph, np.asarray(mdp.tries)
    visits, caption = totals(graph.state_of_pair, tries, mdp.states), "The recommended actions"
    states = np.flatnonzero((visits > 0) & graph.reachable)
    if len(states) > _MOST_STATES:
        states = states[np.argsort(-visits[states], kind="stable")[:_MOST_STATES]]
        caption += f" in the {_MOST_STATES} states logged most"

    def row(state: int) -> list[str]:
        pairs = np.arange(graph.first_pair[state], graph.first_pair[state + 1])
        choices = (_choice(mdp, policy, pairs) for policy in (advice.policy, advice.behaviour))
        advised = pairs[advice.policy[pairs].argmax()]
        return [state_name(mdp, state), *choices, count(tries[advised]), count(visits[state])]

    header = ["State", "Recommended", "Logged behaviour", "Logged steps with it", "With any action"]
    caption += ", and the steps that they rest on."
    return Table(caption, header, [*map(row, states.tolist())], "recommended_policy.csv")


def _choice(mdp: MDP, policy: Floats, pairs: Ints) -> str:
    """Returns the likeliest actions of one state, with their shares."""
    taken = sorted(pairs[policy[pairs] > 0], key=lambda pair: -policy[pair])
    names = [mdp.action_names[mdp.graph.action[pair]] for pair in taken]
    if not taken[1:]:
        return names[0]
    shares = [f"{name} ({number(100 * policy[pair], 3)}%)" for name, pair in zip(names, taken, strict=True)]
    return listed(shares[:_MOST_ACTIONS], len(shares) - _MOST_ACTIONS)


def _mistakes(task: TaskResults) -> Table:
    mdp, graph, rows = task.mdp, task.mdp.graph, []
    for learner in task.learners:
        mistakes = Mistakes.of(learner, task.optimum)
        if not len(mistakes.pairs):
            rows.append([learner.name, "no state", "", "", "", ""])
            continue
        pair = mistakes.pairs[mistakes.loss[graph.state_of_pair[mistakes.pairs]].argmax()]
        state = graph.state_of_pair[pair]
        best = graph.action[task.optimum.best & (graph.state_of_pair == state)]
        does, should = mdp.action_names[graph.action[pair]], mdp.action_names[best[0]]
        loss = number(mistakes.loss[state], 3)
        rows.append([learner.name, mistakes.extent, state_name(mdp, state), does, should, loss])
    caption = "Where each learner's final policy is not optimal, for the first seed."
    header = ["Learner", "Wrong in", "Its costliest state", "It takes", "Best is", "Value lost"]
    return Table(caption, header, rows, "learned_policies.csv")
