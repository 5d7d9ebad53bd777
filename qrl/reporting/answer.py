"""What a task's results say, in plain words."""

from dataclasses import dataclass, replace

import numpy as np

from qrl.analysis.held_out import HeldOut
from qrl.analysis.scoring import SOLVED, TOO_SHORT
from qrl.analysis.statistics import median
from qrl.config.study import AFRESH
from qrl.mdp import MDP
from qrl.reporting.comparison import FEWEST_SEEDS, comparison, count
from qrl.structure.shield import Shield
from qrl.study.results import Entry, LiveResults, Results, TaskResults

_KNEW = {"nothing": "nothing", "observations": "its observations", "graph": "the graph", "model": "the model"}
_MOST_NAMES = 8


@dataclass(frozen=True)
class Answer:
    lead: str
    findings: list[str]  # one for each learner, the fastest first
    headline: list[str]  # the fastest's, and the baseline's
    notes: list[str]
    endings: str


def answer(task: Results) -> Answer:
    if isinstance(task, LiveResults):
        lead, notes, ending = _live_facts(task)
    else:
        optimum = "estimated optimal" if task.mdp.estimated else "optimal"
        lead = f"The {optimum} value is {task.scale.optimal:.6g}, and the random policy's is {task.scale.random:.6g}."
        notes, ending = _notes(task), endings(task.mdp)
    ranked = sorted(task.entries, key=_rank)
    findings = [finding(entry, rival_of(entry, task.entries)) for entry in ranked]
    if ranked and task.scale.has_scores and np.isinf(median(ranked[0].steps_to_solve)):
        lead = f"No learner solved it on most seeds. {lead}"
    headline = [text for entry, text in zip(ranked, findings, strict=True) if entry is baseline_of(task.entries)]
    return Answer(
        lead, findings, list(dict.fromkeys(findings[:1] + headline)), notes + _seed_notes(task.entries), ending
    )


def _live_facts(task: LiveResults) -> tuple[str, list[str], str]:
    live = task.problem.task
    lead = f"The random policy's mean return is {task.scale.random:.4g}."
    notes = [
        "Learners stepped the live simulator. No optimum is known, and all figures are estimates from "
        f"{live.episodes} episodes for each policy."
    ]
    if live.target is None:
        notes.append("The environment has no reward_threshold. Set target to the mean return that counts as solved.")
    else:
        lead = f"Solved means a mean return of {live.target:g} or more. {lead}"
    return lead, notes, f"An episode lasts at most {live.episode_limit:,} steps."


def baseline_of(entries: list[Entry]) -> Entry:
    """The first plain Q-learner, or else the first learner."""
    entries = [entry for entry in entries if not entry.carried_on] or entries
    plain = (entry for entry in entries if entry.settings["method"] == "q_learning" and entry.knows == "nothing")
    return next((entry for entry in plain if entry.settings["shaping"] == "none"), entries[0])


def rival_of(entry: Entry, entries: list[Entry]) -> Entry:
    """A learner that carried on is compared with itself afresh."""
    afresh = (other for other in entries if entry.carried_on and other.name == AFRESH.format(entry.name))
    return next(afresh, baseline_of(entries))


def finding(entry: Entry, baseline: Entry) -> str:
    more = " and carried on" * entry.carried_on + " and had a shield" * (entry.shield is not None)
    subject = f"{entry.name}, which knew {_KNEW[entry.knows]}{more},"
    final = f"mean return {entry.values[:, -1].mean():.4g}" if entry.is_live else ""
    if final and not entry.scale.has_scores:
        return f"{subject} ended at {final} after {count(entry.budget)} steps."
    if not entry.scale.has_scores:
        return f"{subject} cannot be scored at this discount."
    steps, low, high = entry.solving_interval
    solved = f"{entry.solved.sum()} of {len(entry.runs)} seeds"
    if steps == 0:
        return f"{subject} had it solved before its first step, so no speed-up is claimed ({solved} solved at the end)."
    if np.isinf(steps):
        ever = entry.scale.solved(entry.values).any()
        how_often = f"had it solved on {solved} after" if ever else "never solved it within"
        final = final or f"mean score {_score(entry.scores[:, -1].mean())}"
        result = f"{subject} {how_often} {count(entry.budget)} steps ({final})"
    elif entry.scale.solved(entry.values[:, 0]).mean() > 0.5:
        return (
            f"{subject} began with it solved, lost that, and had it back for good after {count(steps)} steps "
            f"({solved}), so no speed-up is claimed."
        )
    else:
        interval = f"95% interval {count(low)} to {count(high)}; " if len(entry.runs) >= FEWEST_SEEDS else ""
        result = f"{subject} solved it in {count(steps)} steps ({interval}{solved})"
    verdict = "" if entry is baseline else comparison(entry, baseline)
    return f"{result}: {verdict}." if verdict else f"{result}."


