import doctest
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import qrl
from tests.models import runner_for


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


def test_a_task_keeps_its_settings_at_another_discount():
    task = qrl.environment(kind="hanoi", steps=77, solver="policy_iteration").with_discount(0.5)
    assert qrl.learn(task, seeds=1).summary.loc[0, "steps"] == 77
    assert qrl.solve(task).method == "policy_iteration"


def test_the_manuals_new_method_runs(task, write, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")
    imports = "from typing import Literal\nfrom qrl.agents.common.q_table import *"
    monkeypatch.syspath_prepend(write("optimist.py", imports + page.split("```python")[1].split("```")[0]).parent)
    monkeypatch.setattr("qrl.core.compiled.cache_home", lambda: None)
    run = runner_for(task, 50_000).start(import_module("optimist").Optimist(method="optimist"), 0)
    assert run.curve["value"][-1] == pytest.approx(qrl.solve(task).start_value, rel=0.02)


def test_a_misspelt_keyword_is_named(task):
    with pytest.raises(qrl.InputError, match="alhpa: unknown key; did you mean 'alpha'"):
        qrl.learn(task, method="sarsa", alhpa=0.1)


def test_the_manuals_python_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for example in page.split("```python")[1:]:
        exec(example.split("```")[0], {})
    assert qrl.load_agent("agent.npz").act(14, explore=False) == 2
    assert qrl.environment(kind="table", path="rooms.csv").states == 607


@pytest.mark.parametrize("name", sorted(set(qrl.__all__) - {"InputError"}))
def test_each_call_has_a_docstring_whose_examples_hold(name):
    example = doctest.DocTestParser().get_doctest(getattr(qrl, name).__doc__, {"qrl": qrl}, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
