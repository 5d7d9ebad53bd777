from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import qrl
from qrl.analysis import statistics
from qrl.analysis.scoring import ScoreScale
from tests.models import random_model, table

INF = np.inf


def scale_of(task):
    return ScoreScale.of(qrl.solve(task))


def score(task, policy):
    return scale_of(task).score(np.array(task.start_value(qrl.evaluate(task, policy)))).item()


def test_scores_run_from_random_to_optimal():
    bandit = scale_of(table([(0, 0, 1, 1, 0), (0, 1, 1, 1, 10)]))
    assert bandit.score(np.array([-INF, 0, 5, 7.5, 10])).tolist() == [0, 0, 0, 0.5, 1]
    assert bandit.solved(np.array([-INF, 9.89, 9.9])).tolist() == [False, False, True]


def test_a_forbidden_action_excuses_no_loss():
    """Staying at the foot of the ladder is worth 10, and climbing to its top 72.9."""
    rows = [(s, 0, 0, 1, s == 0) for s in range(4)] + [(s, 1, min(s + 1, 3), 1, 10 * (s == 3)) for s in range(4)]
    ladder = table(rows + [(s, 2, s, 1, -1e6) for s in range(4)])
    assert score(ladder, [0, 0, 0, 0]) == pytest.approx(10 / 72.9)


def test_a_jackpot_that_the_optimum_never_plays_for_excuses_no_loss():
    rows = [(0, 0, 2, 1, 8), (0, 1, 2, 1, -3), (0, 2, 2, 1, -9999), (0, 3, 1, 1e-6, 0), (0, 3, 2, 1 - 1e-6, 0)]
    lottery = table([*rows, (1, 0, 2, 1, 1e5)])
    assert (scale_of(lottery).size, score(lottery, [1, 0, 0])) == (8, 0)


def test_walking_into_the_wall_for_ever_scores_nothing():
    assert score(qrl.environment(kind="gymnasium", id="CliffWalking-v1"), np.zeros(48, int)) == 0


def test_of_two_optimal_policies_the_calmer_sets_the_scale():
    assert scale_of(table([(0, 0, 1, 1, 1), (0, 1, 1, 0.5, 1001), (0, 1, 1, 0.5, -999), (0, 2, 1, 1, -1e6)])).size == 1


def with_penalised_action(task, penalty):
    rows = np.column_stack(task.outcomes()[:5]).tolist()
    return table(rows + [(state, 3, state, 1, -penalty) for state in range(8)], start=range(8))


@given(st.integers(0, 10**6), st.integers(0, 2), st.floats(1e3, 1e12))
def test_the_penalty_of_an_unused_action_solves_nothing(seed, endings, penalty):
    task = random_model(seed, states=8, endings=endings)
    best = qrl.solve(task)
    turnover = task.start_value(qrl.evaluate(replace(task, reward=np.abs(task.reward)), best.policy))
    values = best.start_value - turnover * np.array([0.01, 0.0201, 0.1, 1])
    mild, harsh = (scale_of(with_penalised_action(task, size)) for size in (1e3, penalty))
    assert harsh.score(values) == pytest.approx(mild.score(values))
    assert harsh.solved(values).tolist() == [True, False, False, False]


@given(st.integers(0, 10**6), st.integers(0, 2), st.floats(-30, 30))
def test_scaling_all_rewards_changes_no_score(seed, endings, exponent):
    task = random_model(seed, states=8, endings=endings)
    policy = qrl.solve(task).policy
    policy[seed % 8] = (policy[seed % 8] + 1) % 3
    assert score(replace(task, reward=task.reward * 10**exponent), policy) == pytest.approx(score(task, policy))


def test_an_episode_limit_that_hides_the_goal_is_refused(grid):
    with pytest.raises(qrl.InputError, match=r"episode_limit: 5 steps are too few.*horizon"):
        qrl.learn(grid("S.....G", episode_limit=5), steps=10, seeds=1)
    assert qrl.learn(grid("S.....G", episode_limit=6), steps=10, seeds=1).summary.loc[0, "solved"] == 1


def test_a_terrible_random_walk_excuses_nothing(grid):
    corridor = scale_of(grid("S" + "." * 99 + "G", discount=1))
    assert (corridor.optimal, corridor.random, corridor.size) == pytest.approx((-100, -10_000, 100))


