from types import SimpleNamespace

import numpy as np
import pytest

from qrl.analysis.scoring import ScoreScale
from qrl.learning.runner import CURVE, Run
from qrl.reporting.answer import endings, finding
from qrl.reporting.page import latex
from qrl.reporting.tables import summary
from qrl.study.results import Entry

STEPS = [0, 10, 50, 100, 500, 1000]
NEVER = np.inf


def entry(name, solved_at, lengths=None, steps=STEPS, at_first=False):
    statistics = SimpleNamespace(dangers=0, rewarded=True, wins=1)
    runs = []
    for seed, first in enumerate(solved_at):
        curve = np.zeros(len(steps), CURVE)
        curve["step"], curve["mean_steps"] = steps, lengths[seed] if lengths else 1
        curve["value"] = (curve["step"] >= first) | (curve["step"] == 0) & at_first
        runs.append(Run(seed, curve, statistics))
    return Entry(name, "graph", ScoreScale(1, 0, 1, 0, 1, False), runs, [{}])


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (
            [50] * 9,
            [1000] * 9,
            "new, which knew the graph, solved it in 50 steps (95% interval 10 to 50; 9 of 9 seeds): "
            "20× fewer than old (10× to 100×).",
        ),
        ([500] * 9, [50] * 9, "worse than old, with 10× as many"),
        ([50] * 9, [100] * 9, "sooner than old on 9 seeds, and later on 0"),
        ([10, 100, 1000] * 3, [100, 1000, 10] * 3, "no clear difference from old"),
        ([NEVER] * 9, [10] * 9, "never solved it within 1,000 steps (mean score 0.000): worse than old"),
        ([10, NEVER, NEVER] * 3, [10] * 9, "had it solved on 3 of 9 seeds after 1,000 steps"),
        ([10] * 9, [NEVER] * 9, "at least 100× fewer than old"),
        ([1000] * 210 + [NEVER] * 90, [NEVER] * 300, "more seeds than old, 210 against 0"),
        ([100] * 100 + [NEVER] * 200, [NEVER] * 300, "more seeds than old, 100 against 0"),
        ([10] * 21 + [NEVER] * 9, [1000] * 30, "fewer seeds than old, 21 against 30"),
        ([0] * 9, [100] * 9, "no speed-up is claimed"),
        ([10] * 9, [0] * 9, "worse than old, which needed none"),
        ([10] * 2, [1000] * 2, "too few seeds"),
    ],
)
def test_the_answer_follows_the_data(ours, theirs, words):
    assert words in finding(entry("new", ours), entry("old", theirs))


def test_at_least_is_the_lower_end_of_the_interval_rounded_down():
    ours = entry("new", [10] * 5 + [23] * 4, steps=[0, 10, 23, 1000])
    assert "at least 43× fewer" in finding(ours, entry("old", [NEVER] * 9))


def test_a_shorter_budget_is_no_defeat():
    assert "no clear difference" in finding(entry("new", [NEVER] * 30, steps=STEPS[:3]), entry("old", [1000] * 30))


def test_recovering_from_a_dip_is_no_speed_up():
    assert "began with it solved" in finding(entry("new", [50] * 9, at_first=True), entry("old", [1000] * 9))


def test_the_summary_has_the_median_episode_length_and_an_interval_from_the_checkpoint_before():
    row = summary([("task", entry("new", [100] * 5, lengths=[50, 51, 51, 52, 3.6e6]))]).iloc[0]
    assert (row.median_steps, row.steps_to_solve_low, row.steps_to_solve_high) == (51, 50, 100)


def test_the_endings_are_listed(grid):
    assert endings(grid("*S.G")) == "Episodes reach a goal in '(3,0)', and end without one in '(0,0)'."


def test_names_stay_text_in_latex():
    assert latex(r"[a_b] & 5% \input{x}") == r"{[}a\_b{]} \& 5\% \textbackslash{}input\{x\}"
