"""One sentence on each task and each learner, made from its settings."""

import json
from pathlib import PurePath
from typing import Any

from qrl.reporting.formatting import counted, listed, number
from qrl.study.results import Entry, LiveResults, Results, flatten

_CLASSICS = {
    "river_swim": "A river, with a small prize near the start and a large one far upstream, against the current",
    "deep_sea": "A dive in which only one sequence of costly moves reaches the treasure",
    "garnet": "A random model with no structure",
    "inventory": "A store that orders stock against random demand",
    "queues": "One server that chooses between two queues",
    "racetrack": "A car that must take a bend at speed without crashing",
    "windy": "A grid on which a wind pushes the walker off course",
}
_GYMNASIUM = {
    "Taxi": "a taxi picks up a passenger and drops them off",
    "FrozenLake": "a walker crosses ice with holes in it",
    "CliffWalking": "a walker follows the edge of a cliff",
    "MountainCar": "a weak car must swing up a hill",
    "CartPole": "a cart balances a pole",
    "Acrobot": "a double pendulum must swing up",
    "Blackjack": "a player draws cards against a dealer",
}
_METHODS = {
    "q_learning": ("Q-learning", "moves an action's value toward the reward plus the best value that follows"),
    "sarsa": ("SARSA", "moves an action's value toward the reward plus the value of the next action taken"),
    "q_lambda": ("Watkins's Q(λ)", "passes each update of Q-learning back along the recent steps"),
    "dyna_q": ("Dyna-Q", "adds replays of remembered steps to Q-learning"),
    "prioritized_sweeping": ("Prioritized sweeping", "counts outcomes, and updates first where values change most"),
    "psrl": ("Posterior sampling", "acts optimally in a model that it draws from its posterior"),
    "mbie_eb": ("MBIE-EB", "plans on counted outcomes, with a bonus for rarely tried actions"),
    "options": ("Q-learning", "chooses among whole ways as well as single actions"),
    "independent_q": ("The pursuit report's learner", "gives each predator its own Q-learning near the prey"),
    "qualitative": ("qrl's own learner", "plans on an estimated model, and explores where that is uncertain"),
}
_FEATURES: dict[tuple[str, Any], str] = {
    ("shaping", "td_bonus"): "the thesis's TD bonus",
    ("shaping", "manual_reward"): "the thesis's manual reward",
    ("shaping", "potential"): "first values guessed from the distance to the goal",
    ("skills", "subgoals"): "an option for each subgoal",
    ("skills", "louvain"): "options between Louvain communities",
    ("skills", "eigenoptions"): "eigenoptions",
    ("subgoals", "random"): "random subgoals",
    ("initial_value", "optimistic"): "optimistic first values",
    ("pooling", True): "counts pooled over similar states",
    ("pooling", False): "no pooling between states",
    ("pooling", "probabilities"): "only probabilities pooled",
    ("pooling", "rewards"): "only rewards pooled",
    ("knows", "observations"): "the variables of each state in view",
    ("modify", False): "no use of Modify",
    ("shield", True): "a shield",
}


def describe_task(task: Results) -> str:
    settings = task.settings
    if isinstance(task, LiveResults):
        return f"{_subject(settings)}, stepped live at discount {task.problem.task.discount:g}."
    facts = [counted(task.mdp.states, "state"), f"discount {task.mdp.discount:g}"]
    facts += [f"a horizon of {task.mdp.horizon} steps"] * bool(task.mdp.horizon)
    after = f", and learners carry on from {settings['after']}" if settings.get("after") else ""
    return f"{_subject(settings)}; it has {listed(facts)}{after}."


def describe_learner(entry: Entry) -> str:
    fixed = {key: value for key, value in flatten(entry.settings).items() if key not in entry.tuned}
    name, deed = _METHODS.get(fixed["method"]) or (f"The class {entry.settings['class']}", "is the user's own code")
    features = [words for (key, value), words in _FEATURES.items() if key in fixed and fixed[key] == value]
    if entry.later_phases:
        when = f" after {counted(fixed['merge.episode'], 'episode')}" if "merge.episode" in fixed else ""
        features.append(f"merging of similar states{when}")
    tuned = f"; {listed(list(entry.tuned))} {'were' if len(entry.tuned) > 1 else 'was'} tuned" if entry.tuned else ""
    return f"{name}, with {listed(features)}, {deed}{tuned}." if features else f"{name} {deed}{tuned}."


def _subject(settings: dict[str, Any]) -> str:
    source = f"the file {PurePath(settings['path']).name}" if settings.get("path") else "Python"
    match settings["kind"]:
        case "rooms":
            side = settings["room_size"]
            return _walk(f"{settings['rows']} × {settings['columns']} rooms of {side} × {side} cells", settings)
        case "maze":
            return _walk(f"a maze of {settings['width']} × {settings['height']} cells", settings)
        case "map":
            return _walk(f"the map in {source}", settings)
        case "table":
            return f"A table of outcomes from {source}"
        case "log":
            return f"A model counted from the steps logged in {source}"
        case "python":
            return f"The rules of the function {settings['function']}, from {source}"
        case "classic":
            return _CLASSICS[settings["name"]]
        case "hanoi":
            return f"The Towers of Hanoi with {counted(settings['disks'], 'disk')}"
        case "pursuit":
            hunters, side = counted(settings["predators"], "predator"), settings["size"]
            return f"A hunt by {hunters} for a randomly moving prey, on a {side} × {side} board whose edges wrap round"
        case "minigrid":
            return f"One layout of {settings['id']}, fully observed"
        case "gymnasium":
            return _simulator(settings)
    return "A model made in Python"


def _walk(where: str, settings: dict[str, Any]) -> str:
    rules = [f"a step pays {number(settings['step_reward'])}"]
    rules += [f"the goal pays {number(settings['goal_reward'])}"] * bool(settings["goal_reward"])
    rules += [f"{settings['rough']:.0%} of the floor costs five steps"] * bool(settings["rough"])
    rules += [f"{100 * settings['slip']:g}% of the moves slip sideways"] * bool(settings["slip"])
    return f"A walk to a goal through {where}, in which {listed(rules)}"


def _simulator(settings: dict[str, Any]) -> str:
    options = ", ".join(f"{key}: {json.dumps(value)}" for key, value in settings["options"].items())
    shown = f" ({options})" if 0 < len(options) <= 60 else ""
    about = [f", in which {words}" for name, words in _GYMNASIUM.items() if settings["id"].startswith(name)]
    return f"The Gymnasium environment {settings['id']}{shown}{''.join(about)}" + ", cut into bins" * bool(
        settings["bins"]
    )
