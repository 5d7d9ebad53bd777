"""A task as named arrays, from a file or from Python."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from qrl.core.arrays import Bools, Floats, mask, owners, totals
from qrl.core.errors import InputError
from qrl.core.mdp import DEFAULT_DISCOUNT, SUM_TOLERANCE, Outcomes
from qrl.formats.layouts import Pairs, numbers, pairs_of
from qrl.formats.listing import Listing, ReadOptions

Arrays = dict[str, Any]

MAX_BYTES = 2_000_000_000  # unpacked, with each number as a float
NAMES = ("P", "R", "start", "terminal", "goal", "discount", "states", "actions", "s_indices", "a_indices")
_SPELLINGS = {
    **{name.lower(): name for name in NAMES},
    **dict.fromkeys(["q", "t", "transitions"], "P"),
    **dict.fromkeys(["reward", "rewards"], "R"),
    **dict.fromkeys(["gamma", "beta"], "discount"),
}
# Once the user has named the task's arrays the others are left out, unless they sound like a part of it.
_TELLING = re.compile(
    r"term|done|(?<![a-z])end|absorb|start|init|goal|disc|gamma|mask|legal|valid|cost|rew|horizon", re.I
)


def read_arrays(stored: Arrays, options: ReadOptions, is_matlab: bool = False) -> Listing:
    """In MATLAB numbers may count from one, so a list of states' numbers is ambiguous."""
    arrays, left_out = _recognised(stored, options)
    pairs = pairs_of(arrays, options.layout, is_matlab)
    if is_matlab and (pairs.ends is not None or "s_indices" in arrays):
        raise InputError("numbers of states could count from 0 or from 1 here; give P as probabilities for each action")
    states, actions = pairs.probability.shape[1], int(pairs.action.max(initial=0)) + 1
    names, action_names = (_names(arrays, key, count) for key, count in (("states", states), ("actions", actions)))
    start, goal, terminal = (_by_state(arrays, key, states, is_matlab) for key in ("start", "goal", "terminal"))
    ended = sum((marks for marks in (goal, terminal) if marks is not None), np.zeros(states)) > 0
    return Listing(
        _outcomes(pairs, ended),
        names,
        action_names,
        start,
        goal=None if goal is None else goal > 0,
        terminal=ended,
        last_reward=_last_reward(pairs, ended),
        discount=read_discount(arrays),
        remarks=[f"Left out: the arrays {', '.join(left_out)}, which `arrays` does not name."] if left_out else [],
    )


def read_discount(arrays: Arrays) -> float:
    discount = numbers(arrays.get("discount", DEFAULT_DISCOUNT), "discount")
    if discount.size != 1 or not 0 <= discount.item() <= 1:
        raise InputError("discount should be one number from 0 to 1")
    return discount.item()


def refuse_unknown(names: list[str]) -> None:
    if names:
        raise InputError(f"unknown array {names[0]!r}. If it is no part of the task, list it under ignore")


def _recognised(stored: Arrays, options: ReadOptions) -> tuple[Arrays, list[str]]:
    """Returns the arrays under our names, and the names of those that are left out."""
    given = options.arrays
    found = ", ".join(f"{name} {np.shape(array)}" for name, array in stored.items() if hasattr(array, "shape"))
    if unknown := [name for name in given if name not in NAMES]:
        raise InputError(f"arrays: {unknown[0]!r} is not one of qrl's names, which are {', '.join(NAMES)}")
    if absent := [name for name in [*given.values(), *options.ignore] if name not in stored]:
        raise InputError(
            f"it has no array {absent[0]!r} to {'ignore' if absent[0] in options.ignore else 'read'}, only {found}"
        )
    others = {name: _SPELLINGS.get(name.lower()) for name in stored if name not in [*given.values(), *options.ignore]}
    meanings = {name: meaning for name, meaning in others.items() if meaning and meaning not in given}
    for meaning in meanings.values():
        if (rivals := [name for name in meanings if meanings[name] == meaning])[1:]:
            raise InputError(f"{' and '.join(rivals)} could each be {meaning}; list the others under ignore")
    chosen = {meaning: name for name, meaning in meanings.items()} | given
    if missing := [name for name in ("P", "R") if name not in chosen]:
        spare = sorted(others.keys() - meanings, key=lambda name: (-np.ndim(stored[name]), name.lower()[0] == "r"))
        mapping = ", ".join(f"{ours}: {theirs}" for ours, theirs in zip(missing, [*spare, "...", "..."], strict=False))
        raise InputError(
            f"expected transitions P (or Q) and rewards R, but found {found}. "
            f"Say which is which, as in arrays: {{{mapping}}}"
        )
    left_out = [name for name in others if name not in meanings]
    refuse_unknown([name for name in left_out if not given or (_TELLING.search(name) and not others[name])])
    return {ours: stored[theirs] for ours, theirs in chosen.items()}, left_out


