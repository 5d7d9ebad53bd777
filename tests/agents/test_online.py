from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Tuple

import qrl
from qrl.agents.migrations import upgraded
from qrl.agents.registry import METHODS

ONLINE = sorted(set(METHODS) - {"python", "independent_q", "options"})
DATA = Path(__file__).parents[1] / "data"
ROOMS = {"kind": "rooms", "rows": 1, "columns": 2, "room_size": 3, "slip": 0.1}


def train(agent, simulator, steps, seed=0):
    """Returns its actions."""
    (state, info), actions = simulator.reset(seed=seed), []
    for _ in range(steps):
        actions.append(agent.act(state, legal=info.get("action_mask")))
        assert "action_mask" not in info or info["action_mask"][actions[-1]]
        after, reward, terminated, truncated, info = simulator.step(actions[-1])
        agent.observe(state, actions[-1], reward, after, terminated, truncated)
        state, info = simulator.reset() if terminated or truncated else (after, info)
    return actions


def agent_for(simulator, **settings):
    return qrl.agent(simulator.observation_space, simulator.action_space, **settings)


def score(agent, task):
    policy = [agent.act(state, explore=False) for state in range(task.states)]
    return task.start_value(qrl.evaluate(task, policy)) / qrl.solve(task).start_value


@pytest.mark.parametrize(
    "settings",
    [*({"method": name} for name in ONLINE), {"method": "prioritized_sweeping", "initial_value": "optimistic"}],
)
def test_it_learns_with_masks_and_never_picks_an_illegal_action(settings):
    task = qrl.environment(**ROOMS)
    simulator = qrl.to_gymnasium(task)
    agent = agent_for(simulator, **settings)
    train(agent, simulator, 6000)
    assert score(agent, task) < 1.15  # both values are negative


def test_it_finds_a_reward_that_it_was_told_nothing_of():
    simulator = gymnasium.make("FrozenLake-v1", is_slippery=False)
    agent = agent_for(simulator)
    train(agent, simulator, 2000)
    assert score(agent, qrl.environment(kind="gymnasium", id="FrozenLake-v1", options={"is_slippery": False})) == 1


@pytest.mark.parametrize("method", ONLINE)
def test_a_loaded_agent_goes_on_exactly_as_the_saved_one(tmp_path, method):
    simulator = qrl.to_gymnasium(qrl.environment(**ROOMS))
    agent = agent_for(simulator, method=method, seed=3)
    train(agent, simulator, 150)
    agent.save(tmp_path / "agent")
    loaded = qrl.load_agent(tmp_path / "agent")
    loaded.act(0, explore=False)
    assert train(loaded, simulator, 500, seed=1) == train(agent, simulator, 500, seed=1)


@pytest.mark.parametrize("method", ONLINE)
def test_agents_saved_in_format_1_open_whole(method):
    task, agent = qrl.environment(**ROOMS), qrl.load_agent(DATA / f"agent_1_{method}.npz")
    assert score(agent, task) < 1.15
    train(agent, qrl.to_gymnasium(task), 300)
    assert score(agent, task) < 1.15


@pytest.mark.parametrize("path", sorted(DATA.glob("agent_*.npz")), ids=lambda path: path.stem)
def test_an_old_agent_loses_no_array_and_each_new_name_is_documented(tmp_path, path):
    qrl.load_agent(path).save(tmp_path / "again.npz")
    old, new = upgraded(np.load(path)), np.load(tmp_path / "again.npz")
    planned_anew = {
        name for name in new if "segment.began" in old and name.startswith(("round.", "chosen.", "record."))
    }
    kept = set(new) - {"qrl_agent_format", "settings", "segment.earned"} - planned_anew
    assert all(np.array_equal(new[name], old[name]) for name in kept)
    assert "log" not in old or np.array_equal(new["log"], np.load(path)["log"])
    page = (DATA.parents[1] / "docs" / "outputs.md").read_text("utf-8")
    assert {name for name in new if f"`{name.partition('.')[0]}`" not in page} == set()


@pytest.mark.parametrize(
    ("name", "actions"),
    [("qualitative", "111112111212111112222211121221"), ("Blackjack-v1", "000010000000000000101000100101")],
)
def test_agents_saved_in_format_3_act_as_they_did(name, actions):
    simulator = qrl.to_gymnasium(qrl.environment(**ROOMS)) if name == "qualitative" else gymnasium.make(name)
    agent = qrl.load_agent(DATA / f"agent_3_{name}.npz")
    assert "".join(str(agent.act(simulator.reset(seed=seed)[0], explore=False)) for seed in range(30)) == actions


def test_an_agent_that_counts_saved_in_format_4_acts_as_it_did():
    simulator, agent = gymnasium.make("Blackjack-v1"), qrl.load_agent(DATA / "agent_4_Blackjack-v1.npz")
    actions = "".join(str(agent.act(simulator.reset(seed=seed)[0], explore=False)) for seed in range(16))
    assert actions == "1000000010000000"


def test_only_a_termination_cuts_off_the_next_value():
    for terminated, best in ((True, 0), (False, 1)):
        agent = qrl.agent(Discrete(2), Discrete(2), method="q_learning", alpha=1, discount=0.9)
        agent.observe(1, 0, 10, 1, True, False)
        agent.observe(0, 0, 5, 0, True, False)
        agent.observe(0, 1, 0, 1, terminated, not terminated)
        assert agent.act(0, explore=False) == best


def test_tuples_and_offsets():
    agent = qrl.agent(Tuple([Discrete(2, start=-1), MultiDiscrete([2, 3])]), Discrete(3, start=5), method="sarsa")
    agent.observe((-1, np.array([1, 2])), 7, 1.0, (0, [0, 0]), True, False)
    assert [agent.act(seen, explore=False) for seen in ((-1, [1, 2]), (0, [1, 2]))] == [7, 5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qrl.agent(Box(0, 1), Discrete(2), method="sarsa"), "sarsa needs a discrete observation"),
        (lambda: qrl.agent(Discrete(2), Box(0, np.inf)), "action_space: a Box needs bounds"),
        (lambda: qrl.agent(Discrete(10**7), Discrete(2)), "the limit is"),
        (lambda: qrl.agent(Discrete(2), Discrete(2), knows="graph"), "knows nothing"),
        (lambda: qrl.agent(Discrete(2), Discrete(2), method="sarsa", shaping="potential"), "knows nothing"),
        (lambda: qrl.agent(Discrete(2), Discrete(2), steps=5), "steps: has no effect"),
        (lambda: qrl.agent(Discrete(2), Discrete(2)).act(2), "observation: 2 is not in its space"),
        (lambda: qrl.agent(Discrete(2), Discrete(2)).act(0.5), "not in its space"),
        (lambda: qrl.agent(Discrete(2), Discrete(2)).act(0, legal=[1]), "legal: should be a mask"),
        (lambda: qrl.agent(Discrete(2), Discrete(2)).observe(0, 9, 0, 0, False, False), "action: 9"),
        (
            lambda: qrl.agent(Discrete(2), Discrete(2)).observe(0, 0, np.nan, 0, False, False),
            "reward: should be finite",
        ),
        (lambda: qrl.load_agent(DATA / "format_1.npz"), "not an agent that qrl saved"),
        (lambda: qrl.load_agent(__file__), "not an agent that qrl saved"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(qrl.InputError, match=message):
        call()
