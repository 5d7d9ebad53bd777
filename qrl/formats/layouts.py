"""The layouts of a task's transitions and rewards as arrays, each brought to one row for each state-action pair.

three axes          pymdptoolbox, QuantEcon and MATLAB's MDPtoolbox, in their three orders
a matrix an action  a list or cell array of them, dense or sparse
a row a pair        QuantEcon's state-action pairs, with s_indices and a_indices
a successor a pair  whole numbers indexed [state, action], where -1 ends the episode
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.errors import InputError
from qrl.core.mdp import MAX_OUTCOMES, refuse_oversize

_AXES = {"action_state_next": (1, 0, 2), "state_action_next": (0, 1, 2), "state_next_action": (0, 2, 1)}
_USERS = {"action_state_next": "pymdptoolbox", "state_action_next": "QuantEcon", "state_next_action": "MATLAB"}


class Pairs(NamedTuple):
    state: Ints
    action: Ints
    probability: sparse.csr_array  # indexed [pair, next state]
    reward: Any  # indexed [pair], or like the probabilities
    state_reward: Floats | None = None  # if that is how it was given
    ends: Bools | None = None  # of each pair


def pairs_of(arrays: dict[str, Any], layout: str | None, is_matlab: bool = False) -> Pairs:
    transitions, rewards = arrays["P"], arrays["R"]
    if is_matlab and layout is None and _is_cell_array(transitions) and getattr(rewards, "ndim", 0) == 3:
        fits_matlab = rewards.shape[0] == rewards.shape[1] and rewards.shape[2] == len(transitions)
        rewards = np.moveaxis(rewards, 2, 0) if fits_matlab else rewards  # R(s, s', a) beside P{a}(s, s')
    if "s_indices" in arrays or "a_indices" in arrays:
        return _by_row(arrays, layout)
    if _is_sparse_list(transitions):
        if layout not in (None, "action_state_next"):
            raise InputError("layout: a list of matrices has one for each action; remove it")
        probability = _stacked(transitions, "P")
        states, actions = probability.shape[1], len(transitions)
        if _is_sparse_list(rewards) or np.ndim(rewards) == 3:
            return _every_pair(probability, _stacked(rewards, "R"), states, actions)
        return _every_pair(probability, numbers(rewards, "R"), states, actions)
    layout = layout or ("action_state_next" if _is_cell_array(transitions) else None)
    probability, reward = numbers(transitions, "P"), numbers(rewards, "R")
    if probability.ndim == 2 and layout is None:
        return _by_successor(probability, reward)
    if probability.ndim != 3:
        raise InputError(f"P should have three axes, but has the shape {probability.shape}")
    axes = _axes(probability.shape, layout)
    states, actions, _ = probability.transpose(axes).shape
    refuse_oversize(states, int(np.count_nonzero(probability)))
    if reward.shape == probability.shape:
        reward = sparse.csr_array(reward.transpose(axes).reshape(-1, states))
    return _every_pair(sparse.csr_array(probability.transpose(axes).reshape(-1, states)), reward, states, actions)


def numbers(array: Any, name: str) -> Floats:
    if sparse.issparse(array) and math.prod(array.shape) > MAX_OUTCOMES:
        raise InputError(f"{name} is one sparse matrix of shape {array.shape}; give a list with one for each action")
    try:
        array = (
            array.toarray() if sparse.issparse(array) else np.asarray(list(array) if _is_cell_array(array) else array)
        )
    except ValueError:
        raise InputError(f"{name} should have rows of equal length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} should hold real numbers, not {array.dtype}")
    return np.asarray(array, float)


def _every_pair(probability: sparse.csr_array, reward: Any, states: int, actions: int) -> Pairs:
    state, action = np.divmod(np.arange(states * actions), actions)
    if sparse.issparse(reward) and reward.shape == probability.shape:
        return Pairs(state, action, probability, reward)
    if reward.shape == (states, actions):
        return Pairs(state, action, probability, reward.ravel())
    if reward.shape in ((states,), (states, 1)):
        return Pairs(state, action, probability, reward.ravel()[state], reward.ravel())
    raise InputError(f"R should be indexed [state], [state, action] or like P, but has shape {reward.shape}")


def _by_row(arrays: dict[str, Any], layout: str | None) -> Pairs:
    if layout is not None or not {"s_indices", "a_indices"} <= set(arrays):
        raise InputError("state-action pairs need both s_indices and a_indices, and no layout")
    state, action, reward = (numbers(arrays[name], name) for name in ("s_indices", "a_indices", "R"))
    probability = arrays["P"] if sparse.issparse(arrays["P"]) else numbers(arrays["P"], "P")
    if probability.ndim != 2 or {state.shape, action.shape, reward.shape} != {probability.shape[:1]}:
        raise InputError("s_indices, a_indices and R should each have one entry for each row of Q")
    pairs, states = probability.shape
    refuse_oversize(states, pairs)
    if not (np.isin(state, np.arange(states)).all() and np.isin(action, np.arange(max(pairs, 10**4))).all()):
        raise InputError("s_indices and a_indices should number the states and actions from 0")
    if len(np.unique(state + 1j * action)) < pairs:
        raise InputError("s_indices and a_indices list a pair twice")
    return Pairs(state.astype(int), action.astype(int), sparse.csr_array(probability, dtype=float), reward)


def _by_successor(successor: Floats, reward: Floats) -> Pairs:
    states, actions = successor.shape
    chain = states == actions and (successor >= 0).all() and (successor.sum(axis=1) == 1).all()
    if chain or not np.isin(successor, np.arange(-1, states)).all():
        raise InputError(
            "with two axes, P should hold the successor of each [state, action], from 0, or -1 to terminate. "
            "Probabilities need three axes, or s_indices and a_indices"
        )
    refuse_oversize(states, successor.size)
    ends, pair = successor.ravel() < 0, np.arange(successor.size)
    after = np.where(ends, pair // actions, successor.ravel()).astype(int)
    probability = sparse.csr_array((np.ones(len(pair)), (pair, after)), (len(pair), states))
    return _every_pair(probability, reward, states, actions)._replace(ends=ends)


def _is_cell_array(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype == object and array.ndim == 1


def _is_sparse_list(array: Any) -> bool:
    return (isinstance(array, list | tuple) or _is_cell_array(array)) and any(map(sparse.issparse, array))


def _stacked(matrices: Any, name: str) -> sparse.csr_array:
    """Stacks the matrices, with each state's actions together."""
    parts = [sparse.csr_array(each if sparse.issparse(each) else numbers(each, name), dtype=float) for each in matrices]
    states = parts[0].shape[0]
    if {part.shape for part in parts} != {(states, states)}:
        raise InputError(f"{name} should hold a square matrix of one size for each action")
    refuse_oversize(states, sum(part.nnz for part in parts))
    return sparse.vstack(parts, "csr")[np.arange(len(parts) * states).reshape(-1, states).T.ravel()]


def _axes(shape: tuple[int, ...], layout: str | None) -> tuple[int, int, int]:
    """Returns the axes of the state, the action and the next state."""
    fitting = [name for name, axes in _AXES.items() if shape[axes[0]] == shape[axes[2]] and layout in (None, name)]
    if fitting[1:]:
        choices = " or ".join(f"{name} ({_USERS[name]})" for name in fitting)
        raise InputError(f"the shape {shape} is ambiguous; set layout to {choices}")
    if not fitting:
        raise InputError(f"the shape {shape} does not fit {layout or ' or '.join(_AXES)}")
    return _AXES[fitting[0]]
