"""A verdict on each part of the thesis that the study ran beside a control that differs in that part alone."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import LEVEL, median, sign_test
from qrl.config.sweeps import flatten
from qrl.core.words import count, listed, number
from qrl.reporting.answer import ranked
from qrl.reporting.comparison import Claim, can_settle, comparison
from qrl.reporting.formatting import score
from qrl.study.learner_results import LearnerResults, shared_step
from qrl.study.results import TaskResults

_MOST_TASKS = 3  # whose findings are spelled out
_NOTHING_MERGED, _NO_VERDICT = "Nothing was merged", "No verdict"
_TOLD = {
    "nothing": "only which actions it has",
    "observations": "each state's variables",
    "graph": "what can lead where",
    "model": "the task's true probabilities or rewards",
}
_ON_SPEED = {(1,): "Helps", (-1,): "Hurts", (-1, 1): "Mixed", (): "No clear effect"}  # by the signs of the claims
_ON_SAFETY = _ON_SPEED | {(1,): "Safe", (-1,): "It failed the task", (-1, 1): "Safe, and it failed the task"}


class Verdict(NamedTuple):
    part: str
    word: str
    reason: str
    tasks: list[str]  # whose curves are worth a link


def _speed(learner: LearnerResults, control: LearnerResults, level: float) -> list[Claim]:
    first, *others = comparison(learner, control, level)
    if np.isinf(median(learner.steps_to_solve)) and (learner.solved.any() or control.solved.any()):
        first = first._replace(words=f"not solved on most seeds; {first.words}")
    return [first, *others]


def _safety(learner: LearnerResults, control: LearnerResults, level: float) -> list[Claim]:
    step = shared_step([learner, control])
    own, other = (each.at(step, "dangers") for each in (learner, control))
    words = f"{number(own.mean())} dangers in {count(step)} steps, against {number(other.mean())} for {control.name}"
    claims = [Claim(int(sign_test((own < other).sum(), (own != other).sum()) <= level), words)]
    if np.isinf(median(learner.steps_to_solve)):
        scores = [score(each.scale.score(each.at(step, "value")).mean()) for each in (learner, control)]
        claims.append(Claim(-1, "it did not solve the task, with a mean score of {} against {}".format(*scores)))
    return claims


def _is_tabular(learner: LearnerResults, shaping: str, merge: str = "") -> bool:
    own = learner.settings
    return own.get("shaping") == shaping and learner.merge_kind == merge and not own["shield"]


def _is_unmerged(learner: LearnerResults, control: LearnerResults) -> bool:
    return learner.settings["method"] == control.settings["method"] and not control.merges


def _is_plain(learner: LearnerResults, control: LearnerResults) -> bool:
    return learner.settings["method"] == control.settings["method"] and _is_tabular(control, "none")


def _lacks(key: str) -> Callable[[LearnerResults, LearnerResults], bool]:
    def is_control(learner: LearnerResults, control: LearnerResults) -> bool:
        own, other = learner.settings, control.settings
        alike = own["method"] == other["method"] and bool(own.get("merge")) == bool(other.get("merge"))
        return alike and other.get(key) is False

    return is_control


class _Part(NamedTuple):
    name: str
    uses: Callable[[LearnerResults], bool]
    keys: tuple[str, ...] = ("shaping",)  # the settings that make it
    is_control: Callable[[LearnerResults, LearnerResults], bool] = _is_plain
    compare: Callable[[LearnerResults, LearnerResults, float], list[Claim]] = _speed
    words: dict[tuple[int, ...], str] = _ON_SPEED


_PARTS = (
    _Part("The TD bonus", lambda learner: _is_tabular(learner, "td_bonus")),
    _Part("The manual reward", lambda learner: _is_tabular(learner, "manual_reward")),
    _Part("Merging", lambda learner: _is_tabular(learner, "none", merge="listed")),
    _Part("The whole method", lambda learner: _is_tabular(learner, "manual_reward", merge="listed")),
    _Part("Refined merging, our repair", lambda learner: learner.merge_kind == "refined", (), _is_unmerged),
    _Part("An exact merge, our repair", lambda learner: learner.merge_kind == "exact", (), _is_unmerged),
    _Part(
        "Subgoals as options",
        lambda learner: learner.settings.get("skills") == "subgoals" and not learner.settings["shield"],
        ("method",),
        lambda _, control: _is_tabular(control, "none") or _is_tabular(control, "potential"),
    ),
    _Part(
        "Modify inside qualitative", lambda learner: bool(learner.settings.get("modify")), ("modify",), _lacks("modify")
    ),
    _Part(
        "Dangers as a shield",
        lambda learner: learner.settings["shield"],
        ("shield",),
        _lacks("shield"),
        _safety,
        _ON_SAFETY,
    ),
)


class _Trial(NamedTuple):
    task: str
    learner: LearnerResults
    control: LearnerResults
    rivals: int  # the learners with this part, from which the entry was picked
    void: tuple[str, str] | None  # the verdict and its reason, if the two cannot be compared


def verdicts(tasks: list[TaskResults]) -> list[Verdict]:
    found = [(part, [trial for task in tasks if (trial := _trial(part, task))]) for part in _PARTS]
    return [_verdict(part, trials) for part, trials in found if trials]


def _trial(part: _Part, task: TaskResults) -> _Trial | None:
    """Returns the part's best learner against its best fair control, of those that started from scratch."""
    from_scratch = ranked(
        [learner for learner in task.learners if not learner.warm_started and learner.scale.has_scores]
    )
    users = [
        learner
        for learner in from_scratch
        if part.uses(learner) and learner.settings.get("subgoals") in (None, "modify")
    ]
    trials = [
        _Trial(task.name, learner, control, len(users), _void(part, learner, control))
        for learner in users
        for control in from_scratch
        if part.is_control(learner, control)
    ]
    return min(trials, key=lambda trial: trial.void is not None, default=None)


