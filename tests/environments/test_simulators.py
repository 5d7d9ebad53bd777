"""Simulators as people write them, on which a score or a table could be silently wrong."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.spaces import Box, Discrete, MultiDiscrete

import qrl
from qrl.reporting.page.notes import notes
from qrl.study.results import TaskResults


class Stairs(gymnasium.Env):
    """Three steps up, at -1 each."""

    observation_space, action_space = Discrete(4), Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.floor = 0
        return 0, {}

    def step(self, action):
        self.floor = max(self.floor + 2 * action - 1, 0)
        return self.floor, -1.0, self.floor == 3, False, {}


def learn(env, learner=None, **keys):
    keys = {"episodes": 3, "steps": 300} | ({"id": env} if isinstance(env, str) else {"env": env}) | keys
    return qrl.learn(
        qrl.environment(kind="gymnasium", **keys), **{"method": "q_learning", "seeds": 1} | (learner or {})
    )


def cautions(runs):
    settings, experiments = runs.task.settings.plain(), [runs.sequence.experiment]
    found = notes(TaskResults(runs.problem, "modify", settings=settings, experiments=experiments))
    return " ".join(found.cautions + found.on_learners)


class Raffle(gymnasium.Env):
    """One ticket, which wins one time in four."""

    observation_space, action_space = Discrete(1), Discrete(1)

    def __init__(self, own=False):
        self.own = np.random.default_rng(5) if own else None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float((self.own or self.np_random).random() < 0.25), True, False, {}


@pytest.mark.parametrize("own_generator", [False, True])
def test_each_seed_is_scored_on_episodes_of_its_own(own_generator):
    runs = learn(lambda: Raffle(own_generator), {"seeds": 30}, target=0.3, episodes=50, steps=1)
    row = runs.summary.iloc[0]
    assert runs.curves["value"].nunique() > 5
    assert row.steps_to_solve == np.inf and row.final_value_low < 0.25 < row.final_value_high < 0.3
    assert "lucky episodes" in cautions(runs)


def test_even_one_seeds_interval_holds_the_error_of_its_episodes():
    row = learn(Raffle, episodes=100, steps=1).summary.iloc[0]
    assert row.final_value_high - row.final_value == pytest.approx(1.96 * (0.25 * 0.75 / 100) ** 0.5, rel=0.2)


@pytest.mark.parametrize(
    ("env", "keys", "words"),
    [
        (lambda: wrappers.ClipReward(gymnasium.make("Taxi-v4"), 0, 1), {}, "ClipReward may change the rewards"),
        ("Taxi-v4", {"episode_limit": 5}, "cut at 5 steps and not 200"),
        ("FrozenLake-v1", {"options": {"reward_schedule": (1, 1, 1)}}, "random actions reach it"),
        ("Taxi-v4", {}, "target of 8 is above the optimum, which by the simulator's own table is 7.93."),
        ("Taxi-v4", {"options": {"is_rainy": True}}, "own table is 3.9"),
        ("FrozenLake-v1", {"target": 0.75}, "own table is 0.7442"),
    ],
)
def test_a_target_that_means_nothing_solves_nothing_and_the_report_says_why(env, keys, words):
    runs = learn(env, live=True, steps=10, **keys)
    assert np.isnan(runs.summary.loc[0, "final_score"]) and words in cautions(runs)


class Centred(gymnasium.ObservationWrapper):
    observation_space, mean = Box(-9, 9, (1,)), 0.0

    def observation(self, floor):
        self.mean += 0.1 * (floor + 1 - self.mean)
        return np.array([floor - self.mean], np.float32)


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrappers.NormalizeReward(gymnasium.make("MountainCar-v0")),
        lambda: wrappers.NormalizeObservation(gymnasium.make("MountainCar-v0")),
        lambda: Centred(Stairs()),
    ],
)
def test_a_wrapper_with_running_statistics_is_refused(make):
    with pytest.raises(qrl.InputError, match="depends on earlier episodes"):
        learn(make, {"method": "qualitative"})


def test_one_object_cannot_be_both_the_simulator_and_the_copy_that_scores():
    only = Stairs()
    with pytest.raises(qrl.InputError, match="the same environment each time"):
        learn(lambda: only)


class Lift(Stairs):
    """The lift pays 5 and ends the episode, but only leaves from the second floor."""

    action_space = Discrete(3)

    def action_masks(self):
        return [True, True, self.floor == 2]

    def step(self, action):
        return (self.floor, 5.0, True, False, {}) if action == 2 else super().step(action)


@pytest.mark.parametrize("method", ["q_learning", "qualitative"])
def test_a_method_action_masks_is_obeyed(method):
    assert learn(Lift, {"method": method}, episode_limit=20).summary.loc[0, "final_value"] == 3


class Ledge(gymnasium.Env):
    """The nearer way out is on the left, but no leap to the left is allowed there. Leaping right takes 12 steps."""

    observation_space, action_space = Box(-9, 9, (1,), np.float64), Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(0, 0.1)
        return np.array([self.x]), self.info()

    def info(self):
        return {"action_mask": np.array([self.x > 1, 1, 1, 1])}

    def step(self, action):
        self.x += (-0.5, -0.1, 0.1, 0.5)[action]
        return np.array([self.x]), -1.0, not -3 < self.x < 6, False, self.info()


def test_the_continuous_learner_plans_with_the_legal_actions():
    runs = learn(Ledge, {"method": "qualitative", "seeds": 2}, steps=1500, episode_limit=60)
    assert runs.results.values[:, -1].min() >= -13


class Buffered(Stairs):
    observation_space = MultiDiscrete([4])

    def reset(self, **keys):
        self.buffer = getattr(self, "buffer", np.zeros(1, int))
        self.buffer[0], info = super().reset(**keys)
        return self.buffer, info

    def step(self, action):
        self.buffer[0], *rest = super().step(action)
        return self.buffer, *rest


def own_loop(env, agent, steps, choose=None):
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        action = (choose or agent.act)(observation)
        after, reward, terminated, truncated, _ = env.step(action)
        agent.observe(observation, action, reward, after, terminated, truncated)
        observation = env.reset()[0] if terminated or truncated else after
    return agent


def test_an_observation_that_is_changed_in_place_is_learned_as_it_was_shown():
    env = Buffered()
    agent = own_loop(env, qrl.agent(env.observation_space, env.action_space), 300)
    assert [agent.act([floor], explore=False) for floor in range(3)] == [1, 1, 1]
    with pytest.raises(qrl.InputError, match="has overwritten it"):
        own_loop(env, qrl.agent(env.observation_space, env.action_space), 3, choose=lambda _: 1)


@pytest.mark.parametrize("knows", ["nothing", "observations"])
def test_no_action_is_given_up_for_good(knows):
    """A sure 2, or 500 one time in fifty."""
    found = []
    for seed in range(5):
        agent, rng = qrl.agent(Discrete(1), Discrete(2), knows=knows, seed=seed), np.random.default_rng(seed)
        for _ in range(6000):
            action = agent.act(0)
            agent.observe(0, action, 500 * (rng.random() < 0.02) if action else 2, 0, True, False)
        found.append(agent.act(0, explore=False))
    assert sum(found) >= 4


class Richer(FrozenLakeEnv):
    def step(self, action):
        after, reward, *rest = super().step(action)
        return after, 7 * reward, *rest


class Counting(FrozenLakeEnv):
    def step(self, action):
        self.steps = getattr(self, "steps", 0) + 1
        return super().step(action)


class Placeless(Counting):
    """Its state cannot be set from outside."""

    def step(self, action):
        self.s = self.__dict__.pop("at", self.s)
        self.at, *rest = super().step(action)
        self.s = None
        return self.at, *rest

    def reset(self, **keys):
        self.__dict__.pop("at", None)
        return super().reset(**keys)


class Fenced(FrozenLakeEnv):
    def action_masks(self):
        return [True, True, True, False]


@pytest.mark.parametrize(
    ("kind", "message"),
    [(Richer, "does not do what its table lists"), (Placeless, "overrides step"), (Fenced, "masks its actions")],
)
def test_an_inherited_table_is_not_trusted_on_a_sample(kind, message):
    with pytest.raises(qrl.InputError, match=message):
        qrl.environment(kind="gymnasium", env=lambda: kind(map_name="8x8"))


def test_an_override_that_changes_no_outcome_keeps_the_table():
    task = qrl.environment(kind="gymnasium", env=lambda: Counting(map_name="8x8"))
    assert qrl.solve(task).start_value == pytest.approx(0.41464036)


class WithoutSeed(Stairs):
    def reset(self):
        return super().reset()[0]


class WithoutInfo(Stairs):
    def reset(self, **keys):
        return super().reset(**keys)[0]


class FourValues(Stairs):
    def step(self, action):
        return *super().step(action)[:3], {}


@pytest.mark.parametrize("kind", [WithoutSeed, WithoutInfo, FourValues])
def test_the_old_gym_interface_is_named(kind):
    with pytest.raises(qrl.InputError, match=r"old gym API.*terminated, truncated, info"):
        learn(wrappers.TimeLimit(kind(), 9))


def test_every_simulator_is_closed_and_a_fault_names_its_seed_and_step():
    still_open = set()

    class Brittle(Stairs):
        def __init__(self):
            still_open.add(self)
            self.first_seed, self.steps = None, 0

        def reset(self, *, seed=None, options=None):
            self.first_seed = seed if self.first_seed is None else self.first_seed
            return super().reset(seed=seed)

        def step(self, action):
            self.steps += 1
            assert (self.first_seed, self.steps) != (1, 51)
            return super().step(action)

        def close(self):
            still_open.discard(self)

    with pytest.raises(qrl.InputError, match=r"seed 1, step 50: test_simulators.py, line \d+: AssertionError"):
        learn(Brittle, {"seeds": 2}, episode_limit=9)
    assert not still_open


class Watcher:
    def __init__(self, task, rng):
        pass

    def action_values(self, observation):
        return [0, 0]


@pytest.mark.parametrize("env", [Stairs, "CartPole-v1"])
def test_a_class_that_wants_observations_is_told_the_key(env):
    with pytest.raises(qrl.InputError, match="knows: observations"):
        learn(env, {"method": Watcher})


def test_too_many_live_steps_are_refused_at_once():
    with pytest.raises(qrl.InputError, match="the limit is 100,000,000"):
        qrl.environment(kind="gymnasium", env=Stairs, steps=10**8 + 1)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    qrl.agent(Discrete(2), Discrete(2), method="sarsa").save("~/agent.npz")
    qrl.export(qrl.environment(kind="hanoi", disks=1), "~/task.csv")
    assert qrl.load_agent("~/agent.npz") and {path.name for path in tmp_path.iterdir()} == {"agent.npz", "task.csv"}
