"""How safe, how useful and how well calibrated `qrl.recommend` is, over many logs from tasks whose truth is known."""

import sys

import numpy as np

import qrl
from benchmarks.timing import heading, row
from qrl.planning.end_components import first_best
from qrl.planning.evaluation import PolicyEvaluation
from tests.logs import chain, nearly, trial


def main(logs: int) -> None:
    tasks = {
        "Noisy chain": (chain(), {"noise": 2.0}),
        "FrozenLake": (qrl.environment(kind="gymnasium", id="FrozenLake-v1"), {}),
        "Garnet": (qrl.environment(kind="classic", name="garnet", size=30, discount=0.9), {"limit": 30}),
        "Inventory": (qrl.environment(kind="classic", name="inventory", discount=0.9), {"limit": 30}),
        "Rooms": (qrl.environment(kind="rooms", rows=1, columns=2, room_size=4, slip=0.2, discount=1), {"limit": 100}),
    }
    columns = "Behaviour", "Episodes", "Over 2% worse", "Share of the possible gain", "Interval covers"
    heading(f"qrl.recommend, on {logs} logs a row", "Task", *columns)
    for name, (task, drawing) in tasks.items():
        optimum, graph = qrl.solve(task), task.graph
        best = first_best(graph, optimum.q)
        middling = np.where(graph.state_of_pair % 3 == 1, first_best(graph, -optimum.q), best)
        cases = [("optimal, 1% random", best, 0.01, 1000), ("optimal, 10% random", best, 0.1, 100)]
        cases += [("flawed, 20% random", middling, 0.2, 300), ("random", best, 1.0, 200), ("random", best, 1.0, 10_000)]
        for words, chosen, epsilon, episodes in cases:
            behaviour = nearly(task, chosen, epsilon)
            logged = PolicyEvaluation(task).start_value(behaviour)
            count = logs if episodes < 10_000 else logs // 5
            trials = [trial(task, behaviour, episodes, seed, **drawing) for seed in range(count)]
            truth = np.array([each.truth for each in trials])
            worse, gain = truth < logged - 0.02 * abs(logged), (truth.mean() - logged) / (optimum.start_value - logged)
            shares = worse.mean(), gain, np.mean([each.covered for each in trials])
            row(name, words, f"{episodes:,}", *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
