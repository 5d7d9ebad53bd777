import re
from types import SimpleNamespace

import numpy as np
import pytest

import qrl
from qrl.analysis.scoring import ScoreScale
from qrl.core.words import number
from qrl.reporting.answer import finding, findings, leader, standings
from qrl.reporting.page.latex import latex
from qrl.reporting.page.notes import terminations
from qrl.reporting.page.scoreboard import steps_to_solve
from qrl.reporting.tables.study import summary
from qrl.runs.run import CURVE, Run
from qrl.study.learner_results import LearnerResults

STEPS = [0, 10, 50, 100, 500, 1000]
NEVER = np.inf
CLAIM = re.compile("×|faster|slower|worse|more seeds|fewer seeds")


def entry(name, solved_at, lengths=None, steps=STEPS, at_first=False, knows="graph"):
    statistics = SimpleNamespace(dangers=0, rewarded=True, wins=1)
    runs = []
    for seed, first in enumerate(solved_at):
        curve = np.zeros(len(steps), CURVE)
        curve["step"], curve["mean_steps"] = steps, lengths[seed] if lengths else 1
        curve["standard_error"] = np.nan
        curve["value"] = (curve["step"] >= first) | (curve["step"] == 0) & at_first
        runs.append(Run(seed, curve, statistics))
    return LearnerResults(name, knows, ScoreScale(1, 0, 1, 0, 1, False), runs, [{"method": "psrl"}])


def said(ours, theirs):
    return finding(ours, [ours, theirs])


def leaders(entries):
    return [leader(peers[0], entries) for peers in standings(entries).values()]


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
        ([1000] * 210 + [NEVER] * 90, [NEVER] * 300, "more seeds than old (210 of 300 seeds solved against 0"),
        ([100] * 100 + [NEVER] * 200, [NEVER] * 300, "more seeds than old (100 of 300 seeds solved against 0"),
        ([10] * 21 + [NEVER] * 9, [1000] * 30, "fewer seeds than old (21 of 30 seeds solved against 30"),
        ([0] * 9, [100] * 9, "no speed-up is claimed"),
        ([10] * 9, [0] * 9, "worse than old, which needed no steps"),
        ([10] * 2, [1000] * 2, "2 seeds cannot settle"),
        (
            [100] * 4 + [NEVER],
            [NEVER] * 5,
            "5 seeds cannot settle how it compares with old, with 4 of 5 seeds solved against 0",
        ),
    ],
)
def test_the_answer_follows_the_data(ours, theirs, words):
    assert words in said(entry("new", ours), entry("old", theirs))


def test_at_least_is_the_lower_end_of_the_interval_rounded_down():
    ours = entry("new", [10] * 5 + [23] * 4, steps=[0, 10, 23, 1000])
    assert "at least 43× fewer" in said(ours, entry("old", [NEVER] * 9))


def test_a_shorter_budget_is_no_defeat():
    assert "neither it nor old solved it within the 50 steps" in said(
        entry("new", [NEVER] * 30, steps=STEPS[:3]), entry("old", [1000] * 30)
    )


def test_recovering_from_a_dip_is_no_speed_up_on_either_side():
    dipped, slow, quick = entry("dipped", [50] * 9, at_first=True), entry("slow", [1000] * 9), entry("quick", [10] * 9)
    assert leader(dipped, [dipped, slow])[1:3] == (
        "began with it solved, dipped, and was back after 50 steps",
        "no speed-up is claimed",
    )
    assert "×" not in said(dipped, slow) + said(quick, dipped)


def test_learners_are_ranked_and_compared_among_those_that_knew_as_much():
    told, plain = entry("told", [10] * 9), entry("plain", [1000] * 9, knows="nothing")
    entries = [plain, told, entry("good", [100] * 9, knows="nothing")]
    assert leaders(entries) == [
        ("good", "solved it in 100 steps", "10× fewer steps than plain", False),
        ("told", "solved it in 10 steps", "no rival knew the same", False),
    ]
    assert finding(told, entries).endswith("; plain knew nothing.")


def test_beating_a_hopeless_peer_wins_nothing_if_one_that_knew_less_does_as_well():
    entries = [entry("plain", [500] * 9, knows="nothing"), entry("told", [500] * 9), entry("hopeless", [NEVER] * 9)]
    assert leaders(entries)[1][2:] == ("no clear difference from plain; plain knew nothing", True)
    assert "It is no winner, as it did not clearly beat plain, which knew less." in findings(entries)[1]


def test_a_longer_run_is_judged_as_if_it_had_stopped_with_the_shorter():
    long = entry("long", [10] * 30)
    for run in long.runs:
        run.curve["value"][-2] = 0
    short = entry("short", [10] * 30, steps=STEPS[:4])
    assert all("no clear difference" in said(*pair) for pair in ((long, short), (short, long)))


def flickering(name, rng, seeds, checkpoints):
    """Runs of one and the same learner, which solves the task at some time and now and then loses it again."""
    steps = np.rint(10 * 1.3 ** np.arange(checkpoints))
    made = entry(name, rng.lognormal(4.5, 1, seeds), steps=[0, *steps])
    for run in made.runs:
        run.curve["value"] *= rng.random(len(run.curve)) < 0.85
    return made


@pytest.mark.parametrize(("seeds", "budgets"), [(6, (14, 14)), (10, (12, 30)), (30, (30, 18)), (30, (16, 16))])
def test_a_learner_gets_a_claim_against_its_own_copy_at_most_one_time_in_twenty(seeds, budgets):
    rng = np.random.default_rng(seeds)
    sentences = [
        said(flickering("new", rng, seeds, budgets[0]), flickering("old", rng, seeds, budgets[1])) for _ in range(500)
    ]
    assert np.mean([bool(CLAIM.search(sentence)) for sentence in sentences]) <= 0.05


def test_among_many_copies_there_is_a_winner_at_most_one_time_in_twenty():
    rng = np.random.default_rng(0)
    studies = [[flickering(str(copy), rng, 20, 14 + 3 * copy) for copy in range(4)] for _ in range(100)]
    assert np.mean([not leaders(entries)[0].is_matched for entries in studies]) <= 0.05


def test_a_real_learner_at_two_budgets_is_no_different():
    task = qrl.environment(kind="gymnasium", id="FrozenLake-v1")
    keys = {"method": "q_learning", "alpha": 0.05, "alpha_decay": 0, "epsilon": 0.5, "seeds": 12}
    short, long = (qrl.learn(task, name=str(steps), steps=steps, **keys).results for steps in (200_000, 2_000_000))
    assert np.median(long.steps_to_solve) > 5 * np.median(short.steps_to_solve)
    assert not CLAIM.search(said(short, long) + said(long, short))


@pytest.mark.parametrize(
    ("solved_at", "cell"),
    [
        ([100] * 9, ("100", "50 to 100")),
        ([100] * 5, ("100", "")),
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
    row = summary([("task", entry("new", [100] * 6, lengths=[50, 51, 51, 51, 52, 3.6e6]))]).iloc[0]
    assert (row.median_steps, row.steps_to_solve_low, row.steps_to_solve_high) == (51, 50, 100)


def test_the_endings_are_listed(grid):
    assert (
        terminations(grid("*S.G")).replace("\xa0", "")
        == "Episodes reach a goal in (x, y) = (3,0), and end without one in (x, y) = (0,0)."
    )


def test_names_stay_text_in_latex():
    assert latex(r"[a_b] & 5% \input{x}") == r"{[}a\_b{]} \& 5\% \textbackslash{}input\{x\}"
