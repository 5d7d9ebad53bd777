"""Advice from logs, against the tasks that the logs were drawn from."""

import numpy as np
import pandas as pd
import pytest

import qrl
from qrl.analysis.advice import Halves
from qrl.planning.end_components import first_best
from qrl.planning.evaluation import PolicyEvaluation
from tests.logs import chain, draw_log, nearly, trial
from tests.models import random_model


def tasks():
    garnet = qrl.environment(kind="classic", name="garnet", size=12, layout_seed=3, discount=0.8)
    return [(chain(), {"noise": 2.0}), (garnet, {"limit": 15, "noise": 0.5})]


def trials(task, drawing, epsilon, episodes, logs):
    behaviour = nearly(task, first_best(task.graph, qrl.solve(task).q), epsilon)
    found = [trial(task, behaviour, episodes, seed, **drawing) for seed in range(logs)]
    return PolicyEvaluation(task).start_value(behaviour), np.array([each.truth for each in found]), found


@pytest.mark.parametrize("epsilon", [0.01, 0.15])
def test_on_narrow_logs_it_is_safe_and_its_interval_covers(epsilon):
    worse, covered = [], []
    for task, drawing in tasks():
        behaviour, truth, found = trials(task, drawing, epsilon, 300, logs=40)
        worse += [*(truth < behaviour - 0.02 * abs(behaviour))]
        covered += [each.covered for each in found]
    assert np.mean(worse) <= 0.05 and np.mean(covered) >= 0.9


def test_on_large_broad_logs_it_keeps_most_of_the_gain_and_its_interval_covers():
    covered = []
    for task, drawing in tasks():
        behaviour, truth, found = trials(task, drawing, 1.0, 1500, logs=20)
        assert truth.mean() - behaviour >= 0.8 * (qrl.solve(task).start_value - behaviour)
        covered += [each.covered for each in found]
    assert np.mean(covered) >= 0.9


def test_luck_moves_the_counted_optimum_and_not_the_advice():
    rng, (state, action) = np.random.default_rng(0), np.divmod(np.arange(1000).repeat(12), 5)
    steps = pd.DataFrame({"s": state, "a": action, "r": rng.normal(size=len(state)), "sp": "end", "done": 1})
    task = qrl.environment(kind="log", data=steps)
    advice = qrl.recommend(task)
    assert qrl.solve(task).start_value > 0.3
    assert advice.low < 0 < advice.high < 0.05 and (advice.policy["probability"] == 0.2).all()


def test_a_loop_that_seems_to_gain_for_ever_is_never_advised():
    rewards = np.tile([-1.0, 1.1], 20)
    steps = pd.DataFrame({"s": 0, "a": ["stay", "stay", "go"] * 20, "sp": [0, 0, 1] * 20, "done": [0, 0, 1] * 20})
    steps = steps.assign(r=np.insert(rewards, np.arange(2, 41, 2), 3))
    assert np.isfinite(qrl.recommend(qrl.environment(kind="log", data=steps, discount=1)).value)


def test_a_log_with_no_reward_bounds_nothing_and_a_table_gets_no_advice():
    steps = pd.DataFrame({"s": [0] * 50, "a": 0, "r": 0, "sp": 1, "done": 1})
    assert qrl.recommend(qrl.environment(kind="log", data=steps)).high == np.inf
    with pytest.raises(qrl.InputError, match='kind="log"'):
        qrl.recommend(chain())


def test_with_a_horizon_the_halves_share_no_step_and_the_interval_allows_for_reused_steps():
    rewards = np.random.default_rng(0).normal(size=400)
    steps = pd.DataFrame({"s": 0, "a": 0, "r": rewards, "sp": 0, "done": 0})
    task = qrl.environment(kind="log", data=steps, discount=1, horizon=9)
    halves = Halves(task)
    assert np.array_equal(halves.planning.tries + halves.testing.tries, task.tries)
    advice = qrl.recommend(task)
    assert advice.high - advice.value == pytest.approx(9 * 1.96 * rewards.std() / 20, rel=0.15)


@pytest.mark.parametrize(("endings", "discount"), [(0, 0.9), (2, 0.95), (2, 1.0)])
def test_visits_times_rewards_are_the_value(endings, discount):
    task = random_model(5, states=20, endings=endings).with_discount(discount)
    policy, evaluator = task.graph.evenly(np.ones(task.graph.pairs, bool)), PolicyEvaluation(task)
    visits = evaluator.occupancy(policy)[task.graph.state_of_pair] * policy
    assert visits @ task.expected(task.reward) == pytest.approx(evaluator.start_value(policy))


def test_the_report_publishes_that_very_advice(tmp_path):
    truth = chain(2, 3)
    log = draw_log(truth, nearly(truth, truth.graph.action == 1, 0.6), 900, seed=0, noise=1.0)
    task = qrl.environment(kind="log", data=log, discount=1)
    advice, page = qrl.recommend(task), qrl.report(task, path=tmp_path).read_text()
    published = pd.read_csv(tmp_path / "log" / "recommended_policy.csv", dtype={"state": str, "action": str})
    assert published.to_dict("list") == advice.policy.to_dict("list")
    assert published.query("probability > 0")["action"].tolist() == ["0", "0"]
    facts = pd.read_csv(tmp_path / "environments.csv").iloc[0]
    assert [facts.held_out_value, facts.held_out_value_low] == pytest.approx([advice.value, advice.low])
    assert all(words in page for words in (f"worth {advice.value:.4g}", "hidden cause", "Times it was logged"))
    assert task.start_value(qrl.evaluate(task, advice.policy)) == pytest.approx(2, abs=0.3)