def _void(part: _Part, learner: LearnerResults, control: LearnerResults) -> tuple[str, str] | None:
    seeds, reached, merged = len(learner.runs), len(learner.merged), len(learner.shrunk)
    if learner.merges and 2 * merged < seeds:
        if reached > merged and learner.merge_kind == "exact":
            return _NOTHING_MERGED, "no two states behave exactly alike"
        if reached > merged:
            return _NOTHING_MERGED, f"every state kept a cluster of its own on {reached - merged} of {seeds} seeds"
        return _NOTHING_MERGED, f"{seeds - reached} of {seeds} seeds ran out of steps before the merge"
    own, other = flatten(learner.settings), flatten(control.settings)
    differing = [key for key in own if key in other and key not in part.keys and own[key] != other[key]]
    if unfair := [key for key in differing if not (key in learner.tuned and _spans(control.tuned.get(key), own[key]))]:
        return _NO_VERDICT, f"it also differs from {control.name} in {listed(unfair)}, so set or tune both alike"
    return None


def _spans(tried: list[object] | None, chosen: object) -> bool:
    """Returns whether tuning tried this value, or numbers on both sides of it."""
    numbers = [value for value in tried or [] if isinstance(value, int | float)]
    between = isinstance(chosen, int | float) and bool(numbers) and min(numbers) <= chosen <= max(numbers)
    return between or chosen in (tried or [])


def _verdict(part: _Part, trials: list[_Trial]) -> Verdict:
    """The level is shared among all tasks and learners, so that one lucky result of many is no finding."""
    fair, voids = [trial for trial in trials if trial.void is None], [trial.void for trial in trials if trial.void]
    level = LEVEL / max(sum(trial.rivals for trial in fair), 1)
    claims = {trial.task: part.compare(trial.learner, trial.control, level) for trial in fair}
    signs = {task: tuple(sorted({claim.sign for claim in own} - {0})) for task, own in claims.items()}
    overall, decided = tuple(sorted({sign for own in signs.values() for sign in own})), sum(map(bool, signs.values()))
    if not fair:
        word = voids[0][0]
    elif not can_settle(len(fair[0].learner.runs), level):
        word = "Too few seeds"
    elif len(overall) == 1 and decided < len(fair):
        word = f"{part.words[overall]} on {decided} of {len(fair)} tasks"
    else:
        word = part.words[overall]

    if len(trials) <= _MOST_TASKS:
        reasons = [_reason(trial, claims) for trial in trials]
    elif not fair:
        reasons = [_reason(trials[0], claims, f", the first of {len(trials)} tasks")]
    else:
        tasks = defaultdict(list)
        for trial in trials:
            tasks[trial.void[0] if trial.void else part.words[signs[trial.task]]].append(trial.task)
        reasons = [f"{how}: {listed(names[:4], len(names) - 4)}." for how, names in tasks.items()]
    if unequal := next(
        (each for each in fair if each.learner.knows != each.control.knows and not each.learner.shield), None
    ):
        own, other = _TOLD[unequal.learner.knows], _TOLD[unequal.control.knows]
        reasons.append(
            f"They did not start equal: {unequal.learner.name} was told {own}, and {unequal.control.name} {other}."
        )
    return Verdict(part.name, word, " ".join(reasons), [trial.task for trial in fair[:_MOST_TASKS]])


def _reason(trial: _Trial, claims: dict[str, list[Claim]], aside: str = "") -> str:
    found = trial.void[1] if trial.void else "; ".join(claim.words for claim in claims[trial.task])
    return f"{trial.learner.name} on {trial.task}{aside}: {found}."
