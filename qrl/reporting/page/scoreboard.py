"""The page's table of the learners on a task, with every cell in words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import Estimate, median
from qrl.core.words import Number, count, number
from qrl.reporting.answer import outcome, standings, verdict
from qrl.reporting.formatting import score, span
from qrl.reporting.units import Units
from qrl.structure.modify import dangers_of
from qrl.study.learner_results import LearnerResults, shared_step
from qrl.study.results import TaskResults

_COUNTS = {"regret": "regret", "danger": "dangers"}  # by their term


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Column(NamedTuple):
    title: str
    term: str  # of the glossary
    cell: Callable[[LearnerResults], Cell]


class Row(NamedTuple):
    learner: LearnerResults
    cells: list[Cell]
    verdict: str


class Scoreboard(NamedTuple):
    columns: list[Column]
    levels: dict[str, list[Row]]  # by what the learners knew
    note: str


def scoreboard(task: TaskResults) -> Scoreboard | None:
    if not task.learners:
        return None
    columns = _columns(task)
    levels = {
        knows: [Row(learner, [column.cell(learner) for column in columns], _remark(learner, task)) for learner in peers]
        for knows, peers in standings(task.learners).items()
    }
    counts = [_COUNTS[column.term] for column in columns if column.term in _COUNTS]
    note = (
        f"The budgets differ, so the table counts {' and '.join(counts)} up to step {count(shared_step(task.learners))}"
        ", the last at which all learners were scored. summary.csv counts up to that shared_step, and to each budget."
    )
    return Scoreboard(columns, levels, note if counts and len({each.budget for each in task.learners}) > 1 else "")


def steps_to_solve(learner: LearnerResults) -> Cell:
    if not learner.scale.has_scores:
        return Cell("no score")
    if np.isinf(learner.solving_interval.value):
        return Cell("not solved")
    return _estimated(learner.solving_interval, count)


def final_score(learner: LearnerResults) -> Cell:
    return _estimated(learner.score_intervals.last, score)


def _columns(task: TaskResults) -> list[Column]:
    step, columns, mdp = shared_step(task.learners), [], None if task.live else task.mdp
    if task.scale.has_scores:
        columns.append(Column("Steps to solve", "steps-to-solve", steps_to_solve))
        columns.append(
            Column("Seeds solved", "solved", lambda learner: Cell(f"{learner.solved.sum()} of {len(learner.runs)}"))
        )
        columns.append(Column("Final score", "score", final_score))
    if mdp is None or not task.scale.has_scores or task.policies or mdp.criterion == "average":
        columns.append(_final_value(f"Final {Units.of(mdp).label}" if mdp else "Final return", Units.of(mdp)))
    if mdp and not mdp.estimated:
        columns.append(Column(f"Regret by step {count(step)}", "regret", lambda learner: _regret(learner, step)))
    if mdp and dangers_of(mdp).any():
        title = f"Dangers by step {count(step)}"
        columns.append(Column(title, "danger", lambda learner: Cell(number(learner.at(step, "dangers").mean(), 3))))
    if any(learner.real_returns for learner in task.learners):
        columns.append(
            Column("Real return", "real-return", lambda learner: Cell(number(np.mean(learner.real_returns))))
        )
    if mdp is None or mdp.graph.ends.any():
        columns.append(Column("Episode length", "episode-length", _episode_length))
    return [
        *columns,
        Column("Budget", "budget", lambda learner: Cell(count(learner.budget))),
        Column(
            "CPU seconds", "cpu-seconds", lambda learner: Cell(number(median(learner.at(learner.budget, "seconds")), 2))
        ),
    ]


def _final_value(title: str, units: Units) -> Column:
    return Column(title, "value", lambda learner: _estimated(units.estimate(*learner.value_intervals.last), number))


def _estimated(estimate: Estimate, form: Callable[[Number], str]) -> Cell:
    return Cell(form(estimate.value), span(estimate, form))


def _regret(learner: LearnerResults, step: int) -> Cell:
    regret = learner.median_regret(step)
    return Cell("merged by then" if np.isnan(regret) else number(regret, 3))


def _episode_length(learner: LearnerResults) -> Cell:
    length = median(learner.at(learner.budget, "mean_steps"))
    return Cell("may never end" if np.isinf(length) else number(length, 3))


def _remark(learner: LearnerResults, task: TaskResults) -> str:
    start = outcome(learner) if learner.began_solved and learner.solved.any() else ""
    text = "; ".join(filter(None, [start, verdict(learner, task.learners)]))
    return text and f"{text[0].upper()}{text[1:]}."
