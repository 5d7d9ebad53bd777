import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import qrl
from tests.workflow.driver import ROOT

NASTY = ['"); abort(); /* */ ??/', "é\\n'''{x}", "__import__('os').abort()", "a b", "a_b"]


@pytest.fixture(scope="module")
def found():
    """A task with hostile names, text, fractions and illegal actions, its tree, and the tree's action in each state."""
    rng, states = np.random.default_rng(0), range(40)
    kind, size = rng.choice(NASTY, 40), rng.random(40) / 7
    rows = [
        (state, action, (state + 1) % 40, 1, (action == kind[state]) + 3 * (place % 2 == (size[state] < 0.07)))
        for state in states
        for place, action in enumerate(NASTY)
        if place != state % 7
    ]
    data = pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward"])
    variables = pd.DataFrame({"state": states, NASTY[0]: kind, NASTY[1]: size})
    task = qrl.environment(kind="table", data=data, variables=variables)
    tree = qrl.tree(task, depth=4, evaluations=1000)
    assert len(tree.policy.tested) == 2 and any(leaf.choices[1:] for leaf in tree.policy.leaves)
    return task, tree, task.graph.action[tree.policy.probabilities(task) > 0].tolist()


def legal_in(task, state):
    return task.graph.action[task.graph.state_of_pair == state].tolist()


def test_the_python_runs_without_qrl(found, tmp_path):
    task, tree, actions = found
    qrl.export(tree, tmp_path / "policy.py")
    asked = [
        [
            {name: task.shown(name, own[state]) for name, own in task.variables.items()},
            [task.action_names[each] for each in legal_in(task, state)],
        ]
        for state in range(task.states)
    ]
    program = "import json, sys, policy; print(json.dumps([policy.policy(*each) for each in json.load(sys.stdin)]))"
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", program], input=json.dumps(asked), cwd=tmp_path, text=True
    )
    assert json.loads(printed) == [task.action_names[action] for action in actions]


def test_the_c_compiles_and_agrees(found, tmp_path):
    task, tree, actions = found
    qrl.export(tree, tmp_path / "policy.c")
    calls = [
        "puts(ACTIONS[policy((double[]){{{}}}, (int[]){{{}}})]);".format(
            ", ".join(repr(float(own[state])) for own in task.variables.values()),
            ", ".join(str(int(each in legal_in(task, state))) for each in range(5)),
        )
        for state in range(task.states)
    ]
    (tmp_path / "main.c").write_text(
        f'#include <stdio.h>\n#include "policy.c"\nint main(void) {{ {" ".join(calls)} }}\n'
    )
    subprocess.run(["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"]).decode()
    assert printed.splitlines() == [task.action_names[action] for action in actions]


def test_the_json_opens_again_as_a_policy(found, tmp_path):
    task, tree, _ = found
    qrl.export(tree, path := tmp_path / "tree.json")
    assert qrl.load_tree(path) == tree.policy
    assert qrl.learn(task, method="fixed", path=path).value == pytest.approx(tree.value)
    with pytest.raises(qrl.InputError, match="the tree tests"):
        qrl.assess(qrl.environment(kind="hanoi"), tree)
    assert qrl.plot(tree).axes and qrl.plot(tree, figure="tree_regions").axes


def test_format_1_still_opens():
    tree = qrl.load_tree(ROOT / "tests/data/tree_1.json")
    assert qrl.assess(qrl.environment(kind="hanoi", disks=3, discount=1), tree).value == -7


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"qrl_tree_format": 1', '"qrl_tree_format": 2', "newer qrl"),
        ('"variable": "peg_1"', '"variable": "peg"', "damaged"),
        ('"at_most": null', '"at_most": "1); abort("', "not a tree"),
        ('"at_most": null', '"at_most": null, "at_least": 2', "not a tree"),
        ("{", "[", "damaged"),
    ],
)
def test_a_damaged_tree_is_refused(write, old, new, message):
    text = (ROOT / "tests/data/tree_1.json").read_text()
    assert old in text
    with pytest.raises(qrl.InputError, match=message):
        qrl.load_tree(write("tree.json", text.replace(old, new)))
