"""Which learner is best on a task, among those that knew as much."""

from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import median
from qrl.config.study import AFRESH
from qrl.reporting.comparison import FEWEST_SEEDS, comparison
from qrl.reporting.formatting import count, number, score, span
from qrl.study.results import Entry

KNEW = {"nothing": "nothing", "observations": "its observations", "graph": "the graph", "model": "the model"}


class Winner(NamedTuple):
    """The best learner at one level of knowledge, as briefly as it can be said."""

    name: str
    outcome: str
    margin: str


def standings(entries: list[Entry]) -> dict[str, list[Entry]]:
    """For each level of knowledge, from the least, its learners from the best."""
    return {knows: peers for knows in KNEW if (peers := ranked([each for each in entries if each.knows == knows]))}


def winner(peers: list[Entry]) -> Winner:
    best = peers[0]
    result = "carried on, and " * best.carried_on + outcome(best)
    if not peers[1:]:
        return Winner(best.name, result, "no rival knew the same")
    if not best.scale.has_scores:
        return Winner(best.name, result, "with no scores, no comparison is made")
    claims = comparison(best, peers[1])
    return Winner(best.name, result, claims[0].words if claims else "nor did any rival")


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
    """On the best learner at each level of knowledge, and on all that carried on from another task."""
    chosen = (each for peers in standings(entries).values() for each in peers if each is peers[0] or each.carried_on)
    return [finding(entry, rival_of(entry, entries)) for entry in chosen]


def finding(entry: Entry, rival: Entry) -> str:
    """One whole sentence."""
    more = " and carried on" * entry.carried_on + " and had a shield" * (entry.shield is not None)
    support = [f"{entry.solved.sum()} of {len(entry.runs)} seeds solved"] * entry.scale.has_scores
    if np.isinf(entry.solving_interval.value):
        support.append(f"a budget of {count(entry.budget)} steps")
    elif len(entry.runs) >= FEWEST_SEEDS and not entry.began_solved:
        support.insert(0, f"95% interval {span(entry.solving_interval, count)}")
    result = f"{entry.name}, which knew {KNEW[entry.knows]}{more}, {outcome(entry)} ({'; '.join(support)})"
    return f"{result}: {words}." if (words := verdict(entry, rival)) else f"{result}."


def verdict(entry: Entry, rival: Entry) -> str:
    claims = [] if entry is rival else comparison(entry, rival)
    unequal = entry.knows != rival.knows and any(claim.sign for claim in claims)
    return "; ".join(map(str, claims)) + f", but {rival.name} knew {KNEW[rival.knows]}" * unequal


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
    """The best first. Medians lie on checkpoints and often tie, which the other seeds then break."""

    def rank(entry: Entry) -> tuple[float, int, float, float]:
        steps, solved = entry.steps_to_solve, entry.solved
        return float(median(steps)), -solved.sum(), np.log1p(steps[solved]).sum(), -entry.values[:, -1].mean()

    return sorted(entries, key=rank)
