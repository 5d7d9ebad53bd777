"""One sentence on each learner, made from its settings."""

from typing import Any

from qrl.agents.registry import METHODS
from qrl.config.sweeps import flatten
from qrl.core.words import counted, listed
from qrl.study.learner_results import LearnerResults

_FEATURES: dict[tuple[str, Any], str] = {
    ("shaping", "td_bonus"): "the thesis's TD bonus",
    ("shaping", "manual_reward"): "the thesis's manual reward",
    ("shaping", "potential"): "first values guessed from the distance to the goal",
    ("skills", "subgoals"): "an option for each subgoal",
    ("skills", "louvain"): "options between Louvain communities",
    ("skills", "eigenoptions"): "eigenoptions",
    ("subgoals", "random"): "random subgoals",
    ("initial_value", "optimistic"): "optimistic first values",
    ("pooling", True): "counts pooled over similar states",
    ("pooling", False): "no pooling between states",
    ("pooling", "probabilities"): "only probabilities pooled",
    ("pooling", "rewards"): "only rewards pooled",
    ("knows", "observations"): "the variables of each state in view",
    ("modify", False): "no use of Modify",
    ("shield", True): "a shield",
}
_OURS, _THESIS, _REPAIRED = "qrl's own method", "The thesis as published", "qrl's repairs of the thesis"
_HUNTERS, _YOURS, _BASELINES = "Valenti and Hageloh's", "Your own", "Baselines"
_MERGES = {
    "listed": "the thesis's merging of similar states",
    "refined": "refined merging of similar states",
    "exact": "an exact merge",
}


def describe_learner(learner: LearnerResults) -> str:
    fixed = {key: value for key, value in flatten(learner.settings).items() if key not in learner.tuned}
    features = [words for (key, value), words in _FEATURES.items() if key in fixed and fixed[key] == value]
    if learner.merges:
        when = f" after {counted(fixed['merge.episode'], 'episode')}" if fixed.get("merge.episode") else ""
        features.append(_MERGES[learner.merge_kind] + when)
    tuned = (
        f"; {listed(list(learner.tuned))} {'were' if len(learner.tuned) > 1 else 'was'} tuned" if learner.tuned else ""
    )
    parts = learner.settings | {"features": f", with {listed(features)}," if features else ""}
    return f"{METHODS[fixed['method']].description.format_map(parts)}{tuned}."


def origins(learners: list[LearnerResults]) -> dict[str, list[str]]:
    """Returns the names of the learners by whose they are. It is empty if all are baselines."""
    found: dict[str, list[str]] = {origin: [] for origin in (_OURS, _THESIS, _REPAIRED, _HUNTERS, _YOURS, _BASELINES)}
    for name, learner in {learner.name: learner for learner in learners}.items():
        found[_origin(learner)].append(name)
    found = {origin: names for origin, names in found.items() if names}
    return {} if found.keys() <= {_BASELINES} else found


def _origin(learner: LearnerResults) -> str:
    own = learner.settings
    if by_method := {"qualitative": _OURS, "python": _YOURS, "independent_q": _HUNTERS}.get(own["method"]):
        return by_method
    if learner.merge_kind in ("exact", "refined") or own.get("skills") == "subgoals" or own["shield"]:
        return _REPAIRED
    return _THESIS if learner.merge_kind or own.get("shaping") in ("td_bonus", "manual_reward") else _BASELINES
