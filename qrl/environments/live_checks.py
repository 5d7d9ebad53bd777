"""Checks that a simulator's scores mean what they seem to: its interface, its wrappers and its threshold."""

import inspect
from typing import Any

import numpy as np

from qrl.core.errors import InputError
from qrl.core.spaces import ActionSpace
from qrl.environments.live import layers, mask_reader, seeded_reset

_REPLAYED_STEPS = 20
_HARMLESS_WRAPPERS = (
    *("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"),
    *("HumanRendering", "RenderCollection", "RecordVideo"),
)
OLD_INTERFACE = (
    "follows the old gym API. Derive it from gymnasium.Env, let reset(self, *, seed=None, options=None) return "
    "(observation, info), and let step return (observation, reward, terminated, truncated, info)"
)


def is_harmless(wrapper: Any) -> bool:
    """Returns whether it leaves observations, actions and rewards as they are."""
    return _is_gymnasiums(wrapper) and type(wrapper).__name__ in _HARMLESS_WRAPPERS


def require_gymnasium_interface(simulator: Any, name: str) -> None:
    """Tries one step, as the errors that the old interface causes do not name it."""
    inner, is_old = simulator.unwrapped, InputError(f"id: {name} {OLD_INTERFACE}")
    try:
        inspect.signature(inner.reset).bind(**dict.fromkeys(["seed"] if inner is simulator else ["seed", "options"]))
    except TypeError:
        raise is_old from None
    first = seeded_reset(inner, 0)
    if not (isinstance(first, tuple) and len(first) == 2 and isinstance(first[1], dict)):
        raise is_old
    try:
        returned = len(simulator.step(_any_action(simulator, seeded_reset(simulator, 0)[1])))
    except ValueError as error:  # as a wrapper raises it
        if "(expected 5, got 4)" not in str(error):
            raise
        returned = 4
    if returned != 5:
        raise is_old


def require_no_running_statistics(simulator: Any, name: str) -> None:
    """The copy that scores a policy would have other statistics than the one that it was learned in."""
    from gymnasium import ObservationWrapper, RewardWrapper

    for wrapper in reversed(layers(simulator)[:-1]):
        transforms = isinstance(wrapper, ObservationWrapper | RewardWrapper)
        if vars(wrapper).get("_update_running_mean") or (
            transforms and _repeats(wrapper.env) and not _repeats(wrapper)
        ):
            raise InputError(
                f"id: {name} is wrapped in {type(wrapper).__name__}, whose output depends on earlier episodes, so no "
                "policy could be scored as it was learned. Remove it: qrl's learners need no scaling"
            )


def why_threshold_is_void(simulator: Any, episode_limit: int, is_as_registered: bool) -> str:
    """The reward_threshold holds only for the rewards and the time limit that it was registered with."""
    import gymnasium

    registered = gymnasium.registry.get(simulator.unwrapped.spec.id)
    if registered is not None and episode_limit < (registered.max_episode_steps or 0):
        return f"episodes are cut at {episode_limit:,} steps and not {registered.max_episode_steps:,}"
    for wrapper in [] if is_as_registered else layers(simulator)[:-1]:
        keeps_rewards = isinstance(wrapper, gymnasium.ObservationWrapper | gymnasium.ActionWrapper)
        if not (
            keeps_rewards or is_harmless(wrapper) or (_is_gymnasiums(wrapper) and "Observation" in str(type(wrapper)))
        ):
            return f"the wrapper {type(wrapper).__name__} may change the rewards"
    return ""


def _is_gymnasiums(wrapper: Any) -> bool:
    return type(wrapper).__module__.startswith("gymnasium.")


def _repeats(layer: Any) -> bool:
    """Returns whether the same seed and actions give the same steps again."""

    def episode() -> list[Any]:
        observation, info = seeded_reset(layer, 0)
        seen: list[Any] = [repr(observation)]
        for _ in range(_REPLAYED_STEPS):
            observation, reward, terminated, truncated, info = layer.step(_any_action(layer, info))
            seen += [repr(observation), float(reward)]
            if terminated or truncated:
                break
        return seen

    return episode() == episode()


def _any_action(layer: Any, info: dict[str, Any]) -> Any:
    """Returns an action that is legal, and always the same."""
    from gymnasium.spaces import Discrete

    mask = mask_reader(layer)(info)
    if not isinstance(space := layer.action_space, Discrete):
        actions = ActionSpace.of(space, "id: the action space")
        return actions.action(0 if (offered := actions.mask(mask)) is None else int(offered.argmax()))
    return int(space.start + (0 if mask is None else np.argmax(mask)))
