import importlib
import os
import sys
from pathlib import Path

import pytest

import qrl

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "key_and_door.py"


def test_the_key_and_door_example():
    task = qrl.environment(kind="python", path=EXAMPLE, options={"stumble": 0}, discount=1)
    assert task.states == 17
    assert qrl.solve(task).start_value == 20 - (4 + 1 + 8)
    assert {task.state_names[state] for state in qrl.modify(task).ranked_subgoals} <= {"(0, True)", "(1, True)"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {'up': [(1, state + 1, 0)]}", "more than 50 states, such as 50"),
        ("return {'up': [(0.5, 0, 0)]}", "state 0, action 'up': the probabilities sum to 0.5"),
        ("return {'up': (1, 0, 0)}", "expected a list of"),
        ("return 1 / state", "rules.py, line 3: ZeroDivisionError"),
        ("return {'up': [(1, [0], 0)]}", "unhashable"),
        ("return {'up': [(1, '0', 0)]}", "print the same"),
        ("pass", "should return a dict"),
        ("return {'up': [(1, 0, 0, {'info': 1})]}", "fourth item"),
        ("raise SystemExit('stop')", "line 3: SystemExit"),
        ("return (", "SyntaxError"),
    ],
)
def test_mistakes_in_the_rules_are_named(write, body, message):
    path = write("rules.py", f"STARTS = [0]\ndef outcomes(state):\n    {body}\n")
    with pytest.raises(qrl.InputError, match=message):
        qrl.environment(kind="python", path=path, max_states=50)


def test_starts_with_weights(write):
    path = write("rules.py", "STARTS = {1: 3, 5: 1}\noutcomes = lambda s: {'go': [(1, 0, s)]} if s else {}")
    assert qrl.solve(qrl.environment(kind="python", path=path)).start_value == 2


def test_each_task_imports_its_own_modules_as_they_are_now(tmp_path, monkeypatch):
    def value(folder, cost):
        folder.mkdir(exist_ok=True)
        (folder / "costs.py").write_text(f"COST = {cost}")
        os.utime(folder / "costs.py", (0, 0))
        (folder / "rules.py").write_text(
            "STARTS = [0]\ndef outcomes(s):\n    import costs\n    return {'go': [(1, 0, costs.COST, True)]}"
        )
        return qrl.solve(qrl.environment(kind="python", path=folder / "rules.py")).start_value

    assert [value(tmp_path / "a", 1), value(tmp_path / "b", 2)] == [1, 2]
    monkeypatch.syspath_prepend(tmp_path / "a")
    notebooks = importlib.import_module("costs")
    assert [value(tmp_path / "a", 3), value(tmp_path / "b", 4)] == [3, 4]
    assert sys.modules.pop("costs") is notebooks


@pytest.mark.parametrize("disks", [1, 3, 6])
def test_hanoi(disks):
    task = qrl.environment(kind="hanoi", disks=disks, discount=1)
    assert (task.states, qrl.solve(task).start_value) == (3**disks, 1 - 2**disks)
