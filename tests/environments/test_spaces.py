import contextlib

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces

import qrl
from qrl.config.study import parse_config
from qrl.scheduling.estimate import time_notice
from qrl.scheduling.plan import plan_study

ACTIONS = {
    "box": (spaces.Box(-1, 2, (1,)), [1.5]),
    "square": (spaces.Box(0, 1, (2, 1), np.float64), [[0.25], [1]]),
    "multi": (spaces.MultiDiscrete([2, 3], start=[0, -1]), [1, -1]),
    "binary": (spaces.MultiBinary(3), [1, 0, 1]),
}


class Aim(gymnasium.Env):
    """One step, which pays best for the action that `reset` is told."""

    observation_space, steps = spaces.Discrete(1), 0

    def __init__(self, kind="box"):
        self.action_space = ACTIONS[kind][0]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.best = np.array(options["best"])
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        Aim.steps += 1
        return 0, -float(np.abs(action - self.best).sum()), True, False, {}


def aim(kind, **keys):
    options = {"best": ACTIONS[kind][1]}
    return qrl.environment(kind="gymnasium", env=lambda: Aim(kind), reset_options=options, **{"episodes": 3} | keys)


@pytest.mark.parametrize("kind", ACTIONS)
def test_every_kind_of_action_is_learned_saved_and_exported(tmp_path, kind):
    task, (space, best) = aim(kind), ACTIONS[kind]
    runs = qrl.learn(task, method="q_learning", steps=200, seeds=1)
    runs.agent().save(tmp_path / "agent.npz")
    action = qrl.load_agent(tmp_path / "agent.npz").act(0, explore=False)
    assert space.contains(action) and action.tolist() == best
    qrl.export(qrl.tree(runs, depth=0, evaluations=5), tmp_path / "policy.py")
    exec((tmp_path / "policy.py").read_text(), exported := {})
    assert exported["policy"]({}) == best
    assert qrl.assess(task, lambda _: best).value == 0 > qrl.assess(task).value


def test_a_function_may_act_between_the_levels_but_not_beyond_them():
    assert qrl.assess(aim("box"), lambda _: 1.375).value == -0.125
    with pytest.raises(qrl.InputError, match="lie from"):
        qrl.assess(aim("box"), lambda _: 2.5)


def test_each_number_of_an_action_may_have_a_mask():
    agent = qrl.agent(spaces.Discrete(1), spaces.MultiDiscrete([2, 3]), method="q_learning", epsilon=1)
    for legal in ([0, 1, 1, 0, 1], (np.array([0, 1]), np.array([1, 0, 1]))):
        assert {tuple(agent.act(0, legal=legal)) for _ in range(40)} == {(1, 0), (1, 2)}


@pytest.mark.parametrize(
    ("observations", "actions", "message"),
    [
        (spaces.Discrete(2), spaces.Box(-np.inf, np.inf, (1,)), "needs bounds"),
        (spaces.Discrete(2), spaces.Box(0, 1, (5,)), "at most 4"),
        (spaces.Box(0, 255, (4, 4, 3), np.uint8), spaces.Discrete(2), "an image"),
        (spaces.Box(0, 1, (13, 10)), spaces.Discrete(2), "the limit is 128"),
    ],
)
def test_what_is_beyond_the_limits_is_refused(observations, actions, message):
    with pytest.raises(qrl.InputError, match=message):
        qrl.agent(observations, actions)


class Search:
    """It tries the numbers from -1 in tenths, for ever, and swallows errors."""

    def __init__(self, pace=0.1):
        self.pace, self.best = pace, (-np.inf, -1.0)

    def train(self, env):
        for trial in range(10**9):
            env.reset()
            try:
                action = min(-1 + self.pace * trial, 2)
                self.best = max(self.best, (env.step(np.float32([action]))[1], action))
            except Exception:
                continue

    def predict(self, observation):
        return [self.best[1]]


def test_a_learner_with_its_own_loop_is_scored_at_each_checkpoint_and_stopped():
    runs = qrl.learn(aim("box", target=-1e-3, seeds=2), method=Search, steps=40)
    curve = runs.curves.query("seed == 1").set_index("step")["value"]
    assert curve[[0, 10, 40]].tolist() == pytest.approx([-2.5, -1.6, 0], abs=1e-6)
    row = runs.summary.iloc[0]
    assert (row.knows, row.seeds, row.steps_to_solve, runs.results.runs[0].statistics.steps) == (
        "observations",
        2,
        29,
        40,
    )


def test_a_learner_with_its_own_loop_is_told_the_actions_numbers_and_cannot_outlast_the_budget():
    class Stubborn(Search):
        def __init__(self, task, rng):
            super().__init__()
            assert task.points[[0, -1], 0].tolist() == [-1, 2]

        def train(self, env):
            with contextlib.suppress(BaseException):
                super().train(env)
            env.step(np.float32([0]))

    assert qrl.learn(aim("box", seeds=1), method=Stubborn, steps=20).results.runs[0].statistics.steps == 20


def test_a_class_in_a_file_is_known_to_own_its_loop_without_running_it(write):
    path = write("mine.py", "raise SystemExit\nclass Base:\n    def train(self, env): ...\nclass Mine(Base): ...\n")
    learners = {"mine": {"method": "python", "path": str(path), "class": "Mine"}}
    assert parse_config(
        {"environments": {"a": {"kind": "gymnasium", "id": "Pendulum-v1"}}, "learners": learners}
    ).learners_on("a")
    with pytest.raises(qrl.InputError, match="needs a live task"):
        parse_config({"environments": {"a": {"kind": "hanoi"}}, "learners": learners})


def test_scoring_stops_once_the_target_is_clearly_met_or_missed():
    used = []
    for target in ({}, {"target": -0.1}):
        Aim.steps = 0
        qrl.learn(aim("box", episodes=100, **target), method=Search, steps=40, seeds=1)
        used.append(Aim.steps - 40 - 102)  # but for its own steps, and those that probe the simulator
    assert used[0] > 750 and used[1] <= 7 * 20 + 100  # of 8 checkpoints, only the last needs all episodes


def test_tasks_may_differ_in_their_seeds(tmp_path):
    tasks = [qrl.environment(kind="hanoi", disks=2, seeds=seeds, tree=False) for seeds in (2, 3)]
    page = qrl.report(*(qrl.learn(task, method="q_learning", steps=50) for task in tasks), path=tmp_path).read_text()
    assert pd.read_csv(tmp_path / "summary.csv")["seeds"].tolist() == [2, 3] and "2 to 3 runs" in page


def test_a_long_study_is_told_its_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def notice(steps):
        study = {"environments": {"a": {"kind": "gymnasium", "id": "CartPole-v1", "steps": steps, "seeds": 4}}}
        return time_notice(plan_study(parse_config(study)).jobs.values(), cores=2)

    assert notice(100) == "" and "hours on 2 cores" in notice(10**7)
