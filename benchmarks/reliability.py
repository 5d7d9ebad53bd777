"""The seeds, of 30, that `qualitative` solves where the shape misleads, rewards are noisy, or the discount is 1."""

import qrl
from benchmarks.timing import heading, row
from qrl.core.fingerprint import PACKAGE
from tests import models

MISLEADING = models.cheap_lane, models.one_way_lane, models.trap, models.slippery_door, models.costly_shortcut
STEPS = 100_000


def main() -> None:
    built = {build.__name__: build() for build in MISLEADING}
    tasks = {name: models.starting_at(task, task.find([cell], "")[0]) for name, (task, cell) in built.items()}
    rules = PACKAGE.parent / "workflow" / "studies" / "suite_tasks.py"
    goal_only = {"room_size": 5, "slip": 0.2, "step_reward": 0, "goal_reward": 1}
    tasks |= {
        "noisy chain": qrl.environment(kind="python", path=rules, function="noisy_chain", options={"noise": 10}),
        "FrozenLake, discount 1": qrl.environment(kind="gymnasium", id="FrozenLake-v1", discount=1),
        "goal-only rooms, discount 1": qrl.environment(kind="rooms", discount=1, **goal_only),
    }
    heading(f"Seeds solved after {STEPS:,} steps", "Task", "Knows the graph", "Knows nothing")
    for name, task in tasks.items():
        runs = (qrl.learn(task, knows=knows, steps=STEPS, progress=False) for knows in ("graph", "nothing"))
        row(name, *(each.summary.loc[0, "solved"] for each in runs))


if __name__ == "__main__":
    main()
