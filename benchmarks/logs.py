"""Advice from logs of ICU-Sepsis under its clinicians' policy, and the time from a large log to its report.

python -m benchmarks.logs sepsis icu_sepsis.npz [logs]
python -m benchmarks.logs time [rows…]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import qrl
from benchmarks.timing import heading, row
from qrl.analysis.advice import behaviour_of
from qrl.core.arrays import totals
from qrl.planning.evaluation import PolicyEvaluation
from tests.logs import draw_log, in_truth


def sepsis(path: Path, logs: int) -> None:
    task = qrl.environment(kind="table", path=path, arrays={"P": "tx_mat", "R": "r_mat", "start": "d_0"}, discount=1)
    graph, exact = task.graph, PolicyEvaluation(task)
    clinicians = np.load(path)["expert_policy"][graph.state_of_pair, graph.action]
    clinicians = np.where(graph.any_pair(clinicians > 0)[graph.state_of_pair], clinicians, 1)  # it omits unused states
    clinicians /= totals(graph.state_of_pair, clinicians)[graph.state_of_pair]
    usual, best = exact.start_value(clinicians), qrl.solve(task).start_value
    columns = "Advises a change", "Truly no worse", "Mean gain", "Least gain of its table", "Interval covers"
    columns += "Optimum of the counts: no worse", "Its mean gain", "Gain that it claims"
    heading(f"{logs} logs a row. The clinicians earn {usual:.4f}, and the optimum {best:.4f}", "Episodes", *columns)
    for episodes in (1000, 3000, 10_000, 30_000, 100_000):
        found = []
        for seed in range(logs):
            log = qrl.environment(kind="log", data=draw_log(task, clinicians, episodes, seed, limit=500), discount=1)
            advice, optimum = qrl.recommend(log), qrl.solve(log)
            plain = advice.policy.assign(probability=log.graph.evenly(optimum.best)[log.tries > 0])
            own, lucky = (exact.start_value(in_truth(task, clinicians, each)) for each in (advice.policy, plain))
            changes = not np.allclose(advice.policy["probability"], behaviour_of(log)[log.tries > 0])
            covers = advice.low <= own <= advice.high
            found.append([changes, own - usual, covers, lucky - usual, optimum.start_value - usual])
        changes, of_table, covered, plain_gain, claimed = np.transpose(found)
        gain = changes * of_table  # to keep the behaviour is to keep the clinicians, and not the table of their counts
        shares = [f"{np.mean(each):.0%}" for each in (changes, gain >= 0, covered, plain_gain >= 0)]
        gains = [f"{each:+.4f}" for each in (gain.mean(), of_table.min(), plain_gain.mean(), claimed.mean())]
        row(f"{episodes:,}", *shares[:2], *gains[:2], *shares[2:], *gains[2:])


def machines(rows: int) -> pd.DataFrame:
    """Episodes of 20 steps, in which wear and load are real numbers, and so are the rewards."""
    rng, episodes, parts = np.random.default_rng(0), rows // 20, []
    wear = rng.random(episodes)
    for step in range(20):
        load, mends = rng.random(episodes), rng.random(episodes) < 0.2
        columns = {"episode": np.arange(episodes), "wear": wear, "load": load, "action": np.where(mends, "mend", "run")}
        parts.append(
            pd.DataFrame(columns | {"reward": np.where(mends, -1, load * (1 - wear)), "truncated": step == 19})
        )
        wear = np.where(mends, 0, wear) + 0.2 * load * rng.random(episodes)
    return pd.concat(parts).sort_values("episode", kind="stable").round(6)


def timed(sizes: list[int]) -> None:
    heading("From a file to its report, in seconds", "Rows", "CSV", "JSON lines", "Parquet")
    for rows in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder, log, seconds = Path(name), machines(rows), []
            log.to_csv(folder / "log.csv", index=False)
            log.to_json(folder / "log.jsonl", orient="records", lines=True)
            log.to_parquet(folder / "log.parquet", index=False)
            for file in ("log.csv", "log.jsonl", "log.parquet"):
                task = {
                    "kind": "log",
                    "path": file,
                    "columns": {"state": ["wear", "load"]},
                    "bins": 10,
                    "discount": 0.9,
                }
                (folder / "config.yaml").write_text(yaml.safe_dump({"environments": {"log": task}, "learners": {}}))
                began = time.perf_counter()
                command = [Path(sys.executable).with_name("qrl"), "run", "config.yaml", "--cores", "2"]
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                seconds.append(f"{time.perf_counter() - began:.1f}")
        row(f"{rows:,}", *seconds)


if __name__ == "__main__":
    if sys.argv[1] == "sepsis":
        sepsis(Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 40)
    else:
        timed([*map(int, sys.argv[2:])] or [10**6, 10**7])
