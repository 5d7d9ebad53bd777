from types import SimpleNamespace

import numpy as np
import pytest

from qrl.analysis.scoring import ScoreScale
from qrl.learning.runner import CURVE, Run
from qrl.reporting.answer import finding, rival_of, standings, winner
from qrl.reporting.formatting import number
from qrl.reporting.latex import latex
from qrl.reporting.notes import endings
from qrl.reporting.page_tables import steps_to_solve
from qrl.reporting.tables import summary
from qrl.study.results import Entry

STEPS = [0, 10, 50, 100, 500, 1000]
NEVER = np.inf


def entry(name, solved_at, lengths=None, steps=STEPS, at_first=False, knows="graph"):
    statistics = SimpleNamespace(dangers=0, rewarded=True, wins=1)
    runs = []
    for seed, first in enumerate(solved_at):
        curve = np.zeros(len(steps), CURVE)
        curve["step"], curve["mean_steps"] = steps, lengths[seed] if lengths else 1
        curve["value"] = (curve["step"] >= first) | (curve["step"] == 0) & at_first
        runs.append(Run(seed, curve, statistics))
    return Entry(name, knows, ScoreScale(1, 0, 1, 0, 1, False), runs, [{"method": "psrl"}])


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (
            [50] * 9,
            [1000] * 9,
            "new, which knew the graph, solved it in 50 steps (95% interval 10 to 50; 9 of 9 seeds solved): "
            "20× fewer steps than old (95% interval 10× to 100×).",
        ),
        ([500] * 9, [50] * 9, "10× as many steps as old"),
        ([50] * 9, [100] * 9, "faster than old (sooner on 9 seeds, and later on 0)"),
        ([10, 100, 1000] * 3, [100, 1000, 10] * 3, "no clear difference from old"),
        ([NEVER] * 9, [10] * 9, "mean score of 0.000 (0 of 9 seeds solved; a budget of 1,000 steps): at least 100× as"),
        ([10, NEVER, NEVER] * 3, [10] * 9, "did not solve it, and ended at a mean score of 0.333 (3 of 9 seeds solved"),
        ([10] * 9, [NEVER] * 9, "at least 100× fewer steps than old"),
        ([1000] * 210 + [NEVER] * 90, [NEVER] * 300, "more seeds than old (210 against 0"),
        ([100] * 100 + [NEVER] * 200, [NEVER] * 300, "more seeds than old (100 against 0"),
        ([10] * 21 + [NEVER] * 9, [1000] * 30, "fewer seeds than old (21 against 30"),
        ([0] * 9, [100] * 9, "no speed-up is claimed"),
        ([10] * 9, [0] * 9, "worse than old, which needed no steps"),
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


def test_recovering_from_a_dip_is_no_speed_up_on_either_side():
    dipped, slow, quick = entry("dipped", [50] * 9, at_first=True), entry("slow", [1000] * 9), entry("quick", [10] * 9)
    assert winner([dipped, slow])[1:] == (
        "began with it solved, dipped, and was back after 50 steps",
        "no speed-up is claimed",
    )
    assert "×" not in finding(dipped, slow) + finding(quick, dipped)


def test_learners_are_ranked_and_compared_among_those_that_knew_as_much():
    told, plain = entry("told", [10] * 9), entry("plain", [1000] * 9, knows="nothing")
    entries = [plain, told, entry("good", [100] * 9, knows="nothing")]
    levels = standings(entries)
    assert [winner(peers) for peers in levels.values()] == [
        ("good", "solved it in 100 steps", "10× fewer steps than plain"),
        ("told", "solved it in 10 steps", "no rival knew the same"),
    ]
    assert finding(told, rival_of(told, entries)).endswith(", but plain knew nothing.")


@pytest.mark.parametrize(
    ("solved_at", "cell"),
    [
        ([100] * 9, ("100", "50 to 100")),
        ([100] * 5 + [NEVER] * 4, ("100", "50 or more")),
        ([NEVER] * 9, ("not solved", "")),
    ],
)
def test_steps_are_given_in_words_with_their_interval(solved_at, cell):
    assert steps_to_solve(entry("new", solved_at)) == cell


def test_numbers_have_no_exponent_that_a_reader_must_decode():
    found = [*map(number, [121_456.7, 9999.7, -0.0, 0.012341, 1.2e-7, -np.inf])]
    assert found == ["121,457", "10,000", "0", "0.01234", "1.2 × 10⁻⁷", "minus infinity"]


def test_the_summary_has_the_median_episode_length_and_an_interval_from_the_checkpoint_before():
    row = summary([("task", entry("new", [100] * 5, lengths=[50, 51, 51, 52, 3.6e6]))]).iloc[0]
    assert (row.median_steps, row.steps_to_solve_low, row.steps_to_solve_high) == (51, 50, 100)


def test_the_endings_are_listed(grid):
    assert (
        endings(grid("*S.G")).replace("\xa0", "")
        == "Episodes reach a goal in (x, y) = (3,0), and end without one in (x, y) = (0,0)."
    )


def test_names_stay_text_in_latex():
    assert latex(r"[a_b] & 5% \input{x}") == r"{[}a\_b{]} \& 5\% \textbackslash{}input\{x\}"
