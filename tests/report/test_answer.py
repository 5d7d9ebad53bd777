import numpy as np
import pytest

from qrl.learning.runs import CURVE, Run
from qrl.report.answer import finding
from qrl.report.page import latex
from qrl.study.results import Entry
from qrl.study.scoring import Yardstick

STEPS = [0, 10, 100, 1000]


def entry(name, solved_at):
    curves = [np.array([(step, step >= first, 0, 0, 0) for step in STEPS], CURVE) for first in solved_at]
    runs = [Run(seed, curve, None, None, None) for seed, curve in enumerate(curves)]
    return Entry(name, "graph", Yardstick(1, 0, 1, 0, 1, False), runs, [{}])


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (
            [10] * 9,
            [1000] * 9,
            "new, which knew the graph, solved it in 10 steps (95% interval 10 to 10; 9 of 9 seeds): "
            "100× fewer than old (100× to 100×).",
        ),
        ([100] * 9, [10] * 9, "worse than old, with 10× as many"),
        ([10, 100, 1000] * 3, [100, 1000, 10] * 3, "no clear difference from old"),
        ([np.inf] * 9, [10] * 9, "never solved it within 1,000 steps"),
        ([10, np.inf, np.inf] * 3, [10] * 9, "solved it on only 3 of 9 seeds"),
        ([10] * 9, [np.inf] * 9, "at least 100× fewer than old, which did not solve it within 1,000"),
        ([0] * 9, [100] * 9, "no speed-up is claimed"),
        ([10] * 9, [0] * 9, "worse than old, which needed none"),
        ([10] * 2, [1000] * 2, "too few seeds"),
    ],
)
def test_the_answer_follows_the_data(ours, theirs, words):
    assert words in finding(entry("new", ours), entry("old", theirs))


def test_names_stay_text_in_latex():
    assert latex(r"[a_b] & 5% \input{x}") == r"{[}a\_b{]} \& 5\% \textbackslash{}input\{x\}"
