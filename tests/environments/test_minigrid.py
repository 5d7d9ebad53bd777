import gymnasium
import numpy as np
import pytest

import qrl

pytest.importorskip("minigrid")

IDS = ["Empty-8x8", "FourRooms", "DoorKey-6x6", "LavaCrossingS9N2"]


@pytest.mark.parametrize("seed", [0, 3])
@pytest.mark.parametrize("name", IDS)
def test_the_optimal_policy_earns_the_optimal_value_in_the_real_environment(name, seed):
    task = qrl.environment(kind="minigrid", id=f"MiniGrid-{name}-v0", layout_seed=seed)
    optimum, model, real = qrl.solve(task), qrl.to_gymnasium(task), gymnasium.make(f"MiniGrid-{name}-v0")
    real.reset(seed=seed)
    state, over = model.reset()[0], False
    while not over:
        _, paid, over, truncated, _ = real.step(optimum.policy[state])
        state = model.step(optimum.policy[state])[0]
        assert not truncated
        assert (task.variables["x"][state], task.variables["y"][state]) == tuple(real.unwrapped.agent_pos)
    assert paid == pytest.approx(optimum.start_value)


def test_the_empty_room_by_hand():
    task = qrl.environment(kind="minigrid", id="MiniGrid-Empty-5x5-v0")
    assert task.states == 8 * 4 + 1
    assert qrl.solve(task).start_value == pytest.approx(1 - 0.9 * 5 / 100)  # two steps, a turn and two steps


def test_a_key_and_a_door_are_variables_and_lava_is_bad():
    task = qrl.environment(kind="minigrid", id="MiniGrid-DoorKey-5x5-v0")
    assert list(task.variables) == ["x", "y", "direction", "key_x", "key_y", "door"]
    assert task.state_names[0].endswith("door locked")
    lava = qrl.environment(kind="minigrid", id="MiniGrid-LavaCrossingS9N1-v0")
    assert qrl.modify(lava).bad[np.char.endswith(lava.state_names, "lava")].tolist() == [True] * 6


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", "rules of its own"),
        ("MiniGrid-MultiRoom-N6-v0", "more than one door"),
        ("CartPole-v1", "rules of its own"),
        ("MiniGrid-Empty-v9", "id: "),
    ],
)
def test_other_tasks_are_refused(name, why):
    with pytest.raises(qrl.InputError, match=why):
        qrl.environment(kind="minigrid", id=name)
