"""Tables and arrays as other people keep them."""

import io
import re
import zipfile
from contextlib import nullcontext

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import qrl

# Try, at a cost of 1, until it works with chance 1/4; or pay 5 to be done. So the optimum is -4.
ROWS = pd.DataFrame(
    [("a", "try", "a", 0.75, -1), ("a", "try", "z", 0.25, -1), ("a", "pay", "z", 1, -5)],
    columns=["state", "action", "next_state", "probability", "reward"],
)
P = np.array([[[0.75, 0, 0.25], [0, 0, 1], [0, 0, 1]], [[0, 0, 1.0]] * 3])  # indexed [action, state, next]
R = np.array([[-1, -5], [-2, -3], [0, 0.0]])
VALUES = pytest.approx([-4, -2, 0])


def values(**settings):
    return qrl.solve(qrl.environment(kind="table", discount=1, **settings)).values.tolist()


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")]
)
@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("s,a,sp,prob,r\na,try,a,.75,-1\na,try,z,.25,-1\na,pay,z,1,-5\n", {}),
        ("state,action,next_state,probability,cost\na,try,a,.75,1\na,try,z,.25,1\na,pay,z,1,5\n", {}),
        ("state,action,p_a,p_z,reward\na,try,.75,.25,-1\na,pay,,1,-5\n", {}),
        (
            "state,action,Stay,Done,Fee\na,try,.75,.25,1\na,pay,0,1,5\n",
            {"successors": {"a": "Stay", "z": "Done"}, "cost": "Fee"},
        ),
        (
            "Here,Do,There,Chance,reward\na,try,a,.75,-1\na,try,z,.25,-1\na,pay,z,1,-5\n",
            dict(zip(ROWS, ["Here", "Do", "There", "Chance"], strict=False)),
        ),
        ("a,try,a,.75,-1\na,try,z,.25,-1\na,pay,z,1,-5\n", list(ROWS)),
    ],
    ids=["short names", "cost", "wide", "wide, mapped", "mapped", "no header"],
)
def test_columns(write, saved, text, settings):
    assert values(path=write("t.csv", saved(text)), columns=settings) == pytest.approx([-4, 0])


@pytest.mark.parametrize(
    ("rewards", "expected"),
    [
        ("a,-1\n", [-1, 0]),
        ("a;-1,5\r\nz;10\r\n", [8.5, 10]),
        ("a,try,-1\na,pay,-5\n", [-4, 0]),
        ("Fees\n\naction,state,cost\npay,a,5\ntry,a,1\n", [-4, 0]),
    ],
)
def test_rewards_in_a_second_file(write, rewards, expected):
    path = write("t.csv", ROWS.drop(columns="reward").to_csv(index=False, header=False))
    assert values(path=path, columns=list(ROWS)[:4], rewards=write("r.csv", rewards)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rewards", "why"),
    [
        ("a,try,-1\n", "action 'pay': r.csv gives it no reward"),
        ("a,1\nb,1\n", "no such state"),
        ("a,1\na,2\n", "already"),
    ],
)
def test_a_second_file_must_fit(write, rewards, why):
    with pytest.raises(qrl.InputError, match=why):
        values(data=ROWS.drop(columns="reward"), rewards=write("r.csv", rewards))
    with pytest.raises(qrl.InputError, match="rewards of its own"):
        values(data=ROWS, rewards=write("r.csv", rewards))


@pytest.mark.parametrize(
    ("text", "columns", "why"),
    [
        (
            "state,action,Where,Chance,reward\n",
            {},
            "'Where', 'Chance', 'reward'.*{next_state: ..., probability: 'Chance'}",
        ),
        ("a,go,z,1,-1\n", {}, r"columns: \[state, action, next_state, probability, reward\]"),
        ("state,action,To,p,reward\n", {"next_state": "Too"}, "has no column 'Too'; it has 'state'"),
        ("state,action,To,p,reward\n", {"nextstat": "To"}, "did you mean 'next_state'"),
        ("state,action,To,p,reward,cost\n", {}, "reward appears twice"),
        ("a,go,z,1,-1,1\n", list(ROWS), "more fields"),
    ],
)
def test_a_message_shows_what_to_write(write, text, columns, why):
    with pytest.raises(qrl.InputError, match=why):
        values(path=write("t.csv", text), columns=columns)