@pytest.mark.parametrize("method", ["q_learning", "qualitative"])
def test_where_no_choice_matters_the_score_is_one(grid, method):
    runs = qrl.learn(grid("S.\n.G", step_reward=0), method=method, steps=50, seeds=2)
    assert (runs.curves["score"] == 1).all()
    assert runs.summary.loc[0, ["solved", "steps_to_solve", "never_rewarded"]].tolist() == [2, 0, 2]


def test_a_discount_too_short_to_tell_solves_nothing(grid):
    far = scale_of(grid("S" + "." * 4786 + "G"))
    assert far.too_short
    assert not far.solved(np.array([far.optimal])).any()


def test_the_turnover_is_the_scale_where_the_random_policy_loses_for_ever():
    risky = scale_of(table([(0, 0, 1, 1, -1), (0, 1, 2, 1, -1), (1, 0, 1, 1, -1)], discount=1))
    assert risky.score(np.array([-1.0, -1.5])).tolist() == [1, 0.5]
    assert risky.solved(np.array([-1.0, -INF])).tolist() == [True, False]


def test_a_start_that_must_lose_for_ever_is_refused():
    with pytest.raises(qrl.InputError, match="every policy from the start state '0'"):
        scale_of(table([(0, 0, 0, 1, -1)], discount=1))


@pytest.mark.parametrize(("values", "step"), [([0, 10, 0, 10], 17), ([10, 10, 10, 10], 0), ([10, 10, 10, 0], INF)])
def test_a_run_is_solved_from_where_it_stays_solved(values, step):
    bandit = scale_of(table([(0, 0, 1, 1, 0), (0, 1, 1, 1, 10)]))
    assert bandit.when_solved({"step": [0, 10, 13, 17], "value": np.array(values)}) == step


def test_seeds_that_never_solve_stay_in_the_median():
    assert statistics.median_interval(np.array([10, 20, 30, 40, INF, INF])) == (40, 10, INF)
    assert statistics.median(np.array([10, 20, INF, INF])) == INF


@pytest.mark.parametrize("seeds", [2, 6, 400])
def test_the_interval_of_a_mean_is_students(seeds):
    values = np.random.default_rng(0).normal(size=seeds)
    assert statistics.mean_interval(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_equal_estimates_keep_their_own_error():
    assert statistics.mean_interval(np.zeros(4), np.ones(4)).high == pytest.approx(0.98, abs=1e-3)


@pytest.mark.parametrize(("inside", "outside"), [(0, 6), (6, 0), (7, 4), (3, 9)])
def test_two_nested_sign_tests_together_keep_the_level(inside, outside):
    """Over every way that the seeds could fall."""
    part = np.arange(inside + outside) < inside
    falls = np.array([*product([False, True], repeat=len(part))])
    least = np.array([min(statistics.nested_sign_tests(won, ~won, part)) for won in falls])
    assert 0 < (least <= 0.05).mean() <= 0.05
    assert (least <= least.min()).mean() == pytest.approx(least.min())


def test_aggregates_match_rliable():
    """The expected numbers are rliable 1.2.0's on the same matrices."""
    rng = np.random.default_rng(7)
    ours, theirs = rng.beta(4, 2, (10, 3)).round(2), rng.beta(2, 2, (10, 3)).round(2)
    mean = statistics.interquartile_mean(ours)
    better = statistics.probability_of_improvement(ours, theirs)
    profile = statistics.performance_profile(ours, np.array([0.3, 0.6, 0.9]))
    assert (mean.value, better.value, *profile.value) == pytest.approx((0.6975, 0.75, 1, 2 / 3, 0.1))
    assert (*mean[1:], *better[1:]) == pytest.approx((0.628, 0.7625, 0.617, 0.867), abs=0.012)
    assert (*profile.low, *profile.high) == pytest.approx((1, 0.5, 0, 1, 0.833, 0.2), abs=0.034)


@pytest.mark.parametrize("seeds", [6, 7, 9, 30, 101])
def test_the_medians_interval_covers_at_least_95_percent(seeds):
    _, low, high = statistics.median_interval(np.random.default_rng(0).exponential(size=(seeds, 20_000)))
    assert 0.95 <= ((low <= np.log(2)) & (np.log(2) <= high)).mean() < 0.99


def test_five_seeds_give_a_median_no_interval():
    assert np.isnan(statistics.median_interval(np.arange(5.0))[1:]).all()
