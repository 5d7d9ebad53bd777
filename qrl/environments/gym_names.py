"""Names for a simulator's variables and actions: the user's, those of Gymnasium's own tasks, or plain ones."""

from typing import Annotated, Any

from pydantic import AfterValidator

from qrl.core.errors import InputError
from qrl.core.settings import Settings
from qrl.core.spaces import ActionSpace, Space
from qrl.environments.live import layers

_VARIABLES = {
    "AcrobotEnv": "cos_angle_1 sin_angle_1 cos_angle_2 sin_angle_2 angular_velocity_1 angular_velocity_2",
    "BlackjackEnv": "player_sum dealer_card usable_ace",
    "CartPoleEnv": "position velocity angle angular_velocity",
    "LunarLander": "x y x_velocity y_velocity angle angular_velocity first_leg_down second_leg_down",
    "MountainCarEnv": "position velocity",
    "Continuous_MountainCarEnv": "position velocity",
    "PendulumEnv": "cos_angle sin_angle angular_velocity",
}
_ACTIONS = {
    "AcrobotEnv": "negative torque, no torque, positive torque",
    "BlackjackEnv": "stick, hit",
    "CartPoleEnv": "push left, push right",
    "CliffWalkingEnv": "up, right, down, left",
    "FrozenLakeEnv": "left, down, right, up",
    "LunarLander": "do nothing, left engine, main engine, right engine",
    "MountainCarEnv": "push left, coast, push right",
    "TaxiEnv": "south, north, east, west, pickup, dropoff",
}


def _distinct(names: list[str | int]) -> list[str]:
    if len({*map(str, names)}) < len(names) or "" in names:
        raise ValueError("should all differ, and not be empty")
    return [*map(str, names)]


class Names(Settings):
    variables: Annotated[list[str | int], AfterValidator(_distinct)] | None = None
    """One for each number in an observation."""
    actions: Annotated[list[str | int], AfterValidator(_distinct)] | None = None
    """One for each action."""

    def of_variables(self, simulator: Any, usual: list[str] | None = None) -> list[str]:
        from gymnasium import ObservationWrapper

        space = simulator.observation_space
        own = _VARIABLES.get(_own_task(simulator, "observation_space", ObservationWrapper), "").split()
        return _chosen("variables", self.variables, usual or own or _by_keys(space, ""))

    def of_actions(self, simulator: Any, levels: int | None = None) -> list[str]:
        from gymnasium import ActionWrapper

        own = _ACTIONS.get(_own_task(simulator, "action_space", ActionWrapper))
        plain = ActionSpace.of(simulator.action_space, "id: the action space", levels).names
        return _chosen(
            "actions", self.actions, own.split(", ") if own and hasattr(simulator.action_space, "n") else plain
        )


def _own_task(simulator: Any, space: str, changing: type) -> str:
    """Returns the class of one of Gymnasium's tasks, unless a wrapper may have changed what this space means."""
    task = simulator.unwrapped
    is_changed = getattr(simulator, space) != getattr(task, space)
    is_changed |= any(isinstance(layer, changing) for layer in layers(simulator))
    return type(task).__name__ if type(task).__module__.startswith("gymnasium.") and not is_changed else ""


def _by_keys(space: Any, name: str) -> list[str]:
    from gymnasium.spaces import Dict

    if isinstance(space, Dict):
        return [each for key in sorted(space.spaces) for each in _by_keys(space[key], f"{name}_{key}" if name else key)]
    count, name = len(Space.flattened(space, "id: the observation space").sizes), name or "observation"
    return [f"{name}_{place}" for place in range(count)] if count > 1 else [name]


def _chosen(key: str, given: list[Any] | None, usual: list[str]) -> list[str]:
    if given is not None and len(given) != len(usual):
        raise InputError(f"names.{key}: should list {len(usual)}, in place of {', '.join(usual)[:200]}")
    return given or usual