def test_a_workbook_and_a_data_frame_read_as_the_csv(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        ROWS.to_excel(book, sheet_name="Task", index=False, startrow=2, startcol=1)
        pd.DataFrame().to_excel(book, sheet_name="Empty")
    assert values(path=path) == values(data=ROWS) == values(data=ROWS.set_index(["state", "action"])) == [-4, 0]

    with pd.ExcelWriter(path) as book:
        ROWS.to_excel(book, sheet_name="Old")
        ROWS.assign(reward=-1).to_excel(book, sheet_name="New")
    assert values(path=path, sheet="New") == [-1, 0]
    with pytest.raises(qrl.InputError, match=r"sheet: choose.*'Old', 'New'"):
        values(path=path)


def cells(matrices):
    array = np.empty(len(matrices), object)
    array[:] = matrices
    return array


def test_arrays_from_python():
    matrices, by_outcome = [*map(sparse.csr_matrix, P)], [sparse.csr_array((P[a] > 0) * R[:, [a]]) for a in (0, 1)]
    assert values(P=P, R=R) == VALUES
    assert values(P=P.tolist(), R=R.tolist(), start=[0.5, 0.5, 0]) == VALUES
    assert values(P=matrices, R=R) == VALUES
    assert values(P=cells(matrices), R=by_outcome) == VALUES


def test_sparse_matrices_are_never_made_dense():
    size = 200_000
    task = qrl.environment(kind="table", P=[sparse.eye_array(size, k=1), sparse.eye_array(size)], R=-np.ones(size))
    assert len(task.reward) == 2 * size - 1


def test_state_action_pairs_and_successor_tables(tmp_path):
    pairs = {"s_indices": [0, 0, 1, 2], "a_indices": [0, 1, 0, 0], "R": [-1, -5, -2, 0]}
    np.savez(tmp_path / "pairs.npz", Q=(rows := P[[0, 1, 0, 0], [0, 0, 1, 2]]), **pairs)
    assert values(path=tmp_path / "pairs.npz") == VALUES
    assert values(Q=sparse.csr_array(rows), **pairs) == VALUES
    np.savez(tmp_path / "next.npz", transitions=[[1, -1], [2, 0], [-1, 2]], rewards=[[-1, -9], [-1, -1], [-2, -1]])
    assert values(path=tmp_path / "next.npz") == pytest.approx([-4, -3, -2])


@pytest.mark.parametrize("transitions", [P.transpose(1, 2, 0), cells([*P]), cells([*map(sparse.csc_matrix, P)])])
@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_files(tmp_path, transitions, compressed):
    savemat(tmp_path / "t.mat", {"P": transitions, "R": R, "start": [1, 0, 0]}, do_compression=compressed)
    assert values(path=tmp_path / "t.mat") == VALUES
    assert values(path=tmp_path / "t.mat", horizon=1) == [-1, -2, 0]


def test_a_matlab_number_of_a_state_is_ambiguous(tmp_path):
    savemat(tmp_path / "t.mat", {"P": P.transpose(1, 2, 0), "R": R, "start": 1})
    with pytest.raises(qrl.InputError, match="from 0 or from 1"):
        values(path=tmp_path / "t.mat")


def test_named_arrays_leave_out_only_what_sounds_harmless(tmp_path):
    np.savez(path := tmp_path / "t.npz", moves=P.transpose(1, 2, 0), pay=R, colours=[1, 2, 3])
    with pytest.raises(qrl.InputError, match=r"moves \(3, 3, 2\).*arrays: {P: moves, R: pay}"):
        values(path=path)
    task = qrl.environment(kind="table", path=path, arrays={"P": "moves", "R": "pay"}, discount=1)
    assert qrl.solve(task).values.tolist() == VALUES
    assert "colours" in task.remarks[0]
    np.savez(path, moves=P, pay=R, is_done=[0, 1, 0])
    with pytest.raises(qrl.InputError, match="unknown array 'is_done'"):
        values(path=path, arrays={"P": "moves", "R": "pay"})


def test_the_limits_hold_once_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("qrl.formats.mat_reader.MAX_BYTES", 10**5)
    monkeypatch.setattr("qrl.formats.workbook.MAX_BYTES", 10**5)
    savemat(tmp_path / "big.mat", {"P": cells([np.eye(200), np.eye(200)]), "R": np.ones(200)}, do_compression=True)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 10**6)
    for name in ("big.mat", "big.xlsx"):
        assert (tmp_path / name).stat().st_size < 10**4
        with pytest.raises(qrl.InputError, match="more than the limit"):
            values(path=tmp_path / name)


