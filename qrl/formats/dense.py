"""Tasks as dense arrays, in the layouts of pymdptoolbox and QuantEcon."""

import numpy as np

from qrl.arrays import Bools, Floats, mask
from qrl.errors import InputError
from qrl.formats.listing import Listing
from qrl.mdp import DEFAULT_DISCOUNT, SUM_TOLERANCE, Outcomes, refuse_oversize

Arrays = dict[str, np.ndarray]

_SPELLINGS = {
    **dict.fromkeys(["p", "q", "t", "transitions"], "P"),
    **dict.fromkeys(["r", "reward", "rewards"], "R"),
    **dict.fromkeys(["discount", "gamma", "beta"], "discount"),
    **{name: name for name in ("states", "actions", "start", "terminal", "goal")},
}


def read_dense(stored: Arrays, layout: str | None) -> Listing:
    arrays = _recognised(stored)
    probability, reward = _numbers(arrays, "P"), _numbers(arrays, "R")
    if _action_comes_first(probability, layout):
        probability = probability.swapaxes(0, 1)
        reward = reward.swapaxes(0, 1) if reward.ndim == 3 else reward
    states, actions, _ = probability.shape
    refuse_oversize(states, int(np.count_nonzero(probability)))
    if reward.shape != probability.shape[: reward.ndim] or not reward.ndim:
        raise InputError(f"R should be indexed [state], [state, action] or like P, but has shape {arrays['R'].shape}")
    names = [str(name) for name in np.ravel(arrays.get("states", range(states))).astype(str)]
    action_names = [str(name) for name in np.ravel(arrays.get("actions", range(actions))).astype(str)]
    if (len(names), len(action_names), len(set(names)), len(set(action_names))) != (states, actions) * 2:
        raise InputError("the arrays states and actions should hold one distinct name for each")

    start, goal, terminal = (_by_state(arrays, name, states) for name in ("start", "goal", "terminal"))
    ended = sum((marks for marks in (goal, terminal) if marks is not None), np.zeros(states)) > 0
    return Listing(
        _outcomes(probability, reward, ended),
        names,
        action_names,
        start,
        goal=None if goal is None else goal > 0,
        terminal=ended,
        last_reward=_last_reward(probability, reward, ended),
        discount=read_discount(arrays),
    )


def read_discount(arrays: Arrays) -> float:
    discount = _numbers(arrays, "discount") if "discount" in arrays else np.array(DEFAULT_DISCOUNT)
    if discount.size != 1 or not 0 <= discount.item() <= 1:
        raise InputError("discount should be one number from 0 to 1")
    return discount.item()


def refuse_unknown(names: list[str]) -> None:
    if names:
        raise InputError(f"unknown array {names[0]!r}. If it is no part of the task, list it under ignore")


def _recognised(stored: Arrays) -> Arrays:
    meanings = {name: _SPELLINGS.get(name.lower()) for name in stored}
    arrays = {meaning: stored[name] for name, meaning in meanings.items() if meaning}
    for meaning in arrays:
        if (rivals := [name for name in stored if meanings[name] == meaning])[1:]:
            raise InputError(f"{' and '.join(rivals)} could each be {meaning}; list the others under ignore")
    if "P" not in arrays or "R" not in arrays or arrays["P"].ndim != 3:
        raise InputError(f"expected a three-dimensional array P (or Q) and rewards R, but found {', '.join(stored)}")
    refuse_unknown([name for name, meaning in meanings.items() if meaning is None])
    return arrays


def _numbers(arrays: Arrays, name: str) -> Floats:
    if arrays[name].dtype.kind not in "biuf":
        raise InputError(f"{name} should hold real numbers, not {arrays[name].dtype}")
    return np.asarray(arrays[name], float)


def _by_state(arrays: Arrays, name: str, states: int) -> Floats | None:
    """Given as an entry for each state, or as a shorter list of states' numbers."""
    if name not in arrays:
        return None
    entries = _numbers(arrays, name).ravel()
    if len(entries) < states and np.isin(entries, np.arange(states)).all():
        return mask(entries.astype(int), states).astype(float)
    sound = np.isfinite(entries) & (entries >= 0) if name == "start" else np.isin(entries, (0, 1))
    if len(entries) != states or not sound.all():
        raise InputError(
            f"{name} should list states' numbers, or hold a {'weight' if name == 'start' else '0 or 1'} for each"
        )
    return entries


def _outcomes(probability: Floats, reward: Floats, ended: Bools) -> Outcomes:
    reward = np.broadcast_to(reward.reshape(reward.shape + (1,) * (3 - reward.ndim)), probability.shape)
    # QuantEcon marks an illegal action with the reward -inf.
    legal = ~np.isneginf(reward).all(axis=2) & probability.any(axis=2) & ~ended[:, None]
    sound = (np.abs(probability.sum(axis=2) - 1) <= SUM_TOLERANCE) & (probability >= 0).all(axis=2)
    sound &= (np.isfinite(reward) | (probability == 0)).all(axis=2)
    if (legal & ~sound).any():
        state, action = np.argwhere(legal & ~sound)[0]
        raise InputError(
            f"state {state}, action {action}: probabilities must be at least 0 and sum to 1 "
            f"(these sum to {probability[state, action].sum():.6g}), and rewards must be finite"
        )
    listed = np.nonzero((probability > 0) & legal[..., None])
    return Outcomes(listed[0], listed[1], listed[2], probability[listed], reward[listed])


def _last_reward(probability: Floats, reward: Floats, ended: Bools) -> Floats | None:
    """By V = max(R + discount × P V), a state whose rows of P are all 0 is worth its reward."""
    if reward.ndim != 2:
        return np.where(np.isneginf(reward), 0, reward) if reward.ndim == 1 else None
    empty = ~probability.any(axis=2) & ~ended[:, None]
    if (unclear := empty & ~empty.all(axis=1, keepdims=True) & (reward > 0)).any():
        state, action = np.argwhere(unclear)[0]
        raise InputError(
            f"state {state}, action {action}: it pays but leads nowhere. Give it the reward -inf if it is illegal, "
            "or lead it to a terminal state"
        )
    best = reward.max(axis=1)
    return np.where(empty.all(axis=1) & ~np.isneginf(best), best, 0)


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
