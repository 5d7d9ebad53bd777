"""The tables that the page shows, with every cell in words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qrl.analysis.advice import Advice
from qrl.analysis.statistics import Estimate, median
from qrl.arrays import Floats, Ints, totals
from qrl.mdp import MDP
from qrl.planning.end_components import first_best
from qrl.reporting.answer import outcome, standings, verdict
from qrl.reporting.canvas.choice import is_one_map
from qrl.reporting.formatting import Number, count, listed, number, score, span, state_list, state_name
from qrl.reporting.mistakes import Mistakes
from qrl.structure.modify import dangers_of
from qrl.study.results import Entry, LiveResults, Results, TaskResults, shared_step

_MOST_STATES = 15  # in a table of the policy
_MOST_ACTIONS = 3  # in one of its cells


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Column(NamedTuple):
    title: str
    term: str  # of the glossary
    cell: Callable[[Entry], Cell]


class Row(NamedTuple):
    entry: Entry
    cells: list[Cell]
    verdict: str


class Scoreboard(NamedTuple):
    columns: list[Column]
    levels: dict[str, list[Row]]  # by what the learners knew


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    download: str  # the file with all states
    is_needed: bool = True  # even beside a figure of all states


def scoreboard(task: Results) -> Scoreboard | None:
    if not task.entries:
        return None
    columns = _columns(task)
    levels = {
        knows: [Row(entry, [column.cell(entry) for column in columns], _remark(entry, task)) for entry in peers]
        for knows, peers in standings(task.entries).items()
    }
    return Scoreboard(columns, levels)


def steps_to_solve(entry: Entry) -> Cell:
    if not entry.scale.has_scores:
        return Cell("no score")
    if np.isinf(entry.solving_interval.value):
        return Cell("not solved")
    return _estimated(entry.solving_interval, count)


def final_score(entry: Entry) -> Cell:
    return _estimated(entry.score_intervals.last, score)


def _columns(task: Results) -> list[Column]:
    step = shared_step(task.entries)
    columns = [
        Column("Steps to solve", "steps-to-solve", steps_to_solve),
        Column("Seeds solved", "solved", lambda entry: Cell(f"{entry.solved.sum()} of {len(entry.runs)}")),
        Column("Final score", "score", final_score),
    ] * task.scale.has_scores
    if isinstance(task, LiveResults) or not task.scale.has_scores:
        title = "Final return" if isinstance(task, LiveResults) else "Final value"
        columns.append(Column(title, "value", lambda entry: _estimated(entry.value_intervals.last, number)))
    if isinstance(task, TaskResults) and not task.mdp.estimated:
        columns.append(Column(f"Regret by step {count(step)}", "regret", lambda entry: _regret(entry, step)))
    if isinstance(task, TaskResults) and dangers_of(task.mdp).any():
        title = f"Dangers by step {count(step)}"
        columns.append(Column(title, "danger", lambda entry: Cell(number(entry.at(step, "dangers").mean(), 3))))
    if any(entry.real_returns for entry in task.entries):
        columns.append(Column("Real return", "real-return", lambda entry: Cell(number(np.mean(entry.real_returns)))))
    if isinstance(task, LiveResults) or task.mdp.graph.ends.any():
        columns.append(Column("Episode length", "episode-length", _episode_length))
    return [
        *columns,
        Column("Budget", "budget", lambda entry: Cell(count(entry.budget))),
        Column("CPU seconds", "cpu-seconds", lambda entry: Cell(number(median(entry.at(entry.budget, "seconds")), 2))),
    ]


def _estimated(estimate: Estimate, form: Callable[[Number], str]) -> Cell:
    return Cell(form(estimate.value), span(estimate, form))


def _regret(entry: Entry, step: int) -> Cell:
    regrets = entry.at(step, "regret")
    return Cell("merged by then" if np.isnan(regrets).any() else number(median(regrets), 3))


def _episode_length(entry: Entry) -> Cell:
    length = median(entry.at(entry.budget, "mean_steps"))
    return Cell("may never end" if np.isinf(length) else number(length, 3))


def _remark(entry: Entry, task: Results) -> str:
    parts = [outcome(entry)] * (entry.began_solved and bool(entry.solved.any()))
    text = "; ".join(filter(None, [*parts, verdict(entry, task.entries)]))
    return text and f"{text[0].upper()}{text[1:]}."


def findings(task: Results) -> str:
    """Modify's, where no map shows them."""
    if isinstance(task, LiveResults) or is_one_map(task.mdp):
        return ""
    first = task.mdp.layer_size
    found = {"Subgoals": task.structure.ranked_subgoals, "Bad states": np.flatnonzero(task.structure.bad)}
    found = {what: states[(states < first) & task.mdp.graph.reachable[states]] for what, states in found.items()}
    return " ".join(f"{what}: {state_list(task.mdp, states)}." for what, states in found.items() if len(states))


def policy_tables(task: Results) -> list[Table]:
    """For a task whose policies no map shows, and for any log."""
    if isinstance(task, LiveResults) or (is_one_map(task.mdp) and task.mdp.tries is None):
        return []
    advice = task.problem.solution.advice
    return [
        _advice(task.mdp, advice) if advice else _optimal_policy(task),
        *([_mistakes(task)] if task.entries else []),
    ]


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
        return [
            state_name(mdp, state),
            *choices,
            count(tries[pairs[advice.policy[pairs].argmax()]]),
            count(visits[state]),
        ]

    header = ["State", "Recommended", "Logged behaviour", "Logged steps with it", "With any action"]
    return Table(
        f"{caption}, and the steps that they rest on.", header, [*map(row, states.tolist())], "recommended_policy.csv"
    )


def _choice(mdp: MDP, policy: Floats, pairs: Ints) -> str:
    """The likeliest actions of one state, with their shares."""
    taken = sorted(pairs[policy[pairs] > 0], key=lambda pair: -policy[pair])
    names = [mdp.action_names[mdp.graph.action[pair]] for pair in taken]
    if not taken[1:]:
        return names[0]
    shares = [f"{name} ({number(100 * policy[pair], 3)}%)" for name, pair in zip(names, taken, strict=True)]
    return listed(shares[:_MOST_ACTIONS], len(shares) - _MOST_ACTIONS)


def _mistakes(task: TaskResults) -> Table:
    mdp, graph, rows = task.mdp, task.mdp.graph, []
    for entry in task.entries:
        mistakes = Mistakes.of(entry, task.optimum)
        if not len(mistakes.pairs):
            rows.append([entry.name, "no state", "", "", "", ""])
            continue
        pair = mistakes.pairs[mistakes.loss[graph.state_of_pair[mistakes.pairs]].argmax()]
        state = graph.state_of_pair[pair]
        best = graph.action[task.optimum.best & (graph.state_of_pair == state)]
        does, should = mdp.action_names[graph.action[pair]], mdp.action_names[best[0]]
        rows.append(
            [entry.name, mistakes.extent, state_name(mdp, state), does, should, number(mistakes.loss[state], 3)]
        )
    caption = "Where each learner's final policy is not optimal, for the first seed."
    header = ["Learner", "Wrong in", "Its costliest state", "It takes", "Best is", "Value lost"]
    return Table(caption, header, rows, "learned_policies.csv")
