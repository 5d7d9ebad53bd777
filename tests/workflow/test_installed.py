"""qrl away from the checkout: from a wheel, and through a cluster's executor."""

import os
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

import qrl
from qrl.cli import init
from qrl.core.storage import load
from qrl.runs.run import Run
from tests.workflow.driver import ROOT, Study


def test_the_tutorial_with_a_built_wheel(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,), site, study = tmp_path.glob("*.whl"), tmp_path / "site", tmp_path / "study"
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "__pycache__" in name]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", site, wheel], check=True
    )
    study.mkdir()
    (study / "random.py").write_text("raise SystemExit('a file of the user shadowed a library')")

    commands = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text("utf-8"), re.DOTALL))
    environment = os.environ | {"PYTHONPATH": str(site), "PATH": f"{site / 'bin'}:{os.environ['PATH']}"}
    environment.setdefault("NUMBA_CACHE_DIR", str(ROOT / "qrl" / "__pycache__"))  # the same kernels, compiled once
    done = subprocess.run(["bash", "-ec", commands], cwd=study, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (log,) = (study / ".snakemake" / "log").iterdir()
    assert str(site / "qrl" / "bundled" / "Snakefile") in log.read_text()
    home = pd.read_csv(study / "reports" / "commute" / "states.csv").iloc[0]
    assert (home["state"], home["best_actions"], round(home["optimal_value"], 1)) == ("home", "cycle", -27.0)
    assert pd.read_csv(study / "reports" / "summary.csv")["solved"][1] == 10


def test_pursuit_a_binned_simulator_and_a_horizon_through_the_whole_workflow(tmp_path):
    study = Study(tmp_path / "study")
    study.write("""
seeds: 2
environments:
  hunt: {kind: pursuit, size: 5, predators: 2, discount: 0.9, steps: 2000, tree: false}
  car: {kind: gymnasium, id: MountainCar-v0, bins: [12, 12], samples: 5, steps: 300, tree: false}
  timed: {kind: hanoi, disks: 2, horizon: 4, subgoals: [AB], steps: 300, tree: {depth: 1}}
learners:
  report: {method: independent_q, zone: 2, leave_zone_update: report}
  plain: {method: q_learning, only: [car, timed]}
""")
    study.run()
    figures = ["capture_times.png", "policy_capture_times.pdf", "values_around_prey.csv", "hunt.gif", "regret.png"]
    assert all((study.reports / "hunt" / name).is_file() for name in figures)
    summary = pd.read_csv(study.reports / "summary.csv", index_col="environment")
    assert (summary["real_return"].notna() == summary["regret"].isna()).all()
    assert -200 <= summary.loc["car", "real_return"] < -80
    environments = pd.read_csv(study.reports / "environments.csv", index_col="environment")
    assert environments["optimum"].tolist() == ["exact", "estimate", "exact"]
    assert environments["tree_leaves"].notna().tolist() == [False, False, True]
    assert environments.loc["timed", ["solver", "optimal_steps"]].tolist() == ["backward_induction", 3]
    assert pd.read_csv(study.reports / "timed" / "task.csv")["reward_on_arriving"].notna().all()


def test_under_qrl_run_a_jobs_message_comes_last(write, tmp_path):
    write("bad.csv", "state,action,next_state,probability,reward\na,go,b,0.5,1\n")
    write("config.yaml", "environments: {a: {kind: table, path: bad.csv}}\nlearners: {2024-13-01: {}}")
    command = [sys.executable, "-c", "from qrl.cli import main; main()", "run"]
    done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode
    assert "Job" not in done.stdout
    assert done.stdout.endswith(
        "Error: a: bad.csv, line 2, state 'a', action 'go': the probabilities sum to 0.5, not 1\n"
    )


def test_a_key_is_overridden_without_naming_the_config(write, tmp_path):
    write("config.yaml", "environments: {a: {kind: hanoi}}")
    command = [sys.executable, "-c", "from qrl.cli import main; main()", "run", "--config", "seeds=0"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == "Error: seeds: should be greater than or equal to 1, not 0\n"


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(qrl.InputError, match="exists already"):
        init(tmp_path)
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_the_slurm_profile_retries_a_lost_job(tmp_path):
    """With stand-ins for sbatch and squeue, which run each job here, lose the first, and spoil the config."""
    scripts = {
        "sbatch": 'echo "{" > ../study.yaml; for script; do :; done\n'
        'if mkdir "$0.lost" 2>&-; then echo 1; else sh "$script" >&2; echo 2; fi',
        "squeue": 'echo "1|CANCELLED|5:00|None|"; echo "2|COMPLETED|5:00|None|"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    study = Study(tmp_path / "study")
    study.write("{seeds: 2, environments: {a: {kind: hanoi, disks: 3, steps: 500}}, learners: {q: {method: sarsa}}}")
    study.out.mkdir()
    (study.out / "random.py").write_text("raise SystemExit('a file of the user shadowed a library')")
    options = ["learning", "--profile", ROOT / "profiles" / "slurm", "--seconds-between-status-checks", "1"]
    output = study.run(*options, env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "Trying to restart" in output
    (batch,) = study.results("learn_primary/*.npz")
    local = qrl.learn(qrl.environment(kind="hanoi", disks=3), method="sarsa", steps=500, seeds=2)
    assert [run.curve["value"].tolist() for run in load(batch, list[Run])] == local.results.values.tolist()


def test_plain_snakemake_runs_the_study_of_its_own_folder(tmp_path):
    def snakemake(*options):
        command = [sys.executable, "-m", "snakemake", *options, "--cores", "2"]
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

    assert "no config.yaml in this folder" in snakemake("-n", "-s", ROOT / "Snakefile")
    init(tmp_path)
    (tmp_path / "config.yaml").write_text("{environments: {mine: {kind: hanoi, disks: 2, tree: false}}, learners: {}}")
    assert "Building mine" in snakemake("-n", "-s", ROOT / "Snakefile")
    assert "The report is reports/index.html" in snakemake()
    assert pd.read_csv(tmp_path / "reports" / "environments.csv")["environment"].tolist() == ["mine"]
    assert "Nothing to be done" in snakemake()
