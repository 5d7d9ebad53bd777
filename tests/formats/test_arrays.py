import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import qrl
from qrl.core.graph import UNREACHABLE
from tests.models import random_model

CHAIN = np.eye(4, k=1)[None]  # one action, which leads from 0 to 1, 2 and 3, and from there nowhere
LOOPING = CHAIN + np.diag([0, 0, 0, 1])


@pytest.fixture
def arrays(tmp_path):
    def read(layout=None, keys=None, **stored):
        np.savez(tmp_path / "m.npz", **stored)
        return qrl.environment(
            kind="table", path=tmp_path / "m.npz", layout=layout, **{"discount": 0.9} if keys is None else keys
        )

    return read


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(st.integers(0, 1000))
def test_both_array_layouts_give_the_models_values(arrays, seed):
    task = random_model(seed, states=5)
    rows, (probability, reward) = task.outcomes(), np.zeros((2, 5, 3, 5))
    probability[rows[:3]], reward[rows[:3]] = rows.probability, rows.reward
    quantecon = arrays(Q=probability, R=(probability * reward).sum(axis=2))
    toolbox = arrays(P=probability.swapaxes(0, 1), R=reward.swapaxes(0, 1))
    for read in (quantecon, toolbox):
        assert qrl.solve(read).values == pytest.approx(qrl.solve(task).values)


def test_quantecons_example_with_its_illegal_action_and_ambiguous_shape(arrays):
    stored = {"R": [[5, 10], [-1, -np.inf]], "Q": [[(0.5, 0.5), (0, 1)], [(0, 1), (0.5, 0.5)]]}
    with pytest.raises(qrl.InputError, match="ambiguous; set layout"):
        arrays(**stored)
    task = arrays("state_action_next", **stored).with_discount(0.95)
    assert qrl.solve(task).values == pytest.approx([-8.57142857, -20])


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"P": np.ones((1, 2, 2)), "R": np.zeros(2)}, "state 0, action 0: .* sum to 2"),
        ({"P": np.array([{}]), "R": np.zeros(2)}, "plain numeric arrays"),
        ({"x": np.zeros(2)}, "but found x"),
        ({"P": CHAIN, "R": np.zeros(4), "mask": np.ones(4)}, "unknown array 'mask'"),
        ({"P": CHAIN, "R": np.zeros(4), "Q": np.ones((4, 1))}, "P and Q could each be P"),
        ({"P": CHAIN, "R": np.zeros(4) + 1j}, "real numbers"),
        ({"P": CHAIN, "R": np.zeros(4), "terminal": [0, 0, 2, 3]}, "terminal should list"),
        ({"P": CHAIN, "R": np.zeros(4), "gamma": 90}, "from 0 to 1"),
        ({"P": [CHAIN[0], 0 * CHAIN[0]], "R": np.ones((4, 2))}, "action 1: it pays but leads nowhere"),
        ({"qrl_format": 99}, "needs a newer qrl"),
    ],
)
def test_bad_arrays_are_refused(arrays, stored, message):
    with pytest.raises(qrl.InputError, match=message):
        arrays(**stored)


@pytest.mark.parametrize("reward", [[-1, -1, -1, 20], [[-1], [-1], [-1], [20]]])
def test_a_state_with_no_actions_still_pays_its_reward(arrays, reward):
    task = arrays(P=CHAIN, R=reward, keys={"discount": 0.5})
    assert qrl.solve(task).values.tolist() == [0.75, 3.5, 9, 20]
    assert task.graph.starts.tolist() == [True, True, True, False]


def test_a_named_goal_pays_its_state_reward_once(arrays):
    assert qrl.solve(arrays(P=LOOPING, R=[-1, -1, -1, 20], keys={"discount": 1, "goal": 3})).values[0] == 17


def test_the_files_start_endings_and_discount_count_and_the_config_wins(arrays):
    stored = {"P": LOOPING, "R": -np.ones((4, 1)), "start": [1, 0, 0, 0], "terminal": [3], "discount": 0.5}
    values = [qrl.solve(arrays(keys=keys, **stored)).start_value for keys in ({}, {"discount": 1}, {"start": 1})]
    assert values == [-1.75, -3, -1.5]


def test_an_ignored_array_is_not_even_read(arrays):
    assert arrays(P=CHAIN, R=np.zeros(4), notes=np.array([{}]), keys={"ignore": ["notes"]}).states == 4


def test_exits_into_one_sink_are_told_apart_also_after_export(arrays, tmp_path):
    """State 0 can wait, or go to the exit 1 that pays or the exit 2 that costs."""
    moves = np.zeros((3, 4, 4))
    moves[:, 1:, 3] = moves[range(3), 0, range(3)] = 1
    task = arrays(P=moves, R=[-0.1, 1, -1, 0])
    for ending in ("npz", "csv"):
        qrl.export(task, tmp_path / f"out.{ending}")
        for model in (task, qrl.environment(kind="table", path=tmp_path / f"out.{ending}")):
            marks = model.graph.starts, model.graph.goal, model.graph.goal_distance == UNREACHABLE
            assert [np.flatnonzero(marked).tolist() for marked in marks] == [[0, 1, 2], [3], [2]]


def test_an_array_that_would_fill_the_memory_is_refused_by_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive, archive.open("P.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (2, 20000, 20000)})
    with pytest.raises(qrl.InputError, match="more than the limit"):
        qrl.environment(kind="table", path=tmp_path / "m.npz")
