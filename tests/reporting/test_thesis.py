"""The verdicts on the thesis, and the cautions beside them."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

import qrl
from qrl.reporting.page.thesis import verdicts
from tests.reporting.test_answer import NEVER, entry

PLAIN = {"method": "q_learning", "shaping": "none", "shield": False, "alpha": 0.1}


def task(name, with_bonus, without, alphas=(0.1,), control_alphas=(0.1,)):
    def learner(name, solved_at, shaping, alphas):
        made = replace(
            entry(name, solved_at), candidates=[PLAIN | {"shaping": shaping, "alpha": each} for each in alphas]
        )
        return replace(made, trials=[made.runs] * len(alphas))  # all tie, so the first is chosen

    entries = [learner("bonus", with_bonus, "td_bonus", alphas), learner("plain", without, "none", control_alphas)]
    return SimpleNamespace(name=name, learners=entries)


@pytest.mark.parametrize(
    ("alphas", "control_alphas", "word"),
    [
        ([0.5], [0.1], "No verdict"),
        ([0.5, 0.4], [0.1, 0.2], "No verdict"),
        ([0.5], [0.1, 0.5], "No verdict"),
        ([0.5], [0.5], "Helps"),
        ([0.5, 0.1], [0.1, 1.0], "Helps"),
    ],
)
def test_a_control_differs_in_that_part_alone_or_was_tuned_as_widely(alphas, control_alphas, word):
    (verdict,) = verdicts([task("maze", [10] * 9, [1000] * 9, alphas, control_alphas)])
    assert verdict.word == word
    assert ("differs from plain in alpha" in verdict.reason) == (word == "No verdict")


def test_with_no_fair_control_on_many_tasks_it_says_why():
    (verdict,) = verdicts([task(f"maze {number}", [10] * 9, [1000] * 9, [0.5], [0.1]) for number in range(5)])
    assert verdict.reason.startswith("bonus on maze 0, the first of 5 tasks: it also differs from plain in alpha")


def test_every_task_and_both_claims_are_weighed():
    ties = [task(f"tie {number}", [100] * 30, [100] * 30) for number in range(7)]
    lucky = task("lucky", [50] * 7 + [100] * 23, [100] * 30)
    assert [verdicts(tasks)[0].word for tasks in ([lucky], [lucky, *ties])] == ["Helps", "No clear effect"]
    assert verdicts([task("clear", [10] * 30, [1000] * 30), *ties])[0].word == "Helps on 1 of 8 tasks"
    (verdict,) = verdicts([task("maze", [10] * 22 + [NEVER] * 8, [1000] * 30)])
    assert verdict.word == "Mixed" and "fewer steps than plain; solved fewer seeds than plain" in verdict.reason


def answer(task, tmp_path, **learners):
    runs = [qrl.learn(task, name=name, method="q_learning", seeds=6, **keys) for name, keys in learners.items()]
    qrl.report(*runs, path=tmp_path)
    return (tmp_path / "answer.txt").read_text()


@pytest.mark.parametrize(
    ("merge", "why"),
    [({"episode": 10**5}, "6 of 6 seeds ran out of steps"), ({"episode": 30, "clusters": 50}, "a cluster of its own")],
)
def test_a_merge_that_merged_nothing_gets_no_verdict(grid, tmp_path, merge, why):
    text = answer(grid("S.....G", slip=0.2, steps=2000), tmp_path, plain={}, merging={"merge": merge})
    assert "Merging: nothing was merged." in text and why in text.partition("The thesis")[2]
    assert not (tmp_path / "map" / "value_lost.png").exists()


def test_a_shield_under_which_it_fails_is_safe_and_fails(grid, tmp_path):
    cliff = grid("\n".join(["." * 12] * 5 + ["S." + "*" * 8 + ".G"]), steps=100)
    text = answer(cliff, tmp_path, plain={}, shielded={"shield": True})
    assert "Dangers as a shield: safe, and it failed the task." in text
    assert "never reached a goal while training" in text