def endings(mdp: MDP) -> str:
    """Where episodes end, so that a misread table shows."""
    if mdp.untimed is not None:
        earlier = f" {endings(replace(mdp, graph=mdp.untimed, untimed=None))}" if mdp.untimed.ends.any() else ""
        return f"An episode lasts at most {mdp.horizon:,} steps.{earlier}"
    graph = mdp.graph
    ends = graph.ends & graph.reachable[graph.origin]
    if not ends.any():
        return "Episodes never end."
    won, lost = graph.successor[ends & graph.wins], graph.successor[ends & ~graph.wins]
    if not len(won):
        return f"Episodes end in {_listed(mdp, lost)}, and reach no goal."
    others, both = _listed(mdp, np.setdiff1d(lost, won)), _listed(mdp, np.intersect1d(lost, won))
    text = f"Episodes reach a goal in {_listed(mdp, won)}" + (f", and end without one in {others}." if others else ".")
    return f"{text} Some ways into {both} count as no goal." if both else text


def _listed(mdp: MDP, states: np.ndarray) -> str:
    distinct = np.unique(states)
    names = ", ".join(map(mdp.describe, distinct[:_MOST_NAMES]))
    return f"{names} and {len(distinct) - _MOST_NAMES:,} more states" if len(distinct) > _MOST_NAMES else names


def _rank(entry: Entry) -> tuple[float, int, float]:
    return float(median(entry.steps_to_solve)), -entry.solved.sum(), -entry.values[:, -1].mean()


def _score(score: float) -> str:
    """Rounded down, so that a score short of solved never reads as solved."""
    return f"{np.floor(1000 * score + 1e-6) / 1000:.3f}"


def _notes(task: TaskResults) -> list[str]:
    notes = [TOO_SHORT] if task.scale.too_short else []
    if task.shield is not None:
        notes.append(_price(task, task.shield))
    if task.mdp.estimated:
        notes.append(f"{task.mdp.estimated}, so the optimum and all scores are estimates.")
    if task.problem.solution.held_out is not None:
        notes += _on_the_log(task, task.problem.solution.held_out)
    notes += task.mdp.remarks
    if task.problem.solution.real_return is not None:
        notes.append(
            f"In the real simulator the planned policy averages {task.problem.solution.real_return:.1f} an episode."
        )
    return notes


def _on_the_log(task: TaskResults, held_out: HeldOut) -> list[str]:
    graph = task.mdp.graph
    counts = graph.best_value(task.optimum.best * np.asarray(task.mdp.tries, float))[~graph.terminal]
    rests = f"Logged steps behind a recommended action: median {median(counts):,.0f}, and least {counts.min():,.0f}."
    if np.isnan(held_out.plan):
        return [rests, "Half of the log has no optimum at this discount, so no plan could be tried on held-out steps."]
    return [
        "The optimum of a counted model flatters itself. A plan made from half of the steps is worth "
        f"{held_out.plan:.4g} on the held-out half, where the logged behaviour is worth {held_out.behaviour:.4g}.",
        rests,
    ]


def _price(task: TaskResults, shield: Shield) -> str:
    if shield.offered.all():
        return "The shield withholds nothing, since the task has no danger."
    score = float(task.scale.score(np.array(shield.value)))
    text = (
        f"The shield withholds {(~shield.offered).sum():,} of the {len(shield.offered):,} state-action pairs. The best "
        f"shielded value is {shield.value:.6g}, beside an optimum of {task.scale.optimal:.6g}"
    )
    if not task.scale.has_scores or score == 1:
        return f"{text}."
    return f"{text}: a score of {_score(score)}" + (
        "." if score >= SOLVED else ", so no shielded learner can solve it."
    )


def _seed_notes(entries: list[Entry]) -> list[str]:
    notes = []
    for entry in entries:
        runs = entry.runs
        for seeds, what in (
            (sum(not run.statistics.rewarded for run in runs), "never saw a reward; they stay in the statistics"),
            (
                entry.has_goal * sum(run.statistics.rewarded and not run.statistics.wins for run in runs),
                "never reached a goal",
            ),
            *(
                (len(runs) - len(entry.reaching(phase)), f"ran out of steps before the {phase}")
                for phase in entry.later_phases
            ),
        ):
            if seeds:
                notes.append(f"{entry.name}: {seeds} of {len(runs)} seeds {what}.")
    return notes
