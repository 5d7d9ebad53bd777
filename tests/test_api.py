from pathlib import Path

import numpy as np
import pytest

import qrl


@pytest.fixture(scope="module")
def task():
    return qrl.environment(kind="rooms", rows=1, columns=2, room_size=4, slip=0.2, steps=3000)


def test_the_optimal_policy_has_the_optimal_values(task):
    optimum = qrl.solve(task)
    assert qrl.evaluate(task, optimum.policy) == pytest.approx(optimum.values)
    assert task.start_value(qrl.evaluate(task)) < optimum.start_value


def test_a_policy_must_choose_legal_actions(task):
    with pytest.raises(qrl.InputError, match=r"legal actions of state '\(0,0\)'"):
        qrl.evaluate(task, np.zeros(task.states, int))


def test_learning_gives_tables_on_the_tasks_own_budget(task):
    runs = qrl.learn(task, method="q_learning", alpha=[0.01, 0.5], seeds=3, tuning_seeds=2)
    assert runs.summary.loc[0, ["seeds", "steps", "tuned"]].tolist() == [3, 3000, "alpha: 0.5"]
    assert runs.curves["step"][:4].tolist() == [0, 10, 13, 17]
    assert runs.policy(2).groupby("state", observed=True)["probability"].sum().eq(1).all()


def test_merging_keeps_doors_and_goals_alone(task):
    merged = qrl.merge(task, clusters=1)
    alone = np.bincount(merged.cluster)[merged.cluster] == 1
    assert merged.mdp.states < task.states
    assert alone[qrl.modify(task).subgoal | task.graph.goal].all()


def test_a_misspelt_keyword_is_named(task):
    with pytest.raises(qrl.InputError, match="alhpa: unknown key; did you mean 'alpha'"):
        qrl.learn(task, method="sarsa", alhpa=0.1)


def test_the_manuals_python_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "extending.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.split("```python")[1].split("```")[0], {})
    assert qrl.environment(kind="table", path="rooms.csv").states == 607
