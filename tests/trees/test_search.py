from dataclasses import replace
from itertools import product

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qrl
from qrl.trees.heap import roundest
from qrl.trees.tree import Split, walk
from tests.inventories import backorders, lost_sales
from tests.models import random_model
from tests.workflow.driver import visible_text


def with_variables(task, seed):
    rng = np.random.default_rng(seed)
    return replace(task, variables={name: rng.integers(0, 4, task.states) / 3 for name in "uv"})


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from(["discounted", "average"]))
def test_at_depth_one_it_finds_what_trying_every_tree_does(seed, criterion):
    task = replace(with_variables(random_model(seed, states=14), seed), criterion=criterion)
    stumps = product(task.variables.values(), (0.1, 0.5, 0.9), range(3), range(3))
    best = max(qrl.assess(task, np.where(own <= cut, yes, no)).value for own, cut, yes, no in stumps)
    tree = qrl.tree(task, depth=1, evaluations=800)
    assert tree.value == pytest.approx(best, abs=1e-3) and tree.depth <= 1
    assert qrl.assess(task, tree).value == pytest.approx(tree.value)


@pytest.mark.parametrize(("mean", "low", "high"), [(10, 6, 40), (21, 15, 65)])
def test_it_finds_the_s_S_rule(mean, low, high):
    tree = qrl.tree(backorders(mean))
    assert str(tree).startswith(f"if number <= {low}:\n    up to {high}\nelse:\n    no order\n")
    assert tree.leaves == 2 and "no policy does better" in str(tree)


def test_it_reaches_the_proven_best_on_the_large_lake_and_does_not_claim_so():
    """Vos and Verwer (2023) proved 0.9469 the best of depth 3, on the scale from random to optimal."""
    tree = qrl.tree(qrl.environment(kind="gymnasium", id="FrozenLake8x8-v1"), depth=3, evaluations=8000)
    assert tree.score == pytest.approx(0.9469, abs=1e-4)
    assert "a better one may exist" in str(tree)


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "hanoi", "disks": 3, "discount": 1},
        {"kind": "rooms", "rows": 1, "columns": 2, "room_size": 4, "slip": 0.2, "discount": 1},
        {"kind": "gymnasium", "id": "FrozenLake-v1", "discount": 1, "horizon": 12},
        {"kind": "pursuit", "size": 5},
    ],
)
def test_by_default_it_solves_the_task_and_each_leaf_earns_something(keys):
    task = qrl.environment(**keys)
    tree = qrl.tree(task)
    assert tree.score >= 0.98 and qrl.assess(task, tree).value == pytest.approx(tree.value)
    values = [each.value for each in tree.grown.trees]
    assert values == sorted({*values})
    assert all(isinstance(node.at_most, int | None) for node, _ in walk(tree.policy.root) if isinstance(node, Split))


def test_a_seed_repeats_its_tree_within_its_budget():
    task = lost_sales(2, 4, 16)
    first, again, other = (qrl.tree(task, 3, evaluations=150, seed=seed) for seed in (1, 1, 2))
    assert first.policy == again.policy != other.policy
    assert first.grown.evaluations <= 1.25 * 150 + 1


def test_texts_are_tested_as_sets():
    colours = {"red": "stop", "amber": "go", "green": "go", "white": "stop", "blue": "go"}
    rows = [(c, action, "end", 1, int(action == right)) for c, right in colours.items() for action in ("stop", "go")]
    data = pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward"])
    variables = pd.DataFrame({"state": [*colours], "light": [*colours]})
    tree = qrl.tree(qrl.environment(kind="table", data=data, variables=variables))
    assert tree.value == pytest.approx(1)
    assert {*tree.policy.root.among} in ({"red", "white"}, {"amber", "green", "blue"})


@pytest.mark.parametrize(
    ("low", "high", "found"),
    [(9, 10, 9), (3, 12, 10), (3, 9, 6), (0.123, 0.187, 0.15), (-0.2, 0.3, 0), (-7, -6, -7), (95, 130, 100)],
)
def test_thresholds_are_round(low, high, found):
    assert roundest(low, high) == found


@given(st.floats(-1e30, 1e30), st.floats(-1e30, 1e30))
def test_a_threshold_parts_its_two_values(one, other):
    low, high = sorted([one, other])
    assert low == high or low <= roundest(low, high) < high


def test_what_cannot_have_a_tree_is_told_why():
    with pytest.raises(qrl.InputError, match="give variables"):
        qrl.tree(random_model(0))
    with pytest.raises(qrl.InputError, match="depth"):
        qrl.tree(qrl.environment(kind="hanoi"), depth=9)
    with pytest.raises(qrl.InputError, match="a learner's runs"):
        qrl.tree(qrl.environment(kind="gymnasium", id="CartPole-v1"))


class Heater(gymnasium.Env):
    """It pays to heat below 0.3, and heating is illegal on one step in five."""

    observation_space, action_space = gymnasium.spaces.Box(0, 1, (2,), float), gymnasium.spaces.Discrete(2, start=5)
    steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen, self.may_heat = self.np_random.random(2), self.np_random.random() < 0.8
        return self.seen, {"action_mask": [1, int(self.may_heat)]}

    def step(self, action):
        assert action == 5 or self.may_heat
        Heater.steps, reward = Heater.steps + 1, (action - 5) * 10 * (0.3 - self.seen[1])
        seen, info = self.reset()
        return seen, reward, False, False, info


def test_a_live_tree_is_scored_on_fresh_episodes_and_counts_its_steps(tmp_path):
    names = {"variables": ["noise", "warmth"]}
    task = qrl.environment(
        kind="gymnasium", env=Heater, discount=0, episode_limit=10, episodes=20, names=names, live=True, bins=[1, 10]
    )
    runs = qrl.learn(task, method="q_learning", alpha_decay=0.1, steps=3000, seeds=1, checkpoint_ratio=10)
    Heater.steps = 0
    tree = qrl.tree(runs, depth=1, evaluations=100)
    assert tree.steps == Heater.steps
    assert tree.policy.root.variable == "warmth" and tree.policy.root.at_most == pytest.approx(0.3, abs=0.05)
    assert tree.low < 3.6 < tree.high  # 10 steps × 0.8 × the integral of 10 (0.3 - warmth)
    assert "fresh episodes" in visible_text(qrl.report(runs, tree, path=tmp_path))
    exported = {}
    exec((tmp_path / "gymnasium" / "tree.py").read_text(), exported)
    assert [exported["policy"]({"warmth": 0.1}, legal) for legal in (None, [5])] == [6, 5]
    assert pd.read_csv(tmp_path / "environments.csv")["tree_leaves"].item() == 2
