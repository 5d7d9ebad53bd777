"""Each stage's time as tasks grow, and reading a table of ten million rows. Each size gets a fresh process."""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import qrl
from benchmarks.timing import heading, row, timed
from qrl.agents.registry import parse_learner
from qrl.analysis.scoring import ScoreScale
from qrl.runs.run import Limits
from qrl.runs.table import TableRunner

STAGES = (
    "Build",
    "Solve",
    "Score scale",
    "Modify",
    "One score",
    "10M Q-learning steps",
    "`qualitative`, a step a state",
    "Merge",
)


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB"


def learn_unscored(runner: TableRunner, steps: int, **settings: object) -> np.ndarray:
    learner, monitor = parse_learner(settings), runner.monitor(0)
    agent = learner.agent(runner.prior(learner, 0), np.random.default_rng(0))
    monitor.allow(steps)
    agent.interact(monitor)
    return agent.pair_values()


def stages(rooms: int, room_size: int) -> list[str]:
    keys = {"rows": rooms, "columns": rooms, "room_size": room_size, "discount": 1 - 0.2 / (rooms * room_size)}
    build, task = timed(lambda: qrl.environment(kind="rooms", slip=0.2, rough=0.3, **keys))
    solve, optimum = timed(lambda: qrl.solve(task))
    times = [build, solve, timed(lambda: ScoreScale.of(optimum))[0], timed(lambda: qrl.modify(task))[0]]
    analysed = peak_memory()
    if rooms > 1:
        runner, policy = TableRunner(optimum, qrl.modify(task), Limits(10**8)), task.graph.evenly(optimum.best)
        times.append(timed(lambda: runner.evaluator.equations.values(policy), repeats=2)[0])
        times.append(timed(lambda: learn_unscored(runner, 10**7, method="q_learning"))[0])
        times.append(timed(lambda: learn_unscored(runner, task.states))[0])
        times.append(timed(lambda: qrl.merge(task, optimum.q).mdp)[0])
    cells = [f"{seconds:.2f}" for seconds in times] + [""] * (len(STAGES) - len(times))
    return [f"{task.states:,}{', open' * (rooms == 1)}", *cells, f"{analysed}, {peak_memory()}"]


def after_compiling(rooms: int, room_size: int) -> list[str]:
    stages(2, 5)
    return stages(rooms, room_size)


def write_table(path: Path, states: int = 500_000) -> None:
    rng = np.random.default_rng(0)
    state, action, _ = np.indices((states, 4, 5)).reshape(3, -1)
    names = np.array([f"state {number}" for number in range(states)], object)
    columns = {"state": names[state], "action": action, "next_state": names[rng.integers(states, size=len(state))]}
    numbers = {"probability": rng.dirichlet(np.ones(5), 4 * states).ravel(), "reward": rng.normal(size=len(state))}
    pd.DataFrame(columns | numbers).to_csv(path, index=False, float_format="%.8g")


def read_table(path: Path) -> str:
    seconds, task = timed(lambda: qrl.environment(kind="table", path=path))
    return f"\nA table of {len(task.reward):,} rows loads in {seconds:.0f} s and {peak_memory()}."


def main() -> None:
    heading("Seconds for each stage", "States", *STAGES, "Peak memory: to Modify, in all")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool, tempfile.TemporaryDirectory() as folder:
        for shape in ((5, 20), (16, 20), (50, 20), (1, 1000)):
            row(*pool.submit(after_compiling, *shape).result())
        pool.submit(write_table, Path(folder, "table.csv")).result()
        print(pool.submit(read_table, Path(folder, "table.csv")).result())


if __name__ == "__main__":
    main()
