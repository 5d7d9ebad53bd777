"""Seconds for each feature, small and large, from Python and as a whole study with its report.

Name some features to time only those.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import qrl
from benchmarks.timing import heading, row, timed
from benchmarks.waiting import RUN
from qrl.core.fingerprint import PACKAGE
from tests.logs import draw_log

Keys = dict[str, Any]
Feature = tuple[Keys, Keys | None]  # an environment, and a learner

SIDES = {"small": 13, "large": 201}  # of a maze; other tasks have about as many states as it has open cells
SEEDS = 3
RULES = """
STARTS = [(0, 0)]


def outcomes(state, side):
    def arrivals(a, b):
        return [(0.3, (min(a + 1, side), b), -a - b), (0.2, (a, min(b + 1, side)), -a - b), (0.5, (a, b), -a - b)]

    return {"first": arrivals(max(state[0] - 1, 0), state[1]), "second": arrivals(state[0], max(state[1] - 1, 0))}


def policy(state):
    return "first" if state[0] > state[1] else "second"
"""


def maze(side: int, **more: Any) -> Keys:
    return {"kind": "maze", "width": side, "height": side, "slip": 0.1, "discount": 1, "layout_seed": 31, **more}


def rooms(side: int, **more: Any) -> Keys:
    count = max(side // 16, 1)
    size = {"rows": count, "columns": count + 1, "room_size": 9 if count > 1 else 6}
    return {"kind": "rooms", **size, "slip": 0.1, "discount": 0.998, "layout_seed": 31, **more}


def rules(side: int, **more: Any) -> Keys:
    Path("rules.py").write_text(RULES)
    return {"kind": "python", "path": "rules.py", "options": {"side": int(0.7 * side)}, "reads": [], **more}


def table(side: int) -> Feature:
    qrl.export(qrl.environment(kind="classic", name="garnet", size=side**2 // 2, layout_seed=31), "table.csv")
    return {"kind": "table", "path": "table.csv"}, None


def log(side: int) -> Feature:
    task = qrl.environment(kind="classic", name="garnet", size=10 * side, layout_seed=31)
    behaviour = task.graph.evenly(np.ones(task.graph.pairs, bool))
    draw_log(task, behaviour, side**2 // 2, seed=0, limit=25, noise=0.1).to_csv("log.csv", index=False)
    return {"kind": "log", "path": "log.csv", "discount": 0.9}, None


def learning(steps_a_state: int, **learner: Any) -> Callable[[int], Feature]:
    return lambda side: (rooms(side, steps=steps_a_state * side**2 // 2), learner)


MINE = {"method": "python", "path": str(PACKAGE.parent / "docs/examples/expected_sarsa.py"), "class": "ExpectedSarsa"}
FEATURES: dict[str, Callable[[int], Feature]] = {
    "a maze": lambda side: (maze(side), None),
    "a table's file": table,
    "rules": lambda side: (rules(side), None),
    "average reward": lambda side: (rules(side, criterion="average"), None),
    "a horizon": lambda side: (rules(side, horizon=20), None),
    "bins": lambda side: ({"kind": "gymnasium", "id": "MountainCar-v0", "bins": int(0.7 * side), "samples": 5}, None),
    "a fixed policy": lambda side: (rules(side), {"method": "fixed", "path": "rules.py", "reads": []}),
    "a tree": lambda side: (rules(side, tree={"depth": 3}), None),
    "a log": log,
    "q_learning": learning(1000, method="q_learning"),
    "the thesis": learning(1000, method="q_learning", shaping="manual_reward", merge={"clustering": "em"}),
    "refined merging": learning(1000, method="q_learning", merge={"refine": True}),
    "exact merging": learning(1000, method="q_learning", merge={"clustering": "exact"}),
    "a shield": learning(1000, method="q_learning", shield=True),
    "options": learning(200, method="options"),
    "prioritized_sweeping": learning(10, method="prioritized_sweeping", initial_value="optimistic"),
    "psrl": learning(1, method="psrl"),
    "mbie_eb": learning(10, method="mbie_eb"),
    "qualitative, graph": learning(2, knows="graph"),
    "qualitative, nothing": learning(10, knows="nothing"),
    "qualitative, observations": learning(1, knows="observations"),
    "your own learner": learning(5, reads=[], **MINE),
}


def from_python(environment: Keys, learner: Keys | None) -> None:
    task = qrl.environment(**environment)
    decide = qrl.recommend if environment["kind"] == "log" else qrl.solve
    decide(task)
    if environment["tree"]:
        qrl.tree(task, **environment["tree"])
    if learner:
        qrl.learn(task, progress=False, **learner, **({} if learner.get("method") == "fixed" else {"seeds": SEEDS}))


def measure(feature: Callable[[int], Feature], side: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        environment, learner = feature(side)
        environment = {"tree": False} | environment
        study = {"environments": {"task": environment}, "learners": {"it": learner} if learner else {}}
        Path("config.yaml").write_text(yaml.safe_dump(study | {"seeds": SEEDS}))
        repeats = 2 if side == SIDES["small"] else 1  # the first of all compiles the kernels
        calls = timed(partial(from_python, environment, learner), repeats)[0]
        return [calls, timed(partial(subprocess.run, RUN, check=True, stdout=subprocess.DEVNULL))[0]]


def main(names: list[str]) -> None:
    heading("Seconds", "Feature", *(f"{size.title()}, {way}" for size in SIDES for way in ("Python", "study")))
    for name in names or FEATURES:
        times = [seconds for side in SIDES.values() for seconds in measure(FEATURES[name], side)]
        row(name, *(f"{seconds:.2g}" if seconds < 100 else f"{seconds:.0f}" for seconds in times))


if __name__ == "__main__":
    main(sys.argv[1:])
