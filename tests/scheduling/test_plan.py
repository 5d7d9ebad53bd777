"""What an edit makes run again: exactly the jobs whose keys it changes."""

import os
import shutil
import subprocess
import sys

import pytest

from qrl.config.study import load_config
from qrl.core.fingerprint import PACKAGE
from qrl.scheduling.plan import plan_study

STUDY = """
seeds: 30
environments:
  a: {kind: map, path: a.txt, slip: 0.1, rough: 0.2, discount: 0.9, steps: 1000}
learners:
  plain: {method: q_learning, alpha: 0.5, epsilon: 0.2}
  merging: {method: q_learning, merge: {clustering: kmeans}}
"""
LEARNING = {"learn_primary", "merge_states", "learn_merged"}
EVERYTHING = LEARNING | {"build_environment", "solve_environment", "modify_environment", "grow_tree"}
REPORTING = {
    "draw_tree",
    "export_environment",
    "draw_task",
    "draw_environment",
    "draw_study",
    "write_report",
    "publish_report",
}


@pytest.fixture
def jobs(write):
    write("a.txt", "S..G")
    return lambda text=STUDY: plan_study(load_config([write("study.yaml", text)])).jobs


def new_stages(before, after):
    return {job.stage for key, job in after.items() if key not in before} - REPORTING


@pytest.mark.parametrize(
    ("old", "new", "stages"),
    [
        ("kmeans", "em", {"merge_states", "learn_merged"}),
        ("alpha: 0.5, epsilon: 0.2", "alpha: 0.2, epsilon: 0.5", {"learn_primary"}),
        ("slip: 0.1, rough: 0.2", "slip: 0.2, rough: 0.1", EVERYTHING),
        ("discount: 0.9", "discount: 0.8", LEARNING | {"solve_environment", "grow_tree"}),
        ("steps: 1000", "steps: 1000, tree: {depth: 2}", {"grow_tree"}),
        ("steps: 1000", "steps: 2000", LEARNING),
        ("steps: 1000", "steps: 1000, subgoals: random", LEARNING),
        ("alpha: 0.5, epsilon: 0.2", "epsilon: 2e-1, alpha: 0.50, shaping: none", set()),
        ("plain:", "renamed:", set()),
        ("  a:", "  b:", set()),
    ],
)
def test_an_edit_reruns_only_the_stages_that_use_it(jobs, old, new, stages):
    assert new_stages(jobs(), jobs(STUDY.replace(old, new))) == stages


def test_each_rule_names_every_stage_that_feeds_it(jobs):
    rules = "".join(path.read_text() for path in (PACKAGE.parent / "workflow" / "rules").iterdir())
    study = STUDY.replace("kmeans", "[kmeans, em]").replace(
        "  a:", "  c: {kind: gymnasium, id: MountainCar-v0, bins: [3, 3]}\n  a:"
    )
    for job in (job for job in jobs(study).values() if job.stage not in REPORTING):  # whose rules take any input
        inputs = rules.split(f"rule {job.stage}:")[1].split("output:")[0]
        assert all(f'"{needed.stage}"' in inputs for needed in job.inputs), job.stage


def test_a_change_of_learners_does_not_redraw_the_task(jobs):
    before, after = jobs(), jobs(STUDY.replace("plain:", "renamed:"))
    assert {job.stage for key, job in after.items() if key not in before} == REPORTING - {
        "draw_task",
        "draw_tree",
        "export_environment",
    }


def test_more_seeds_keep_the_old_batches(jobs):
    assert new_stages(jobs(STUDY.replace("seeds: 30", "seeds: 100")), jobs()) == set()


def test_another_candidate_keeps_the_old_trials(jobs):
    before, after = (jobs(STUDY.replace("alpha: 0.5", f"alpha: {values}")) for values in ([0.1, 0.2], [0.1, 0.2, 0.3]))
    assert sum(job.stage == "learn_primary" and key not in before for key, job in after.items()) == 2


def test_a_files_content_counts_and_its_age_does_not(jobs, tmp_path, write):
    before = jobs()
    os.utime(tmp_path / "a.txt", (0, 0))
    assert jobs().keys() == before.keys()
    os.utime(write("a.txt", "G..S"), (0, 0))
    assert new_stages(before, jobs()) == EVERYTHING


def test_edited_code_reruns_the_stages_that_run_it_and_a_comment_none(jobs, tmp_path):
    jobs()
    shutil.copytree(PACKAGE, tmp_path / "qrl", ignore=shutil.ignore_patterns("__pycache__"))
    program = """
from pathlib import Path
from qrl.config.study import load_config
from qrl.scheduling.plan import plan_study
print(*(f"{job.stage}:{key}" for key, job in plan_study(load_config([Path("study.yaml")])).jobs.items()))
"""

    def keys():
        return set(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split())

    before = keys()
    path = tmp_path / "qrl" / "environments" / "grid.py"
    path.write_text(path.read_text().replace("Walking on", "Moving on").replace("# steps", "# moves") + "\n# more\n")
    assert keys() == before
    for module, stages in (
        ("reporting/figures/style.py", set()),
        ("agents/baselines/dyna_q.py", set()),
        ("agents/baselines/q_learning.py", LEARNING),
        ("environments/grid.py", EVERYTHING),
    ):
        with (tmp_path / "qrl" / module).open("a") as file:
            file.write("EDITED = 1\n")
        after = keys()
        assert {key.split(":")[0] for key in after - before} - REPORTING == stages, module
        before = after
