"""A study with a sweep, a shield, transfer and a figure style, through the real workflow."""

import pandas as pd
from PIL import Image

from tests.workflow.driver import Study

STUDY = r"""
seeds: 2
tuning_seeds: 1
checkpoint_ratio: 2
figures: {width: 4, font: serif}
environments:
  first: &first {kind: map, path: ma carte.txt, start: [0, 0], steps: 4000, tree: false, slip: 0.1}
  moved: {<<: *first, after: first, sweep: {goal: [[6, 0]]}}
learners:
  safe: {method: q_learning, alpha: [0.001, 0.5], shield: true, label: 'Q$_0$'}
"""


def test_it_is_reported(tmp_path):
    study = Study(tmp_path / "study")
    study.write(STUDY)
    answer = study.run()
    summary = pd.read_csv(study.reports / "summary.csv")
    assert summary.learner.tolist() == ["safe", "safe", "safe (from scratch)"]
    assert summary.goal.tolist()[1:] == ["[6, 0]"] * 2
    assert summary.bad_entries.tolist() == [0, 0, 0]
    assert "and had a warm start" in answer
    assert "The best shielded value is" in answer
    first_step = pd.read_csv(study.reports / "curves.csv").query("step == 0 and seed == 0").value.tolist()
    assert first_step[1] != first_step[2]
    assert Image.open(study.reports / "sweep_moved_goal.png").width == 4 * 150
    assert "Q$_0$ (from scratch)" in (study.reports / "summary.tex").read_text()
