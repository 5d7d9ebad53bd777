"""What a task's results say, in plain words."""

from dataclasses import dataclass

import numpy as np

from qrl.study.results import Entry, Task
from qrl.study.scoring import TOO_SHORT
from qrl.study.statistics import median, median_interval, ratio_interval

_FEWEST_SEEDS = 5  # for a bootstrap interval to mean anything
_KNEW = {"nothing": "nothing", "graph": "the graph", "model": "the model"}


@dataclass(frozen=True)
class Answer:
    lead: str
    findings: list[str]  # one for each learner, the fastest first
    headline: list[str]  # the fastest's, and the baseline's
    notes: list[str]


def answer(task: Task) -> Answer:
    optimum = "optimal" if task.solution.real_return is None else "estimated optimal"
    lead = (
        f"The {optimum} value is {task.yardstick.optimal:.6g}, and the random policy's is {task.yardstick.random:.6g}."
    )
    ranked = sorted(task.entries, key=lambda entry: float(median(entry.steps_to_solve)))
    findings = [finding(entry, baseline_of(task.entries)) for entry in ranked]
    if ranked and np.isinf(median(ranked[0].steps_to_solve)):
        lead = f"No learner solved it on most seeds. {lead}"
    headline = [text for entry, text in zip(ranked, findings, strict=True) if entry is baseline_of(task.entries)]
    return Answer(lead, findings, list(dict.fromkeys(findings[:1] + headline)), _notes(task))


def baseline_of(entries: list[Entry]) -> Entry:
    """The first plain Q-learner, or else the first learner."""
    plain = (entry for entry in entries if entry.settings["method"] == "q_learning" and entry.knows == "nothing")
    return next((entry for entry in plain if entry.settings["shaping"] == "none"), entries[0])


def finding(entry: Entry, baseline: Entry) -> str:
    steps, low, high = median_interval(entry.steps_to_solve)
    solved = f"{np.isfinite(entry.steps_to_solve).sum()} of {len(entry.runs)} seeds"
    subject = f"{entry.name}, which knew {_KNEW[entry.knows]},"
    if np.isinf(steps):
        score = entry.scores[:, -1].mean()
        ending = "" if np.isnan(score) else f"; its final score is {score:.3f}"
        how_often = f"solved it on only {solved}" if np.isfinite(entry.steps_to_solve).any() else "never solved it"
        return f"{subject} {how_often} within {count(entry.steps[-1])} steps{ending}."
    if steps == 0:
        return f"{subject} had it solved before its first step, so no speed-up is claimed ({solved} solved at the end)."
    interval = f"95% interval {count(low)} to {count(high)}; " if len(entry.runs) >= _FEWEST_SEEDS else ""
    result = f"{subject} solved it in {count(steps)} steps ({interval}{solved})"
    return f"{result}." if entry is baseline else f"{result}: {comparison(entry, baseline)}."


def comparison(entry: Entry, baseline: Entry) -> str:
    """For a learner whose median is finite and not 0."""
    theirs = baseline.steps_to_solve
    if median(theirs) == 0:
        return f"worse than {baseline.name}, which needed none"
    if len(entry.runs) < _FEWEST_SEEDS:
        return f"too few seeds to compare it with {baseline.name}"
    if np.isinf(median(theirs)):
        # All that is known of its failed seeds is that they need more than the budget.
        bound = ratio_interval(np.minimum(theirs, baseline.steps[-1]), entry.steps_to_solve)
        unsolved = f"{baseline.name}, which did not solve it within {count(baseline.steps[-1])}"
        return (
            f"at least {factor(bound.value)} fewer than {unsolved}"
            if bound.low > 1
            else f"no clear difference from {unsolved}"
        )
    ratio, low, high = ratio_interval(theirs, entry.steps_to_solve)
    if low > 1:
        return f"{factor(ratio)} fewer than {baseline.name} ({factor(low)} to {factor(high)})"
    if high < 1:
        ratio, low, high = ratio_interval(entry.steps_to_solve, theirs)
        return f"worse than {baseline.name}, with {factor(ratio)} as many ({factor(low)} to {factor(high)})"
    return f"no clear difference from {baseline.name}"


def count(number: float | np.ndarray) -> str:
    return "never" if np.isinf(number) else f"{number:,.0f}"


def factor(ratio: float | np.ndarray) -> str:
    if np.isinf(ratio):
        return "∞"
    return f"{float(f'{ratio:.2g}'):,.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def _notes(task: Task) -> list[str]:
    notes = [TOO_SHORT] if task.yardstick.too_short else []
    if task.yardstick.random == -np.inf:
        notes.append("The random policy loses reward for ever, so there are values but no scores.")
    if task.solution.real_return is not None:
        notes.append(
            "The model is estimated from the simulator, so its optimum and all scores are estimates. In the real "
            f"simulator the planned policy averages {task.solution.real_return:.1f} over 100 episodes."
        )
    for entry in task.entries:
        runs, has_goal = entry.runs, task.mdp.graph.goal.any()
        for seeds, what in (
            (sum(not run.diary.rewarded for run in runs), "never saw a reward; they stay in the statistics"),
            (
                has_goal * sum(run.diary.rewarded and not run.diary.wins for run in runs),
                "never reached a goal",
            ),
            (
                bool(entry.settings.get("merge")) * (len(runs) - len(entry.merged_runs)),
                "ran out of steps before the merge",
            ),
        ):
            if seeds:
                notes.append(f"{entry.name}: {seeds} of {len(runs)} seeds {what}.")
    return notes
