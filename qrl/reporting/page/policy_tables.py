"""The page's tables of policies: what they are worth, what they do, and where they lose."""

from typing import NamedTuple

import numpy as np

from qrl.analysis.advice import Advice
from qrl.core.arrays import Floats, Ints, totals
from qrl.core.mdp import MDP
from qrl.core.words import count, counted, listed, number
from qrl.planning.long_run import evaluation_of
from qrl.reporting.decision import spread_over, units_of
from qrl.reporting.figures.canvas.choice import is_one_map
from qrl.reporting.formatting import span, state_name
from qrl.reporting.mistakes import Mistakes
from qrl.reporting.tables.policies import chosen, costliest, risk_of
from qrl.study.results import TaskResults

_MOST_STATES = 15  # in a table of the policy
_MOST_ACTIONS = 3  # in one of its cells


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    download: str  # the file with all states
    is_needed: bool = True  # even beside a figure of all states


def policy_tables(task: TaskResults) -> dict[str, Table]:
    """Returns those that the chapter has, by name. Arrows on a map need none."""
    tables = {"compared": _compared(task)} if task.compared else {}
    if task.live:
        return tables
    mdp, advice, is_mapped = task.mdp, task.table.solution.advice, is_one_map(task.mdp) and task.mdp.tries is None
    if not is_mapped or (task.references and mdp.layout is None):
        tables["policy"] = _advice(mdp, advice) if advice else _optimal_policy(task)
    if task.losses:
        tables["losses"] = _losses(task)
    if any(policy.assessment.untried for policy in task.policies):
        tables["untried"] = _untried(task)
    if task.learners and not is_mapped:
        tables["mistakes"] = _mistakes(task)
    return tables


def _compared(task: TaskResults) -> Table:
    units, rows = units_of(task), []
    for policy in task.compared:
        mean = units.estimate(policy.assessment.value, policy.assessment.low, policy.assessment.high)
        interval, name = span(mean, number), policy.name + (f" ({chosen(policy)})" if chosen(policy) else "")
        cell = number(mean.value) + (f" (95%: {interval})" if interval else "")
        rows.append([name, cell, *(number(each, 3) for each in risk_of(policy, units))])
    header = ["Policy", f"Mean {units.label}", "5th percentile", "Median", "95th percentile", "Mean of the worst 5%"]
    return Table(
        f"What each policy {units.verb}, and how that varies {spread_over(task)}.", header, rows, "policies.csv"
    )


def _optimal_policy(task: TaskResults) -> Table:
    mdp, graph, optimum, units = task.mdp, task.mdp.graph, task.optimum, units_of(task)
    states, caption = np.flatnonzero(graph.reachable & ~graph.terminal), "The optimal policy"
    visits = evaluation_of(mdp).occupancy(optimum.probabilities)
    if not (is_whole := len(states) <= _MOST_STATES):
        states = np.argsort(-visits.round(12), kind="stable")[: min(_MOST_STATES, (visits > 0).sum())]
        caption += f", in the {counted(len(states), 'state')} that it meets most"
    if mdp.criterion == "average":
        title, cells = "Share of the time", [f"{number(100 * share, 2)}%" for share in visits[states].round(6)]
    else:
        title = f"Estimated {units.noun}" if mdp.estimated else units.noun.capitalize()
        cells = [*map(units.number, optimum.values[states])]
    rows = [
        [state_name(mdp, state), mdp.action_names[optimum.policy[state]], cell]
        for state, cell in zip(states.tolist(), cells, strict=True)
    ]
    return Table(f"{caption}.", ["State", "Action", title], rows, "states.csv", is_whole or bool(task.references))


def _losses(task: TaskResults) -> Table:
    mdp, graph, rows = task.mdp, task.mdp.graph, []
    for name, lost in task.losses.items():
        for pair in costliest(lost)[: max(3, _MOST_STATES // 2 // len(task.losses))]:
            state, share = graph.state_of_pair[pair], 1.0 if np.isinf(lost[pair]) else lost[pair] / lost.sum()
            actions = (mdp.action_names[action] for action in (graph.action[pair], task.optimum.policy[state]))
            rows.append([name, state_name(mdp, state), *actions, number(lost[pair], 3), f"{number(100 * share, 2)}%"])
    units = units_of(task)
    header = ["Policy", "State", "It takes", "Best is", f"Loss{units.per}", "Share of its loss"]
    caption = "Where a policy loses most: what a choice loses each time, by how often it is made."
    return Table(caption, header, rows, "losses_by_choice.csv")


def _untried(task: TaskResults) -> Table:
    rows = [
        [policy.name, state_name(task.mdp, each.state), listed(each.actions), f"{number(100 * each.share, 2)}%"]
        for policy in task.policies
        for each in policy.assessment.untried
    ]
    caption = (
        "Where the log cannot tell, as it never tried the policy's action. The estimate takes the logged behaviour "
        "there, and the interval allows for the worst and the best that the log has seen."
    )
    return Table(caption, ["Policy", "State", "Never tried there", "Share of such cases"], rows, "policies.csv")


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

    header = ["State", "Recommended", "Logged behaviour", "Times it was logged", "Times the state was"]
    caption += ", and the evidence for them."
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
    header = ["Learner", "Wrong in", "Its costliest state", "It takes", "Best is", "Loss"]
    return Table(caption, header, rows, "learned_policies.csv")
