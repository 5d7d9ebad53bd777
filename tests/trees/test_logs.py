"""Advice from a log as a tree, and beside a doubly robust estimate."""

import runpy

import numpy as np
import pandas as pd
import pytest

import qrl


def visits(rows, seed, effect=1.0):
    """Treating gains `effect` above the age of 60, and loses as much up to it. The clinic means nothing."""
    rng = np.random.default_rng(seed)
    age, treats = rng.uniform(20, 100, rows), rng.random(rows) < 0.5
    columns = {"age": age, "clinic": rng.choice([*"abcd"], rows), "action": np.where(treats, "treat", "wait")}
    reward = treats * effect * np.sign(age - 60) + rng.normal(size=rows)
    frame, bins = pd.DataFrame(columns | {"reward": reward, "terminal": 1}), {"age": [40, 60, 80]}
    return qrl.environment(kind="log", data=frame, columns={"state": ["age", "clinic"]}, bins=bins)


def test_the_tree_finds_the_rule_and_tests_at_an_edge(tmp_path):
    tree = qrl.tree(task := visits(2000, 0))
    assert str(tree).startswith("if age <= 60:\n    wait\nelse:\n    treat\n") and tree.low < 0.5 < tree.high
    qrl.export(tree, tmp_path / "rule.json")
    assert qrl.assess(task, qrl.load_tree(tmp_path / "rule.json")).value == pytest.approx(0.5, abs=0.1)


def test_where_actions_do_not_matter_it_seldom_advises_a_change_and_its_interval_covers():
    trees = [qrl.tree(visits(600, seed, effect=0)) for seed in range(30)]
    assert sum(not str(tree).startswith("(as before)") for tree in trees) <= 3
    assert sum(tree.low <= 0 <= tree.high for tree in trees) >= 27


def test_it_keeps_the_behaviour_where_an_action_was_never_tried(tmp_path):
    rows = [(0, "old", 0), (0, "new", 1), (1, "old", 0), (1, "other", 0)] * 100
    frame = pd.DataFrame(rows, columns=["ward", "action", "reward"]).assign(terminal=1)
    tree = qrl.tree(qrl.environment(kind="log", data=frame, columns={"state": ["ward"]}))
    assert str(tree).startswith("if ward <= 0:\n    new\nelse:\n    (as before)\n")
    qrl.export(tree, tmp_path / "rule.py")
    policy = runpy.run_path(tmp_path / "rule.py")["policy"]
    answers = policy({"ward": 0}), policy({"ward": 1}, ["old", "other"]), policy({"ward": 0}, ["old"])
    assert answers == ("new", "(as before)", "(as before)")


def hidden(episodes, seed):
    """Two periods with one level, which the logged choice follows, and which a single bin hides.

    A step pays the level, less 0.3 for treating. So always waiting is worth 1, and always treating 0.4.
    """
    rng = np.random.default_rng(seed)
    level = rng.random(episodes).repeat(2)
    treats = rng.random(len(level)) < (chance := 0.2 + 0.6 * level)
    columns = {"episode": np.arange(episodes).repeat(2), "level": level, "period": [0, 1] * episodes}
    columns |= {"action": np.where(treats, "treat", "wait"), "propensity": np.where(treats, chance, 1 - chance)}
    frame = pd.DataFrame(columns | {"reward": level - 0.3 * treats, "terminal": [0, 1] * episodes})
    return qrl.environment(
        kind="log", data=frame, columns={"state": ["level", "period"]}, bins={"level": 1}, discount=1
    )


def test_propensities_mend_what_bins_hide():
    found = [qrl.assess(hidden(1000, seed), lambda state: "treat") for seed in range(20)]
    assert all(each.low > 0.4 for each in found)
    assert sum(each.doubly_robust[1] <= 0.4 <= each.doubly_robust[2] for each in found) >= 18


def test_the_report_gives_both_estimates_the_rule_and_the_evidence(tmp_path):
    advice = qrl.recommend(task := hidden(4000, 0))
    assert advice.high < 0.9 and advice.doubly_robust[1] <= 1 <= advice.doubly_robust[2]
    page = qrl.report(task, path=tmp_path).read_text("utf-8")
    assert all(words in page for words in ("The two disagree", "What the advice rests on", "This rule, with 1 leaf"))
    assert pd.read_csv(tmp_path / "environments.csv").doubly_robust_value[0] == pytest.approx(advice.doubly_robust[0])
