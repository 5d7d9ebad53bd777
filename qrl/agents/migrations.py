"""Saved agents of earlier formats, brought to the newest one step at a time. Nothing here depends on a learner."""

import json
import re
from collections.abc import Mapping

import numpy as np

Arrays = dict[str, np.ndarray]

AGENT_FORMAT = 6

# Up to format 3, an array was named after the attribute that held it. The first pattern that fits gives its new name.
_RENAMED_IN_4 = {
    r"core\.table\.q": "action_values",
    r"core\.table\.best": "greedy_pairs",
    r"core\.table\.rng_state": "random_state",
    r"core\.(?:table|sizes)\.(\w+)": r"\1",
    r"core\.chosen": "next_choice",
    r"core\.in_use": "trace_count",
    r"core\.tried": "tried_pairs",
    r"core\.values": "drawn_values",
    r"core\.doubled_at": "doubling_tries",
    r"core\.timetable": "next_draw",
    r"core\.replan_at": "next_plan",
    r"core\.sweeping\.passed_on": "sweeping.values",
    r"core\.(temperature|posterior\..*)": r"round.\1",
    r"core\.round_end": "round.end",
    r"core\.patience": "round.revisit_limit",
    r"core\.stalled": "round.over_limit",
    r"core\.(.*)": r"\1",
    r"q": "policy_values",
    r"weights": "source_weights",
    r"mixture": "probability_mixture",
    r"points": "states",
    r"changes": "mean_changes",
    r"rewards": "reward_bounds",
    r"stretch\.(\w+)": r"segment.\1",
    r"round\.model\.believed": "model.support",
    r"round\.((?:model|values)\..*)": r"\1",
}


def upgraded(saved: Mapping[str, np.ndarray]) -> Arrays:
    arrays = dict(saved)
    for step in (_to_2, _to_3, _to_4, _to_5, _to_6)[int(arrays["qrl_agent_format"]) - 1 :]:
        arrays = step(arrays)
    return arrays


def _to_2(arrays: Arrays) -> Arrays:
    """`qualitative` began to learn which probabilities occur, and to end a round early."""
    if "core.posterior.novelty" not in arrays:
        return arrays
    unseen = arrays["core.posterior.novelty"] * arrays["core.posterior.surprise"]
    return arrays | {
        "core.posterior.unseen": np.full(len(arrays["q"]), unseen),
        "core.patience": arrays["core.round_end"],  # so its round runs to the end, as it would have
        "core.round_end": arrays["core.round_end"].reshape(1),
        "mixture": np.diff(np.sin(np.linspace(0, np.pi / 2, 49)) ** 2),  # the uniform one, on that format's grid
    }


def _to_3(arrays: Arrays) -> Arrays:
    return arrays | {"core.stalled": np.zeros(1, bool)} if "core.patience" in arrays else arrays


def _to_4(arrays: Arrays) -> Arrays:
    """Arrays got names of their own, and the learner on continuous variables began to keep the masks that it saw."""
    arrays = {_renamed_in_4(name): array for name, array in arrays.items()}
    if "segment.began" not in arrays:
        return arrays
    actions = json.loads(arrays["settings"].tobytes())["actions"]["sizes"][0]
    return arrays | {"offered": np.ones((len(arrays["log"]), actions), bool), "legal": np.ones(actions, bool)}


def _to_5(arrays: Arrays) -> Arrays:
    """Learners that know observations began to leave variables out."""
    if "log" not in arrays:
        return arrays
    (steps, columns), actions = arrays["log"].shape, arrays["legal"].shape[-1]
    last_legal = arrays["legal"] if arrays["legal"].ndim == 1 else np.ones(actions, bool)
    added = {
        "kept": np.ones(columns // 2 - 2, bool),
        "offered": np.ones((steps, actions), bool),
        "last_legal": last_legal,
    }
    return added | arrays


def _to_6(arrays: Arrays) -> Arrays:
    """The learner on continuous variables got a new model and planner. Its steps stay, and it plans from them anew."""
    if "segment.began" not in arrays:
        return arrays
    kept = {name: array for name, array in arrays.items() if not name.startswith(("model.", "values.", "round."))}
    return kept | {"segment.earned": np.array(np.nan)}


def _renamed_in_4(name: str) -> str:
    return next((match.expand(new) for old, new in _RENAMED_IN_4.items() if (match := re.fullmatch(old, name))), name)
