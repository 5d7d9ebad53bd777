"""Which learner is best on a task, among those that knew as much."""

from functools import cmp_to_key
from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import LEVEL, median
from qrl.config.study import FROM_SCRATCH
from qrl.core.words import count, number, that_hold
from qrl.reporting.comparison import Claim, comparison
from qrl.reporting.formatting import score, span
from qrl.study.learner_results import LearnerResults, shared_step

KNEW = {"nothing": "nothing", "observations": "its observations", "graph": "the graph", "model": "the model"}
_LESS = {"observations": ["nothing"], "graph": ["nothing"], "model": ["nothing", "observations", "graph"]}


class Leader(NamedTuple):
    """The learner that ranks first at one level of knowledge, as briefly as it can be said."""

    name: str
    outcome: str
    margin: str
    is_matched: bool  # by a learner that knew as much or less, so that there is no winner


def standings(learners: list[LearnerResults]) -> dict[str, list[LearnerResults]]:
    """Returns the learners, best first, for each level of knowledge from the least."""
    return {knows: peers for knows in KNEW if (peers := ranked([each for each in learners if each.knows == knows]))}


def leader(best: LearnerResults, learners: list[LearnerResults]) -> Leader:
    result = f"had a warm start, and {outcome(best)}" if best.warm_started else outcome(best)
    peers = standings(learners)[best.knows]
    if not best.scale.has_scores:
        return Leader(best.name, result, "with no scores, no comparison is made", len(peers) > 1)
    match = _match(best, learners)
    if match is None and not peers[1:]:
        return Leader(best.name, result, "no rival knew the same", False)
    rival = match or peers[1]
    words = "; ".join(claim.words for claim in _compared(best, rival, learners))
    return Leader(best.name, result, words + _unequal(best, rival), match is not None)


def outcome(learner: LearnerResults) -> str:
    steps = median(learner.steps_to_solve)
    if learner.is_live and (np.isinf(steps) or not learner.scale.has_scores):
        final = f"ended at a mean return of {number(learner.values[:, -1].mean())}"
        return f"did not solve it, and {final}" if learner.scale.has_scores else final
    if not learner.scale.has_scores:
        return "cannot be scored at this discount"
    if np.isinf(steps):
        return f"did not solve it, and ended at a mean score of {score(learner.scores[:, -1].mean())}"
    if steps == 0:
        return "had it solved before its first step"
    if learner.began_solved:
        return f"began with it solved, dipped, and was back after {count(steps)} steps"
    return f"solved it in {count(steps)} steps"


def findings(learners: list[LearnerResults]) -> list[str]:
    """Reports on the first learner at each level of knowledge, and on all that had a warm start."""
    chosen = (each for peers in standings(learners).values() for each in peers if each is peers[0] or each.warm_started)
    return [finding(learner, learners) for learner in chosen]


def finding(learner: LearnerResults, learners: list[LearnerResults]) -> str:
    """Says in whole sentences how the learner did."""
    more = "".join(that_hold({" and had a warm start": learner.warm_started, " and had a shield": learner.shield}))
    support = [f"{learner.solved.sum()} of {len(learner.runs)} seeds solved"] if learner.scale.has_scores else []
    if np.isinf(learner.solving_interval.value):
        support.append(f"a budget of {count(learner.budget)} steps")
    elif not learner.began_solved and (interval := span(learner.solving_interval, count)):
        support.insert(0, f"95% interval {interval}")
    result = f"{learner.name}, which knew {KNEW[learner.knows]}{more}, {outcome(learner)} ({'; '.join(support)})"
    text = f"{result}: {words}." if (words := verdict(learner, learners)) else f"{result}."
    if learner is standings(learners)[learner.knows][0] and (match := _match(learner, learners)):
        knew = "as much" if match.knows == learner.knows else "less"
        text += f" It is no winner, as it did not clearly beat {match.name}, which knew {knew}."
    return text


def verdict(learner: LearnerResults, learners: list[LearnerResults]) -> str:
    rival = rival_of(learner, learners)
    if learner is rival or not learner.scale.has_scores:
        return ""
    return "; ".join(map(str, _compared(learner, rival, learners))) + _unequal(learner, rival)


def _compared(learner: LearnerResults, rival: LearnerResults, learners: list[LearnerResults]) -> list[Claim]:
    """The rival is picked for its results, so the level is shared among all that could have been picked."""
    return comparison(learner, rival, LEVEL / max(sum(other.knows == learner.knows for other in learners) - 1, 1))


def _match(best: LearnerResults, learners: list[LearnerResults]) -> LearnerResults | None:
    """Returns the first learner that knew as much, or else less, and that it does not clearly beat."""
    if not best.scale.has_scores:
        return None
    lesser = ranked(
        [other for other in learners if other.knows in _LESS.get(best.knows, []) and not other.warm_started]
    )
    rivals = (other for other in [*standings(learners)[best.knows], *lesser] if other is not best)
    return next((rival for rival in rivals if {claim.sign for claim in _compared(best, rival, learners)} != {1}), None)


def _unequal(learner: LearnerResults, rival: LearnerResults) -> str:
    return "" if learner.knows == rival.knows else f"; {rival.name} knew {KNEW[rival.knows]}"


def rival_of(learner: LearnerResults, learners: list[LearnerResults]) -> LearnerResults:
    """Returns its control after a warm start, else the best other learner that knew as much, else the baseline."""
    from_scratch = [
        other for other in learners if learner.warm_started and other.name == FROM_SCRATCH.format(learner.name)
    ]
    peers = [other for other in standings(learners)[learner.knows] if other is not learner and not other.warm_started]
    return [*from_scratch, *peers, baseline_of(learners)][0]


def baseline_of(learners: list[LearnerResults]) -> LearnerResults:
    """Returns the first plain Q-learner, or else the first learner."""
    learners = [learner for learner in learners if not learner.warm_started] or learners
    plain = (
        learner for learner in learners if learner.settings["method"] == "q_learning" and learner.knows == "nothing"
    )
    return next((learner for learner in plain if learner.settings["shaping"] == "none"), learners[0])


def ranked(learners: list[LearnerResults]) -> list[LearnerResults]:
    """Puts the best first, with each two judged within the budget that they share."""

    def rank(learner: LearnerResults, budget: int) -> tuple[float, int, float, float]:
        """Medians lie on checkpoints and often tie, which the other seeds then break."""
        own = learner.solving(budget)
        lateness = np.log1p(own.steps[own.solved]).sum()
        return float(median(own.steps)), -own.solved.sum(), lateness, -learner.at(budget, "value").mean()

    def order(first: LearnerResults, second: LearnerResults) -> int:
        own, other = (rank(learner, shared_step([first, second])) for learner in (first, second))
        return int(own > other) - int(own < other)

    return sorted(learners, key=cmp_to_key(order))
