"""Tasks in .npz files: qrl's own versioned format, and the dense arrays of pymdptoolbox and QuantEcon."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from qrl.arrays import Bools, Floats
from qrl.errors import InputError
from qrl.graph import REDRAW
from qrl.mdp import MDP, SUM_TOLERANCE, Layout, Outcomes

FORMAT_VERSION = 1
MAX_BYTES = 2_000_000_000  # unpacked

Arrays = dict[str, np.ndarray]


def write_npz(mdp: MDP, path: Path) -> None:
    graph, layout = mdp.graph, mdp.layout
    labels: dict[str, object] = {"states": list(mdp.state_names), "actions": list(mdp.action_names)}
    arrays: dict[str, Any] = mdp.outcomes()._asdict() | {
        "start": mdp.start,
        "goal": graph.goal,
        "discount": mdp.discount,
    }
    if layout is not None:
        arrays["cells"] = layout.cells
        labels["layout"] = {
            "width": layout.width,
            "height": layout.height,
            "corner": layout.corner,
            "axes": layout.axes,
        }
        if layout.arrows is not None:
            arrays["arrows"] = layout.arrows
    text = np.frombuffer(json.dumps(labels).encode(), np.uint8)
    np.savez_compressed(path, qrl_format=FORMAT_VERSION, labels=text, **arrays)


def read_npz(path: Path, layout: str | None) -> MDP:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"its arrays unpack to more than the limit of {MAX_BYTES:,} bytes")
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        return _own_format(arrays) if "qrl_format" in arrays else _dense(arrays, layout)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is not an .npz file of plain numeric arrays ({error})") from None


def _own_format(arrays: Arrays) -> MDP:
    if arrays["qrl_format"] > FORMAT_VERSION:
        raise InputError(f"it has format {arrays['qrl_format']}, which needs a newer qrl")
    labels = json.loads(arrays["labels"].tobytes())
    rows = Outcomes(*(arrays[name] for name in Outcomes._fields))
    start, names, actions = arrays["start"], labels["states"], labels["actions"]
    limits = (rows.state, 0, len(start)), (rows.action, 0, len(actions)), (rows.successor, REDRAW, len(start))
    if not (
        all(((low <= column) & (column < high)).all() for column, low, high in limits)
        and len(start) == len(names) == len(arrays["goal"])
        and np.isfinite(rows.reward).all()
        and ((rows.probability > 0) & (rows.probability <= 1)).all()
        and (start >= 0).all()
    ):
        raise InputError("its arrays do not describe a model")
    layout = Layout(arrays["cells"], arrows=arrays.get("arrows"), **labels["layout"]) if "layout" in labels else None
    return MDP.from_outcomes(rows, start, arrays["goal"].astype(bool), action_names=actions, names=names, layout=layout)


def _dense(arrays: Arrays, layout: str | None) -> MDP:
    named = {name.lower(): array for name, array in arrays.items()}
    transitions = next((name for name in ("p", "q", "t", "transitions") if name in named), None)
    rewards = next((name for name in ("r", "reward", "rewards") if name in named), None)
    if transitions is None or rewards is None or named[transitions].ndim != 3:
        raise InputError(f"expected a three-dimensional array P (or Q) and rewards R, but found {', '.join(arrays)}")
    probability, reward = np.asarray(named[transitions], float), np.asarray(named[rewards], float)
    if _action_comes_first(probability, layout):
        probability = probability.swapaxes(0, 1)
        reward = reward.swapaxes(0, 1) if reward.ndim == 3 else reward
    states, actions, _ = probability.shape
    if reward.shape != probability.shape[: reward.ndim] or not reward.ndim:
        raise InputError(
            f"R should be indexed [state], [state, action] or like P, but has shape {named[rewards].shape}"
        )
    reward = np.broadcast_to(reward.reshape(reward.shape + (1,) * (3 - reward.ndim)), probability.shape)

    # QuantEcon marks an illegal action with the reward -inf.
    legal: Bools = np.asarray(~np.isneginf(reward).all(axis=2) & probability.any(axis=2))
    sound = (np.abs(probability.sum(axis=2) - 1) <= SUM_TOLERANCE) & (probability >= 0).all(axis=2)
    sound &= (np.isfinite(reward) | (probability == 0)).all(axis=2)
    if (legal & ~sound).any():
        state, action = np.argwhere(legal & ~sound)[0]
        raise InputError(
            f"state {state}, action {action}: probabilities must be at least 0 and sum to 1 "
            f"(these sum to {probability[state, action].sum():.6g}), and rewards must be finite"
        )
    listed = np.nonzero((probability > 0) & legal[..., None])
    rows = Outcomes(listed[0], listed[1], listed[2], probability[listed], reward[listed])
    state_names = [str(name) for name in named.get("states", range(states))]
    action_names = [str(name) for name in named.get("actions", range(actions))]
    if (len(set(state_names)), len(set(action_names))) != (states, actions):
        raise InputError("the arrays states and actions should hold one distinct name for each")
    return MDP.from_outcomes(
        rows, np.sign(legal.sum(axis=1), dtype=float), action_names=action_names, names=state_names
    )


def _action_comes_first(probability: Floats, layout: str | None) -> bool:
    first, second, last = probability.shape
    fits = {"action_state_next": second == last, "state_action_next": first == last}
    possible = [name for name, fit in fits.items() if fit and layout in (None, name)]
    if len(possible) == 2:
        raise InputError(
            f"the shape {probability.shape} is ambiguous; set layout to action_state_next (pymdptoolbox) "
            "or state_action_next (QuantEcon)"
        )
    if not possible:
        raise InputError(f"the shape {probability.shape} does not fit {layout or ' or '.join(fits)}")
    return possible == ["action_state_next"]
