from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import qrl
from qrl.agents.prior import prior_knowledge
from qrl.agents.registry import parse_learner
from tests.models import random_model, runner_for, table

METHODS = ["q_learning", "sarsa", "q_lambda", "dyna_q", "prioritized_sweeping"]
EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "expected_sarsa.py"
DYNA_MAZE = ".......#G\n..#....#.\nS.#....#.\n..#......\n.....#...\n........."


def classic(name, **keys):
    return qrl.environment(kind="classic", name=name, **keys)


def run(task, steps, seed=0, episode_limit=None, **settings):
    return runner_for(task, steps, episode_limit).start(parse_learner(settings), seed)


@pytest.mark.parametrize("method", METHODS)
def test_ties_are_broken_at_random(method):
    task = table([(0, action, 1 + action, 1, 0) for action in range(4)])
    task = replace(task, graph=replace(task.graph, goal=np.arange(5) == 4, wins=np.arange(4) == 3))
    assert run(task, 4000, method=method, epsilon=0).statistics.wins == pytest.approx(1000, rel=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_a_truncation_still_bootstraps(method):
    finished = run(table([(0, 0, 0, 1, 1)]), 5000, episode_limit=5, method=method)
    assert finished.statistics.episodes == 1000
    assert finished.q[0] == pytest.approx(10, abs=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_illegal_actions_enter_no_maximum(method):
    task = table([(0, 0, 1, 1, 0), (1, 1, 2, 1, -5)])
    assert run(task, 2000, method=method).q == pytest.approx([-4.5, -5])


@pytest.mark.parametrize("method", ["q_learning", "q_lambda", "dyna_q", "prioritized_sweeping"])
def test_off_policy_learners_find_the_optimal_values_of_a_stochastic_task(method):
    task = random_model(3, states=6, discount=0.7)
    decay = {} if method == "prioritized_sweeping" else {"alpha_decay": 0.1}
    assert run(task, 300_000, method=method, epsilon=1, **decay).q == pytest.approx(qrl.solve(task).q, abs=0.12)


def test_sarsa_learns_the_value_of_its_own_exploration():
    task = random_model(3, states=6, discount=0.7)
    q = run(task, 300_000, method="sarsa", epsilon=1, alpha_decay=0.1).q
    assert q.reshape(6, 3).mean(axis=1) == pytest.approx(qrl.evaluate(task), abs=0.06)


def test_on_the_cliff_sarsa_earns_more_and_q_learning_finds_the_shorter_path():
    task = qrl.environment(kind="gymnasium", id="CliffWalking-v1", discount=1)
    sarsa, q_learning = (
        run(task, 100_000, method=method, alpha=0.5, alpha_decay=0.01) for method in ("sarsa", "q_learning")
    )
    online = [
        finished.statistics.returns[:, 1].sum() / finished.statistics.episodes for finished in (sarsa, q_learning)
    ]
    assert online[0] > online[1] + 10
    assert q_learning.curve["value"][-1] == -13 > sarsa.curve["value"][-1]


def test_exploration_stops_after_its_episode():
    task = qrl.environment(kind="gymnasium", id="CliffWalking-v1")
    count, total = run(task, 30_000, method="q_learning", greedy_after=500).statistics.returns[-2]
    assert total / count == -13


@pytest.mark.parametrize(("planning_steps", "episodes"), [(0, range(18, 33)), (5, range(4, 9)), (50, range(2, 5))])
def test_the_dyna_maze_takes_the_textbooks_episodes(grid, planning_steps, episodes):
    task = grid(DYNA_MAZE, walls="bump", step_reward=0, goal_reward=1, discount=0.95)
    assert task.graph.goal_distance[task.graph.starts] == 14
    settings = {"method": "dyna_q", "alpha": 0.1, "alpha_decay": 0, "planning_steps": planning_steps}
    runner, learner = runner_for(task, 10**6, 10**6), parse_learner(settings)

    def ends_of_episodes(seed):
        agent, monitor = learner.agent(runner.prior(learner, seed), np.random.default_rng(seed)), runner.monitor(seed)
        for episode in range(1, episodes.stop):
            monitor.allow(runner.budget, episode)
            agent.interact(monitor)
            yield monitor.steps

    lengths = np.diff([[0, *ends_of_episodes(seed)] for seed in range(12)])
    assert np.argmax(np.median(lengths, axis=0) < 25) + 1 in episodes


def test_traces_carry_the_first_reward_back_along_the_path():
    chain = table([(state, 0, state + 1, 1, state == 3) for state in range(4)], discount=0.5)
    q = run(chain, 4, method="q_lambda", alpha=1, **{"lambda": 0.5}).q
    assert q.tolist() == [0.25**3, 0.25**2, 0.25, 1]


def test_one_sweep_carries_the_first_reward_all_the_way():
    chain = table([(state, 0, state + 1, 1, state == 3) for state in range(4)], discount=0.5)
    assert run(chain, 4, method="prioritized_sweeping").q == pytest.approx([0.125, 0.25, 0.5, 1])


def test_td_bonus_solves_the_task_with_a_longer_discount_and_halved_rewards(grid):
    task = grid("S..\n..G", discount=0.8)
    expected = qrl.solve(replace(task, discount=0.9, reward=task.reward / 2)).q
    assert run(task, 20_000, method="q_learning", shaping="td_bonus", epsilon=1).q == pytest.approx(expected)


def test_the_manual_reward_adds_beta_over_alpha_of_itself(grid):
    task = grid("S..G", discount=0.5)
    shaped = task.reward + 0.2 / 0.4 * (task.reward + 3 * (task.graph.successor == 1))
    settings = {"shaping": "manual_reward", "alpha": 0.4, "beta": 0.2, "subgoal_bonus": 3, "subgoals": [[1, 0]]}
    q = run(task, 20_000, method="q_learning", epsilon=1, **settings).q
    assert q == pytest.approx(qrl.solve(replace(task, reward=shaped)).q)


def test_a_potential_that_favours_an_ending_leaves_the_best_policy_and_the_values(grid):
    task = grid("G . S 30 *", hole_reward=0, collect="always", discount=0.9)
    finished = run(task, 50_000, method="q_learning", shaping="potential", epsilon=0.5, potential_scale=50)
    assert finished.curve["value"][0] < finished.curve["value"][-1] == pytest.approx(qrl.solve(task).start_value)


@pytest.mark.parametrize(
    ("settings", "knows"),
    [
        ({"method": "sarsa", "shaping": "td_bonus"}, "nothing"),
        ({"method": "q_learning", "shaping": "potential"}, "graph"),
        ({"method": "q_learning", "shaping": "manual_reward"}, "model"),
        ({"method": "q_learning", "merge": {}}, "model"),
        ({"method": "independent_q"}, "model"),
        ({"knows": "nothing"}, "nothing"),
        ({"method": "psrl"}, "nothing"),
        ({"method": "mbie_eb", "knows": "graph"}, "graph"),
    ],
)
def test_a_learner_gets_what_its_label_says(settings, knows):
    task = random_model(0)
    prior = prior_knowledge(parse_learner(settings).knowledge, task, qrl.modify(task))
    assert (hasattr(prior, "graph"), hasattr(prior, "mdp")) == (knows != "nothing", knows == "model")


def test_the_published_method_goes_on_from_its_primary_learning():
    task = qrl.environment(kind="rooms", rows=1, columns=2, room_size=6, steps=50_000, goal=[9, 3])
    plain, merging = (
        qrl.learn(task, method="q_learning", seeds=1, **merge).results.runs[0]
        for merge in ({}, {"merge": {"clusters": 1}})
    )
    merge = merging.merge
    before = merging.curve["step"] <= merge.step
    assert merge.episode == 100
    assert (np.isnan(merging.curve["regret"]) == ~before).all()
    assert (merging.curve["value"][before] == plain.curve["value"][before]).all()
    assert merging.curve["step"][-1] == merging.statistics.steps == 50_000
    assert merging.curve["value"][-1] < plain.curve["value"][-1]
    assert merge.best_value < qrl.solve(task).start_value


def test_a_budget_that_ends_before_the_merge():
    runs = qrl.learn(qrl.environment(kind="rooms"), method="sarsa", merge={}, steps=100, seeds=1)
    assert runs.results.merged == []


def test_independent_predators_that_explore_need_under_eight_cycles():
    task = qrl.environment(kind="pursuit", predators=2, discount=0.9)
    runner, learner = (
        runner_for(task, 150_000),
        parse_learner({"method": "independent_q", "epsilon": 0.1, "alpha_decay": 0.1}),
    )
    agent, monitor = learner.agent(runner.prior(learner, 0), np.random.default_rng(0)), runner.monitor(0)
    monitor.allow(runner.budget)
    agent.interact(monitor)
    policy = agent.policy()
    assert 6.145 < task.start_value(runner.evaluator.equations.episode_lengths(policy)) < 8


def test_the_users_own_learner_is_tuned_and_scored(grid):
    own = {"method": "python", "path": EXAMPLE, "class": "ExpectedSarsa", "options": {"alpha": [1e-9, 0.5]}}
    runs = qrl.learn(grid("S...\n.#.G"), steps=1500, seeds=2, tuning_seeds=1, **own)
    assert runs.summary.loc[0, ["solved", "knows"]].tolist() == [2, "nothing"]
    assert len(runs.results.trials) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return legal[", "return 9 + legal[", "act chose"),
        ("return self.q\n", "return self.q[0]\n", "indexed"),
        ("task.actions))", "task.actions + 1))", r"have the shape \(3, 4\), not \(3, 5\)"),
        ("task.discount", "task.mdp", "seed 0, step 0: mine.py, line 7: AttributeError"),
        ("self.alpha * (", "self.helper() * (", r"seed 0, step 1: .*\n  mine.py, line 20, in observe: self.q\[state"),
    ],
)
def test_mistakes_in_the_users_learner_are_named(grid, write, old, new, message):
    own = {
        "method": "python",
        "path": write("mine.py", EXAMPLE.read_text().replace(old, new)),
        "class": "ExpectedSarsa",
    }
    with pytest.raises(qrl.InputError, match=message):
        qrl.learn(grid("S.G", walls="bump"), steps=10, seeds=1, **own)


@pytest.mark.parametrize("knows", ["nothing", "graph"])
@pytest.mark.parametrize("method", ["psrl", "mbie_eb"])
def test_deep_exploration_needs_no_luck_where_dithering_does(method, knows):
    """As their papers report, on deep sea and RiverSwim."""
    for task, steps in ((classic("deep_sea", size=14), 6000), (classic("river_swim", discount=0.95), 3000)):
        assert qrl.learn(task, method=method, knows=knows, steps=steps, seeds=3).summary.loc[0, "solved"] == 3
        assert qrl.learn(task, method="q_learning", steps=steps, seeds=3).summary.loc[0, "solved"] == 0


def test_the_regret_of_posterior_sampling_grows_more_slowly_than_the_root_of_the_steps():
    runs = qrl.learn(classic("river_swim", discount=0.95), method="psrl", steps=20_000, seeds=3)
    regret = np.median(runs.results.curves["regret"], axis=0)
    assert regret[-1] < 10**0.5 * regret[runs.results.steps <= 2000][-1]


def test_an_optimist_is_scored_on_its_best_guess():
    """It has not tried the second action often enough to give up on it, but has seen it pay less."""
    bandit = table([(0, 0, 1, 1, 5), (0, 1, 1, 1, 1)])
    finished = run(bandit, 20, method="prioritized_sweeping", initial_value="optimistic", known_after=100, epsilon=0)
    assert finished.policy.tolist() == [1, 0]


RANDOM_WALKER = """
import pathlib
import numpy as np
LOG = pathlib.Path(__file__).with_name("log.txt")
def note(text):
    with LOG.open("a") as file:
        print(text, file=file)
note("loaded")

class Walker:
    def __init__(self, task, rng):
        self.shape = task.states, task.actions
    def act(self, state, legal):
        return 1
    def observe(self, *step):
        pass
    def end_episode(self, terminated, truncated):
        note((terminated, truncated))
    def policy(self):
        return np.ones(self.shape)
"""


def test_a_users_class_may_report_probabilities_and_hear_of_endings_and_is_loaded_once(grid, write):
    own = {"method": "python", "path": write("walker.py", RANDOM_WALKER), "class": "Walker"}
    task = grid("S.....G", start=[[0, 0], [4, 0]], episode_limit=4)
    runs = qrl.learn(task, steps=100, seeds=3, **own)
    assert runs.summary.loc[0, "final_value"] == pytest.approx(task.start_value(qrl.evaluate(task)))
    assert runs.policy()["q"].isna().all()
    first, *terminations = own["path"].with_name("log.txt").read_text().splitlines()
    assert (first, set(terminations)) == ("loaded", {"(True, False)", "(False, True)"})


def test_a_helper_that_is_only_named_policy_is_left_alone(grid, write):
    path = write("mine.py", f"{EXAMPLE.read_text()}\n    def policy(self, state):\n        raise NotImplementedError\n")
    runs = qrl.learn(grid("S.G"), steps=100, seeds=1, method="python", path=path, **{"class": "ExpectedSarsa"})
    assert runs.summary.loc[0, "solved"] == 1


def test_regret_sums_the_gaps_of_the_actions_taken():
    bandit = table([(0, 0, 1, 1, 1), (0, 1, 2, 1, -2)])
    finished = run(bandit, 1000, method="q_learning", epsilon=0.5)
    assert finished.curve["regret"].tolist() == (3 * finished.curve["dangers"]).tolist()
    assert finished.curve["regret"][-1] == pytest.approx(3 * 250, rel=0.15)
