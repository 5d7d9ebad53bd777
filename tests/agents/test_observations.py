"""`knows: observations`, on tables and through `qrl.agent`."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import TransformAction, TransformObservation
from sklearn.linear_model import Ridge

import qrl
from qrl.agents.common.fourier_features import Basis
from qrl.agents.common.ridge import ridge
from qrl.agents.common.transitions import Transitions
from qrl.agents.qualitative.continuous.constraints import fit_equations, projected
from qrl.agents.qualitative.continuous.model import Model
from qrl.agents.qualitative.continuous.planning import Planner
from qrl.agents.qualitative.continuous.record import Record
from qrl.agents.qualitative.discrete.effects import Effects
from qrl.agents.registry import parse_learner
from tests import models
from tests.agents.test_online import agent_for, train

DATA = Path(__file__).parents[1] / "data"


def mean_return(agent, simulator, episodes=10):
    total = 0.0
    for episode in range(episodes):
        (observation, _), over = simulator.reset(seed=1000 + episode), False
        while not over:
            observation, reward, terminated, truncated, _ = simulator.step(agent.act(observation, explore=False))
            total, over = total + reward, terminated or truncated
    return total / episodes


def steps_of(before, action, after):
    never = np.zeros(len(action), bool)
    return Transitions(np.array(before, float), np.array(action), never + 0.0, np.array(after, float), never, never)


def model_of(steps, actions=1):
    rng, points = np.random.default_rng(0), np.arange(actions, dtype=float)[:, None]
    basis = Basis.drawn(steps.before, 256, 0.1, rng)
    return Model(steps, np.ones((len(steps.action), actions), bool), points, basis, rng)


def test_ridge_gives_the_errors_of_really_leaving_each_row_out():
    rng = np.random.default_rng(0)
    features, weight = rng.normal(size=(20, 4)), rng.uniform(0.5, 1, 20)
    target = features @ [1, 2, 0, 0] + rng.normal(size=20)

    def left_out(penalty):
        fits = (
            Ridge(penalty, fit_intercept=False).fit(features, target, weight * (np.arange(20) != row))
            for row in range(20)
        )
        return np.array([target[row] - fit.predict(features[[row]])[0] for row, fit in enumerate(fits)])

    best = min(map(left_out, 10.0 ** np.arange(-5, 3)), key=lambda errors: weight @ errors**2)
    assert ridge(features, target[:, None], weight)[1][:, 0] == pytest.approx(best)


def test_the_features_are_cosines():
    rng = np.random.default_rng(0)
    points = rng.normal(50, 3, (40, 3))
    basis = Basis.drawn(points, 16, 0.2, rng)
    scaled = (points - points.mean(axis=0)) / points.std(axis=0)
    waves = np.cos(2 * np.pi * (scaled @ basis.frequency + basis.phase))
    assert basis.features(points) == pytest.approx(np.column_stack([np.ones(40), scaled, waves]), abs=1e-4)


def test_a_prediction_is_put_back_on_the_circle_that_all_observations_lie_on():
    angle, speed = np.random.default_rng(0).uniform(-3, 3, (2, 200))
    equations = fit_equations(np.column_stack([np.cos(angle), np.sin(angle), speed]))
    assert projected(equations, np.array([[0.63, 0.84, 2]]))[0] == pytest.approx([0.6, 0.8, 2], abs=0.002)
    assert len(fit_equations(np.column_stack([angle, speed]))) == 0


def test_two_circles_of_unlike_spread_are_kept_at_once():
    narrow, wide = np.random.default_rng(0).uniform(-1, 1, (2, 500)) * [[0.6], [3]]
    points = np.column_stack([np.cos(narrow), np.sin(narrow), np.cos(wide), np.sin(wide)])
    mean, unit = points.mean(axis=0), points.std(axis=0)
    point = projected(fit_equations((points - mean) / unit), (np.array([[0.9, 0.3, 0.7, 0.9]]) - mean) / unit)
    assert np.hypot(*(mean + unit * point).reshape(2, 2).T) == pytest.approx(1, abs=3e-3)


def test_a_regions_own_steps_overrule_the_pooled_effect():
    rng = np.random.default_rng(0)
    before = rng.random((600, 2))
    after = before + np.where(np.abs(before[:, :1] - 0.5) < 0.03, -0.1, 0.1)
    changes = model_of(steps_of(before, [0] * 600, after)).mean_changes(np.array([[0.5, 0.5], [0.2, 0.5]]))
    assert changes[:, 0, 0] == pytest.approx([-0.1, 0.1], abs=0.03)


def test_one_level_of_an_action_teaches_the_next():
    rng = np.random.default_rng(0)
    before, action = rng.normal(size=(300, 1)), rng.choice([0, 1, 3, 4], 300)
    model = model_of(steps_of(before, action, before + 0.1 * action[:, None] * np.cos(before)), actions=5)
    assert model.mean_changes(np.array([[0.0], [1.0]]))[:, 2, 0] == pytest.approx(0.2 * np.cos([0, 1]), abs=0.01)


def test_the_model_keeps_the_mean_of_a_skewed_cost_and_draws_whole_units():
    rng = np.random.default_rng(0)
    before, demand = rng.integers(10, size=(4000, 1)), rng.poisson(3, 4000)
    steps = steps_of(before, [0] * 4000, np.maximum(before - demand[:, None], 0))
    model = model_of(steps._replace(reward=-5.0 * np.maximum(demand - before[:, 0], 0)))
    step = model.step(model.states(np.full((4000, 1), 2.0)), np.zeros(4000, int), rng.random(4000))
    assert step.reward.mean() == pytest.approx(-5 * (1 + 5 * np.exp(-3)), rel=0.1)  # E max(demand - 2, 0)
    assert step.after.observations.mean() == pytest.approx(5 * np.exp(-3), abs=0.1)
    assert (step.after.observations % 1 == 0).all()


def test_the_best_policy_so_far_stands_until_later_ones_match_it_in_real_episodes():
    none, good, poor = np.zeros(0), np.array([9.0, 10, 11]), np.array([2.0, 5, 3])
    record = Record("blank", none, none).after("good", good)
    assert not record.is_ahead_of(none) and not record.is_ahead_of(good - 0.5) and record.is_ahead_of(poor)
    assert record.after("poor", poor).plan == "good" and record.after("poor", poor).is_ahead_of(none)
    assert record.after("lucky", good[:1] + 5).plan == "good" and record.after("better", good + 1).plan == "better"


def test_effects_add_or_set_and_reach_states_that_were_never_visited():
    places = [(x, y) for x in range(1, 7) for y in range(1, 7)]
    seen = steps_of(places * 2, [0] * 36 + [1] * 36, [(x + 1, y) for x, y in places] + [(x, 0) for x, _ in places])
    predicted = Effects(seen, np.ones(72), 2).predict(np.array([[20.0, 30.0]]))
    assert (predicted.after.tolist(), predicted.probability.tolist()) == ([[21, 30], [20, 0]], [1, 1])


@pytest.mark.parametrize("name", ["windy", "queues"])
def test_variables_save_steps_where_effects_repeat(name):
    task = qrl.environment(kind="classic", name=name, size={"windy": 12, "queues": 5}[name])
    seeing, blind = (qrl.learn(task, knows=knows, steps=4000, seeds=3).summary for knows in ("observations", "nothing"))
    assert seeing.loc[0, "knows"] == "observations"
    assert seeing.loc[0, "steps_to_solve"] < blind.loc[0, "steps_to_solve"] / 1.5


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "classic", "name": "garnet", "size": 20, "discount": 0.9},
        {"kind": "classic", "name": "deep_sea", "size": 8},
        {"kind": "hanoi", "disks": 3, "discount": 1},
        {"kind": "rooms", "rows": 1, "columns": 2, "room_size": 2, "horizon": 8},
    ],
)
def test_it_ends_solved_where_variables_mislead_or_actions_are_illegal(keys):
    assert qrl.learn(qrl.environment(**keys), knows="observations", steps=2500, seeds=1).summary.loc[0, "solved"] == 1


def test_being_scored_on_all_states_teaches_it_nothing():
    task, learner = qrl.environment(kind="classic", name="windy"), parse_learner({"knows": "observations"})
    runner, policies = models.runner_for(task, 100), []
    for asked in (False, True):
        agent, monitor = runner.agent(learner, 0), runner.monitor(0)
        for steps in (30, 60, 100):
            monitor.allow(steps)
            runner.stepper.interact(agent, monitor)
            assert not asked or len(runner.stepper.policy(agent))
        policies.append(runner.stepper.policy(agent).tolist())
    assert policies[0] == policies[1]


def test_it_solves_mountain_car_whatever_the_order_and_units_of_variables_and_actions():
    car = gymnasium.make("MountainCar-v0")
    car = TransformObservation(car, lambda seen: seen[::-1] * [-1e4, 1e-3] + [0, 5], Box(-np.inf, np.inf, (2,)))
    car = TransformAction(car, lambda action: (2, 0, 1)[action - 7], Discrete(3, start=7))
    agents = [agent_for(car, seed=seed) for seed in range(3)]
    for agent in agents:
        train(agent, car, 2000)
    assert np.median([mean_return(agent, car) for agent in agents]) >= -110  # Gymnasium's threshold


def test_blackjacks_exact_optimum_is_the_simulators_and_it_comes_within_a_hundredth():
    task, game = models.blackjack(), gymnasium.make("Blackjack-v1")
    agent = agent_for(game, discount=1)
    train(agent, game, 40_000)
    value = models.blackjack_value(task, agent)
    assert mean_return(agent, game, 10_000) == pytest.approx(value, abs=0.03)
    assert 0 <= qrl.solve(task).start_value - value < 0.01


@pytest.mark.parametrize(
    ("name", "steps"), [("CartPole-v1", 0), ("CartPole-v1", 100), ("Blackjack-v1", 0), ("Blackjack-v1", 150)]
)
def test_a_loaded_observer_goes_on_exactly_as_the_saved_one(tmp_path, name, steps):
    simulator = gymnasium.make(name)
    agent = agent_for(simulator, seed=3)
    train(agent, simulator, steps)
    agent.save(tmp_path / "agent.npz")
    loaded = qrl.load_agent(tmp_path / "agent.npz")
    loaded.act(simulator.reset(seed=0)[0], explore=False)
    assert train(loaded, simulator, 80, seed=1) == train(agent, simulator, 80, seed=1)


def test_an_interrupt_while_it_plans_leaves_its_policy_as_it_was(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    simulator = gymnasium.make("CartPole-v1")
    train(agent := agent_for(simulator), simulator, 100)
    before = mean_return(agent, simulator)
    monkeypatch.setattr(Planner, "trials", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(agent, simulator, 100, seed=1)
    assert mean_return(agent, simulator) == before


# The least returns are those that each earned in its own release, on the same episodes, but for Blackjack's noise.
@pytest.mark.parametrize(
    ("form", "name", "least"),
    [
        (2, "Blackjack-v1", -0.2),
        (2, "CartPole-v1", 377),
        (3, "CartPole-v1", 96),
        (4, "CartPole-v1", 48),
        (5, "Pendulum-v1", -195),
    ],
)
def test_observers_of_earlier_formats_act_as_well_and_learn_on(form, name, least):
    agent, simulator = qrl.load_agent(DATA / f"agent_{form}_{name}.npz"), gymnasium.make(name)
    assert mean_return(agent, simulator, 2000 if name == "Blackjack-v1" else 10) > least
    assert len(train(agent, simulator, 20)) == 20


@pytest.mark.parametrize("space", [Box(0, 1, (3,)), Box(0, 5, (3,), int)])
def test_constant_observations_one_action_and_masks_do_no_harm(space):
    for actions, mask in ((1, None), (3, [0, 1, 0])):
        agent = qrl.agent(space, Discrete(actions), discount=1)
        for step in range(90):
            assert agent.act([1, 1, 1], legal=mask) == actions // 2
            agent.observe([1, 1, 1], actions // 2, step % 2, [1, 1, 1], step > 50, False)


def test_a_class_of_the_users_is_shown_tuples_of_variables(write):
    path = write(
        "mine.py",
        """
class Mine:
    def __init__(self, task, rng):
        assert task.variables == ["position"] and not hasattr(task, "states")

    def act(self, observation, legal):
        return legal[-1]

    def observe(self, observation, action, reward, next_observation, terminated, truncated):
        assert abs(observation[0] - next_observation[0]) <= 1

    def action_values(self, observation):
        return [0, 1]
""",
    )
    settings = {"method": "python", "path": path, "class": "Mine", "knows": "observations"}
    runs = qrl.learn(qrl.environment(kind="classic", name="river_swim"), steps=50, seeds=1, **settings)
    assert runs.summary.loc[0, "solved"] == 1