def _names(arrays: Arrays, key: str, count: int) -> list[str]:
    names = [str(name).strip() for name in np.ravel(arrays.get(key, range(count))).astype(str)]
    if not len(names) == len(set(names)) == count:
        raise InputError("the arrays states and actions should hold one distinct name for each")
    return names


def _by_state(arrays: Arrays, name: str, states: int, counts_from_one: bool) -> Floats | None:
    """Reads an array that has an entry for each state, or a shorter list of states' numbers."""
    if name not in arrays:
        return None
    entries, entry = numbers(arrays[name], name).ravel(), "weight" if name == "start" else "0 or 1"
    if len(entries) < states and counts_from_one:
        raise InputError(f"{name} could count from 0 or from 1 here; let it hold a {entry} for each state")
    if len(entries) < states and np.isin(entries, np.arange(states)).all():
        return mask(entries.astype(int), states).astype(float)
    sound = np.isfinite(entries) & (entries >= 0) if name == "start" else np.isin(entries, (0, 1))
    if len(entries) != states or not sound.all():
        raise InputError(f"{name} should list states' numbers, or hold a {entry} for each")
    return entries


def _outcomes(pairs: Pairs, ended: Bools) -> Outcomes:
    matrix = pairs.probability.copy()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    pair, successor, count = owners(matrix.indptr), matrix.indices, len(pairs.state)
    if not len(pair):
        raise InputError("P is 0 everywhere")
    reward = pairs.reward[pair, successor] if sparse.issparse(pairs.reward) else pairs.reward[pair]
    # QuantEcon marks an illegal action with the reward -inf.
    legal = mask(pair[~np.isneginf(reward)], count) & ~ended[pairs.state]
    total = totals(pair, matrix.data, count)
    sound = (np.abs(total - 1) <= SUM_TOLERANCE) & ~mask(pair[(matrix.data < 0) | ~np.isfinite(reward)], count)
    if (legal & ~sound).any():
        wrong = (legal & ~sound).argmax()
        raise InputError(
            f"state {pairs.state[wrong]}, action {pairs.action[wrong]}: probabilities must be at least 0 and sum to 1 "
            f"(these sum to {total[wrong]:.6g}), and rewards must be finite"
        )
    ends = None if pairs.ends is None else pairs.ends[pair]
    return Outcomes(pairs.state[pair], pairs.action[pair], successor, matrix.data, reward, ends).where(legal[pair])


def _last_reward(pairs: Pairs, ended: Bools) -> Floats | None:
    """By V = max(R + discount × P V), a state whose rows of P are all 0 is worth its reward."""
    if pairs.state_reward is not None:
        return np.where(np.isneginf(pairs.state_reward), 0, pairs.state_reward)
    if sparse.issparse(pairs.reward):
        return None
    empty = (abs(pairs.probability).sum(axis=1) == 0) & ~ended[pairs.state]
    goes_on = mask(pairs.state[~empty], len(ended))
    if (unclear := empty & goes_on[pairs.state] & (pairs.reward > 0)).any():
        raise InputError(
            f"state {pairs.state[unclear.argmax()]}, action {pairs.action[unclear.argmax()]}: "
            "it pays but leads nowhere. Give it the reward -inf if it is illegal, or lead it to a terminal state"
        )
    best = np.full(len(ended), -np.inf)
    np.maximum.at(best, pairs.state, pairs.reward)
    return np.where(goes_on | np.isneginf(best), 0, best)
