"""A verdict on each part of the thesis that the study ran beside a control."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from qrl.analysis.statistics import median, sign_test
from qrl.reporting.answer import KNEW, ranked
from qrl.reporting.comparison import FEWEST_SEEDS, Claim, comparison
from qrl.reporting.formatting import count, listed, number
from qrl.study.results import Entry, Results, shared_step

_MOST_TASKS = 3  # whose findings are spelled out
_WORDS = {(True, False): "Helps", (False, True): "Hurts", (True, True): "Mixed", (False, False): "No clear effect"}


class Verdict(NamedTuple):
    part: str
    word: str
    reason: str


def _speed(entry: Entry, control: Entry) -> list[Claim]:
    claims = comparison(entry, control)
    if claims and np.isinf(median(entry.steps_to_solve)):
        claims[0] = claims[0]._replace(words=f"not solved on most seeds; {claims[0].words}")
    return claims or [Claim(0, f"neither it nor {control.name} solved it")]


def _safety(entry: Entry, control: Entry) -> list[Claim]:
    step = shared_step([entry, control])
    own, other = (each.at(step, "dangers") for each in (entry, control))
    words = f"{number(own.mean())} dangers in {count(step)} steps, against {number(other.mean())} for {control.name}"
    return [Claim(int((own < other).all() or sign_test(own < other, own > other)), words)]


def _is_tabular(entry: Entry, shaping: str, merge: bool = False) -> bool:
    own = entry.settings
    return own.get("shaping") == shaping and bool(own.get("merge")) == merge and not own["shield"]


def _is_plain(entry: Entry, control: Entry) -> bool:
    """The same method from the same initial values, with none of the thesis."""
    alike = all(entry.settings.get(key) == control.settings.get(key) for key in ("method", "initial_value"))
    return alike and _is_tabular(control, "none")


def _differs_in(key: str) -> Callable[[Entry, Entry], bool]:
    def is_control(entry: Entry, control: Entry) -> bool:
        others = (entry.settings.keys() | control.settings.keys()) - {"subgoals", *entry.tuned, *control.tuned}
        return {name for name in others if entry.settings.get(name) != control.settings.get(name)} == {key}

    return is_control


class _Part(NamedTuple):
    name: str
    uses: Callable[[Entry], bool]
    is_control: Callable[[Entry, Entry], bool] = _is_plain
    compare: Callable[[Entry, Entry], list[Claim]] = _speed


_PARTS = (
    _Part("The TD bonus", lambda entry: _is_tabular(entry, "td_bonus")),
    _Part("The manual reward", lambda entry: _is_tabular(entry, "manual_reward")),
    _Part("Merging", lambda entry: _is_tabular(entry, "none", merge=True)),
    _Part("The whole method", lambda entry: _is_tabular(entry, "manual_reward", merge=True)),
    _Part(
        "Subgoals as options",
        lambda entry: entry.settings.get("skills") == "subgoals" and not entry.settings["shield"],
        lambda _, control: _is_tabular(control, "none") or _is_tabular(control, "potential"),
    ),
    _Part("Modify inside qualitative", lambda entry: bool(entry.settings.get("modify")), _differs_in("modify")),
    _Part("Dangers as a shield", lambda entry: entry.settings["shield"], _differs_in("shield"), _safety),
)


def verdicts(tasks: list[Results]) -> list[Verdict]:
    found = {part.name: list(_trials(part, tasks)) for part in _PARTS}
    return [_verdict(name, trials) for name, trials in found.items() if trials]


class _Trial(NamedTuple):
    task: str
    entry: Entry
    control: Entry
    claims: list[Claim]


def _trials(part: _Part, tasks: list[Results]) -> Iterator[_Trial]:
    """On each task, the part's best learner against its best control, of those that started afresh."""
    for task in tasks:
        afresh = ranked([entry for entry in task.entries if not entry.carried_on and entry.scale.has_scores])
        pairs = (
            (entry, control)
            for entry in afresh
            if part.uses(entry) and entry.settings.get("subgoals") in (None, "modify")
            for control in afresh
            if part.is_control(entry, control)
        )
        if pair := next(pairs, None):
            yield _Trial(task.name, *pair, part.compare(*pair))


def _verdict(part: str, trials: list[_Trial]) -> Verdict:
    signs = {claim.sign for trial in trials for claim in trial.claims}
    word = _WORDS[1 in signs, -1 in signs] if len(trials[0].entry.runs) >= FEWEST_SEEDS else "Too few seeds"
    if len(trials) <= _MOST_TASKS:
        reasons = [f"On {trial.task}, {trial.entry.name}: {trial.claims[0].words}." for trial in trials]
    else:
        tasks = defaultdict(list)
        for trial in trials:
            tasks[("No clear difference", "Better", "Worse")[trial.claims[0].sign]].append(trial.task)
        reasons = [f"{how} on {listed(names[:4], len(names) - 4)}." for how, names in tasks.items()]
    entry, control = trials[0].entry, trials[0].control
    if entry.knows != control.knows and not entry.shield:
        reasons.append(f"It knew {KNEW[entry.knows]}, and its control {KNEW[control.knows]}.")
    return Verdict(part, word, " ".join(reasons))
