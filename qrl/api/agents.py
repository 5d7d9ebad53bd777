"""A learner for the user's own loop."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from qrl.agents.online import OnlineAgent
from qrl.agents.registry import parse_learner
from qrl.core.errors import InputError
from qrl.core.mdp import DEFAULT_DISCOUNT
from qrl.core.settings import Natural, Settings, Share, refuse_unused, validate
from qrl.core.spaces import ActionSpace, Space


class _Stepping(Settings):
    discount: Share
    seed: Natural
    levels: Annotated[int, Field(ge=2, le=1000)] | None


def agent(
    observation_space: Any,
    action_space: Any,
    discount: float = DEFAULT_DISCOUNT,
    seed: int = 0,
    levels: int | None = None,
    **settings: Any,
) -> OnlineAgent:
    """Makes a learner for your own loop. It is told nothing but the two Gymnasium spaces.

    Parameters
    ----------
    observation_space
        Discrete, MultiDiscrete, MultiBinary, a Box, or a Tuple or Dict of them.
    action_space
        Discrete, MultiDiscrete, MultiBinary, or a bounded Box of up to 4 numbers.
    levels
        Of each number in a continuous action. By default 7, or 5 for two numbers and 3 for more.
    settings
        `method`, by default "qualitative", and that method's keys, as for `learn`.

    Returns
    -------
    An agent with `act(observation, explore=True, legal=None)`, `save(path)`, and
    `observe(observation, action, reward, next_observation, terminated, truncated)`.

    Examples
    --------
    >>> from gymnasium.spaces import Discrete
    >>> agent = qrl.agent(Discrete(1), Discrete(2), method="q_learning")
    >>> agent.observe(0, 1, 5.0, 0, True, False)
    >>> agent.act(0, explore=False)
    1
    """
    learner, chosen = (
        parse_learner(settings),
        validate(_Stepping, {"discount": discount, "seed": seed, "levels": levels}),
    )
    actions = ActionSpace.of(action_space, "action_space", chosen.levels)
    states = Space.of(observation_space, "observation_space")
    if "knows" not in settings and learner.knowledge == "graph" and "knows" in type(learner).model_fields:
        # One number may be a mere label, and `pooling` is a setting for states that are.
        labels = (len(states.sizes) == 1 and not states.continuous) or "pooling" in settings
        learner = parse_learner({"knows": "nothing" if labels else "observations"} | settings)
    refuse_unused([learner])
    if learner.stated_knowledge in ("graph", "model") or not learner.is_built_in:
        raise InputError("method: an agent needs a built-in learner that knows nothing, or observations")
    if given := [key for key in ("steps", "only") if getattr(learner, key) is not None]:
        raise InputError(f"{given[0]}: has no effect on an agent that your own loop steps; remove it")
    return OnlineAgent(learner, states, actions, chosen.discount, chosen.seed)


def load_agent(path: str | Path) -> OnlineAgent:
    """Opens what `agent.save` wrote, in this or any earlier version. It goes on exactly as the saved agent would."""
    if not (path := Path(path).expanduser()).is_file():
        raise InputError(f"there is no file {path}")
    with path.open("rb") as file:
        return OnlineAgent.load(file, path.name)