@pytest.mark.parametrize("name", ["t.mat", "t.xlsx"])
def test_damaged_files_get_a_message(write, name):
    savemat(whole := io.BytesIO(), {"P": P, "R": R})
    for content in (b"", b"state,action\n" * 20, whole.getvalue()[:200]):
        with pytest.raises(qrl.InputError, match=name):
            values(path=write(name, content))


def test_icu_sepsis(samples):
    arrays = {"P": "tx_mat", "R": "r_mat", "start": "d_0"}
    task = qrl.environment(kind="table", path=samples / "arrays" / "icu_sepsis.npz", arrays=arrays, discount=1)
    assert qrl.solve(task).start_value == pytest.approx(0.875142, abs=1e-6)


def halved(path):
    return qrl.solve(qrl.environment(kind="table", path=path, discount=0.5)).values.tolist()


def workbook(tmp_path, edit):
    book = openpyxl.Workbook()
    for row in (
        ["discount:", 0.5],
        ["state", "action", "next_state", "probability", "reward", "terminal"],
        ["up", "run", "up", 0.5, 4, 1],
        ["up", "run", "down", 0.5, 4, 1],
        ["down", "fix", "up", 1, -1, 0],
    ):
        book.active.append(row)
    edit(book.active)
    book.save(tmp_path / "t.xlsx")
    return qrl.solve(qrl.environment(kind="table", path=tmp_path / "t.xlsx")).values.tolist()


@pytest.mark.parametrize("cells", [["B1"], ["F3"], ["A5", "B5", "C5", "D5", "E5", "F5"]])
def test_a_formula_with_no_stored_value_is_refused(tmp_path, cells):
    with pytest.raises(qrl.InputError, match=f"formula in {cells[0]} has no stored value"):
        workbook(tmp_path, lambda sheet: [sheet.__setitem__(cell, "=1/2") for cell in cells])


@pytest.mark.parametrize(("stored", "flag", "is_read"), [(b"-1", b"0", True), (b"0", b"1", False)])
def test_a_stored_value_is_read_unless_it_only_stands_in(tmp_path, stored, flag, is_read):
    with pytest.raises(qrl.InputError):
        workbook(tmp_path, lambda sheet: sheet.__setitem__("E5", "=0-1"))
    with zipfile.ZipFile(tmp_path / "t.xlsx") as old, zipfile.ZipFile(path := tmp_path / "u.xlsx", "w") as new:
        for name in old.namelist():
            content = re.sub(rb"<v ?/>|<v></v>", b"<v>" + stored + b"</v>", old.read(name))
            new.writestr(name, content.replace(b'fullCalcOnLoad="1"', b'fullCalcOnLoad="' + flag + b'"'))
    with nullcontext() if is_read else pytest.raises(qrl.InputError, match="formula in E5"):
        assert qrl.solve(qrl.environment(kind="table", path=path)).values.tolist() == [4, 1]


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    assert workbook(tmp_path, lambda sheet: [*map(sheet.merge_cells, ["F3:F4", "A3:A4"])]) == [4, 1]


def test_a_stray_cell_far_away_costs_no_memory(tmp_path):
    assert workbook(tmp_path, lambda sheet: sheet.__setitem__("XFD900000", " ")) == [4, 1]
    with pytest.raises(qrl.InputError, match="reach XFD900000"):
        workbook(tmp_path, lambda sheet: sheet.__setitem__("XFD900000", "x"))


def test_a_spreadsheets_error_is_no_name(tmp_path):
    with pytest.raises(qrl.InputError, match=r"line 4.*next_state holds a spreadsheet's error"):
        workbook(tmp_path, lambda sheet: sheet.__setitem__("C4", "#REF!"))


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_rewards_beside_a_cell_array_have_matlabs_order(tmp_path, form):
    """With as many actions as states. The second action pays 3, wherever it leads."""
    savemat(tmp_path / "t.mat", {"P": cells([form(np.eye(2))] * 2), "R": np.zeros((2, 2, 2)) + np.array([1, 3])})
    assert halved(tmp_path / "t.mat") == pytest.approx([6, 6])


def test_a_large_sparse_cell_array_with_one_action_stays_sparse(tmp_path):
    savemat(tmp_path / "t.mat", {"P": cells([sparse.eye_array(40_000, format="csc")]), "R": np.ones(40_000)})
    assert halved(tmp_path / "t.mat")[-1] == pytest.approx(2)
    with pytest.raises(qrl.InputError, match="one sparse matrix"):
        qrl.environment(kind="table", P=sparse.eye_array(40_000), R=np.ones(40_000))
