"""Which learner is best on a task, among those that knew as much."""

from functools import cmp_to_key
from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import LEVEL, median
from qrl.config.study import AFRESH
from qrl.reporting.comparison import Claim, comparison
from qrl.reporting.formatting import count, number, score, span
from qrl.study.results import Entry, shared_step

KNEW = {"nothing": "nothing", "observations": "its observations", "graph": "the graph", "model": "the model"}
_LESS = {"observations": ["nothing"], "graph": ["nothing"], "model": ["nothing", "observations", "graph"]}


class Leader(NamedTuple):
    """The learner that ranks first at one level of knowledge, as briefly as it can be said."""

    name: str
    outcome: str
    margin: str
    is_matched: bool  # by a learner that knew as much or less, so that there is no winner


def standings(entries: list[Entry]) -> dict[str, list[Entry]]:
    """For each level of knowledge, from the least, its learners from the best."""
    return {knows: peers for knows in KNEW if (peers := ranked([each for each in entries if each.knows == knows]))}


def leader(best: Entry, entries: list[Entry]) -> Leader:
    result, peers = "carried on, and " * best.carried_on + outcome(best), standings(entries)[best.knows]
    if not best.scale.has_scores:
        return Leader(best.name, result, "with no scores, no comparison is made", len(peers) > 1)
    match = _match(best, entries)
    if match is None and not peers[1:]:
        return Leader(best.name, result, "no rival knew the same", False)
    rival = match or peers[1]
    words = "; ".join(claim.words for claim in _compared(best, rival, entries))
    return Leader(best.name, result, words + _unequal(best, rival), match is not None)


def outcome(entry: Entry) -> str:
    steps = median(entry.steps_to_solve)
    if entry.is_live and (np.isinf(steps) or not entry.scale.has_scores):
        final = f"ended at a mean return of {number(entry.values[:, -1].mean())}"
        return f"did not solve it, and {final}" if entry.scale.has_scores else final
    if not entry.scale.has_scores:
        return "cannot be scored at this discount"
    if np.isinf(steps):
        return f"did not solve it, and ended at a mean score of {score(entry.scores[:, -1].mean())}"
    if steps == 0:
        return "had it solved before its first step"
    if entry.began_solved:
        return f"began with it solved, dipped, and was back after {count(steps)} steps"
    return f"solved it in {count(steps)} steps"


def findings(entries: list[Entry]) -> list[str]:
    """On the first learner at each level of knowledge, and on all that carried on from another task."""
    chosen = (each for peers in standings(entries).values() for each in peers if each is peers[0] or each.carried_on)
    return [finding(entry, entries) for entry in chosen]


def finding(entry: Entry, entries: list[Entry]) -> str:
    """In whole sentences."""
    more = " and carried on" * entry.carried_on + " and had a shield" * (entry.shield is not None)
    support = [f"{entry.solved.sum()} of {len(entry.runs)} seeds solved"] * entry.scale.has_scores
    if np.isinf(entry.solving_interval.value):
        support.append(f"a budget of {count(entry.budget)} steps")
    elif not entry.began_solved and (interval := span(entry.solving_interval, count)):
        support.insert(0, f"95% interval {interval}")
    result = f"{entry.name}, which knew {KNEW[entry.knows]}{more}, {outcome(entry)} ({'; '.join(support)})"
    text = f"{result}: {words}." if (words := verdict(entry, entries)) else f"{result}."
    if entry is standings(entries)[entry.knows][0] and (match := _match(entry, entries)):
        knew = "as much" if match.knows == entry.knows else "less"
        text += f" It is no winner, as it did not clearly beat {match.name}, which knew {knew}."
    return text


def verdict(entry: Entry, entries: list[Entry]) -> str:
    rival = rival_of(entry, entries)
    if entry is rival or not entry.scale.has_scores:
        return ""
    return "; ".join(map(str, _compared(entry, rival, entries))) + _unequal(entry, rival)


def _compared(entry: Entry, rival: Entry, entries: list[Entry]) -> list[Claim]:
    """The rival is picked for its results, so the level is shared among all that could have been picked."""
    return comparison(entry, rival, LEVEL / max(sum(other.knows == entry.knows for other in entries) - 1, 1))


def _match(best: Entry, entries: list[Entry]) -> Entry | None:
    """The first learner that knew as much, or else less, and that it does not clearly beat."""
    if not best.scale.has_scores:
        return None
    lesser = ranked([other for other in entries if other.knows in _LESS.get(best.knows, []) and not other.carried_on])
    rivals = (other for other in [*standings(entries)[best.knows], *lesser] if other is not best)
    return next((rival for rival in rivals if {claim.sign for claim in _compared(best, rival, entries)} != {1}), None)


def _unequal(entry: Entry, rival: Entry) -> str:
    return "" if entry.knows == rival.knows else f"; {rival.name} knew {KNEW[rival.knows]}"


def rival_of(entry: Entry, entries: list[Entry]) -> Entry:
    """Itself afresh if it carried on, else the best other learner that knew as much, else the baseline."""
    afresh = [other for other in entries if entry.carried_on and other.name == AFRESH.format(entry.name)]
    peers = [other for other in standings(entries)[entry.knows] if other is not entry and not other.carried_on]
    return [*afresh, *peers, baseline_of(entries)][0]


def baseline_of(entries: list[Entry]) -> Entry:
    """The first plain Q-learner, or else the first learner."""
    entries = [entry for entry in entries if not entry.carried_on] or entries
    plain = (entry for entry in entries if entry.settings["method"] == "q_learning" and entry.knows == "nothing")
    return next((entry for entry in plain if entry.settings["shaping"] == "none"), entries[0])


def ranked(entries: list[Entry]) -> list[Entry]:
    """The best first, with each two judged within the budget that they share."""

    def rank(entry: Entry, budget: int) -> tuple[float, int, float, float]:
        """Medians lie on checkpoints and often tie, which the other seeds then break."""
        own = entry.solving(budget)
        lateness = np.log1p(own.steps[own.solved]).sum()
        return float(median(own.steps)), -own.solved.sum(), lateness, -entry.at(budget, "value").mean()

    def order(first: Entry, second: Entry) -> int:
        own, other = (rank(entry, shared_step([first, second])) for entry in (first, second))
        return int(own > other) - int(own < other)

    return sorted(entries, key=cmp_to_key(order))
