"""Whatever the user's code reads, a change to it gives the job a new key, and nothing else does."""

import os
from pathlib import Path

import pytest

from qrl.config.study import load_config
from qrl.scheduling.cache import write_specs
from qrl.scheduling.plan import plan_study
from qrl.scheduling.workers import Workers

READER = """
import glob, importlib, os, sqlite3
from pathlib import Path
import numpy as np
from package.inner.a import x

HERE = Path(__file__).parent
(HERE / "data" / ("r" + ".txt")).read_text()
[np.loadtxt(name) for name in glob.glob(str(HERE / "parts" / "*.txt"))]
(HERE / "link").read_text()
(HERE / "optional.txt").exists()
os.environ.get("MY_COST")
importlib.import_module("plug" + "in")
sqlite3.connect(HERE / "costs.db").close()
with open(HERE / "log.txt", "a") as log:
    log.write("ran")
try:
    import override
except ImportError:
    pass
"""
FILES = {
    "rules.py": READER + "STARTS = [0]\noutcomes = lambda state: {'go': [(1, 0, x, True)]}",
    "package/inner/a.py": "from ..b import x",
    "package/b.py": "x = 1",
    "my_env.py": "import gymnasium\ngymnasium.register('Lake-v0', 'lakes:Lake')",
    "lakes.py": "from gymnasium.envs.toy_text import FrozenLakeEnv as Lake",
    "learner.py": (Path(__file__).parents[2] / "docs/examples/expected_sarsa.py")
    .read_text()
    .replace("        if next_legal:", "        open('late.txt').close()\n        if next_legal:"),
    "shell.py": "import os\nos.system('true')\nfrom rules import *",
    **dict.fromkeys(["data/r.txt", "parts/1.txt", "first", "plugin.py", "late.txt"], "1"),
    **{"second": "2", "costs.db": ""},
    "study.yaml": """
seeds: 1
environments:
  rules: {kind: python, path: rules.py, steps: 10}
  lake: {kind: gymnasium, id: "my_env:Lake-v0"}
  unseen: {kind: python, path: shell.py}
learners:
  mine: {method: python, path: learner.py, class: ExpectedSarsa, only: [rules]}
""",
}
LEARNER = "mine on rules, 1 seeds from 0"


def keys():
    """Of the jobs that run the user's code, or follow one that does."""
    jobs = plan_study(load_config([Path("study.yaml")])).jobs.values()
    return {job.label: job.key for job in jobs if job.record is not None}


@pytest.fixture(scope="module")
def first_keys(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("records"))
        for name, text in FILES.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        Path("link").symlink_to("first")
        plan = plan_study(load_config([Path("study.yaml")]))
        write_specs(plan)
        workers = Workers()
        for stage in ("build_environment", "solve_environment", "modify_environment", "learn_primary"):
            for job in plan.jobs.values():
                if job.stage == stage and (job.record or job.label == "rules"):
                    assert workers.carry_out(stage, job.spec_file, job.spec_file.with_suffix(".log"), threads=1)
        yield {job.label: job.key for job in plan.jobs.values() if job.record is not None}


def redone(first_keys):
    changed = {label for label, key in keys().items() if key != first_keys[label]}
    assert "unseen" in changed  # it runs another program, which may read anything
    return changed - {"unseen"}


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *((name, {"rules", LEARNER}) for name in ("data/r.txt", "parts/1.txt", "parts/2.txt", "first", "plugin.py")),
        *((name, {"rules", LEARNER}) for name in ("package/b.py", "optional.txt", "override.py", "costs.db")),
        ("my_env.py", {"lake"}),
        ("lakes.py", {"lake"}),
        ("late.txt", {LEARNER}),
        *((name, set()) for name in ("second", "log.txt", "notes.txt")),
    ],
)
def test_a_changed_or_new_file(first_keys, name, labels):
    path = Path(name)
    before = path.read_text() if path.exists() else None
    path.write_text(f"{before}\n2 " if path.suffix == ".py" else "2 ")
    os.utime(path, (0, 0))
    changed = redone(first_keys)
    path.unlink() if before is None else path.write_text(before)
    assert changed == labels
    assert redone(first_keys) == set()


def test_an_environment_variable(first_keys, monkeypatch):
    monkeypatch.setenv("UNRELATED", "1")
    assert redone(first_keys) == set()
    monkeypatch.setenv("MY_COST", "5")
    assert "rules" in redone(first_keys)


def test_a_redirected_link(first_keys):
    for target, stale in (("second", True), ("first", False)):
        Path("link").unlink()
        Path("link").symlink_to(target)
        assert ("rules" in redone(first_keys)) == stale


def test_a_lost_record_revives_no_old_result(first_keys):
    (record,) = Path("results/build_environment").glob(f"{first_keys['rules']}.*.reads")
    record.rename("aside")
    changed = redone(first_keys)
    Path("aside").rename(record)
    assert changed == {"rules", LEARNER}
