"""What a notebook hands over as objects, and gets back."""

import subprocess
import sys
from pathlib import Path

import gymnasium
import matplotlib as mpl
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient

import qrl

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"


@pytest.fixture(scope="module")
def runs():
    task = qrl.environment(kind="rooms", rows=1, columns=2, room_size=3, steps=2000)
    return [
        qrl.learn(task, method="q_learning", name="$5 or $6", seeds=2),
        qrl.learn(task, method="sarsa", label=r"S($\lambda$) & co", seeds=2),
    ]


def test_the_example_notebook_runs_and_shows_its_figures(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert pd.read_csv(tmp_path / "out" / "summary.csv").learner.tolist() == ["mine", "q_lambda"]


def test_rules_as_a_function_and_their_errors():
    def rules(count):
        return {} if count == 3 else {"up": [(0.5, count + 1, -1), (0.5, count, -1)]}

    assert qrl.solve(qrl.environment(kind="python", function=rules, starts=[0], discount=1)).start_value == -6
    with pytest.raises(qrl.InputError, match="ZeroDivisionError"):
        qrl.environment(kind="python", function=lambda state: 1 / state, starts=[0])
    with pytest.raises(qrl.InputError, match="starts: is required"):
        qrl.environment(kind="python", function=rules)


def test_a_class_takes_keywords_and_candidates(runs):
    class Stubborn:
        def __init__(self, task, rng, favourite):
            self.q = np.zeros((task.states, task.actions))
            self.q[:, favourite] = 1

        def act(self, state, legal):
            return legal[0]

        def observe(self, *step):
            pass

        def action_values(self):
            return self.q

    mine = qrl.learn(runs[0].task, method=Stubborn, favourite=[3, 1], seeds=1, tuning_seeds=1, steps=10)
    assert (mine.name, mine.settings["options"]) == ("Stubborn", {"favourite": 1})
    assert qrl.learn(mine.task, method=Stubborn, after=mine, steps=10).settings["options"] == {"favourite": 1}


def test_an_environment_object_keeps_its_changes_and_is_never_stepped():
    lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    assert qrl.solve(qrl.environment(kind="gymnasium", env=lake, discount=0.5)).start_value == 0.5
    doubled = gymnasium.wrappers.TransformReward(lake, lambda reward: 2 * reward)
    with pytest.raises(qrl.InputError, match="wrapped in TransformReward"):
        qrl.environment(kind="gymnasium", env=doubled)
    live = qrl.environment(kind="gymnasium", env=doubled, live=True, target=2, episodes=2)
    assert qrl.learn(live, method="q_learning", seeds=1, steps=200).summary.final_value[0] == 2
    assert not hasattr(lake.unwrapped, "s")


def test_a_policy_in_any_form_is_matched_by_name(grid, runs):
    task, mine = runs[0].task, runs[0]
    assert task.start_value(qrl.evaluate(task, mine.policy(seed=1))) == pytest.approx(mine.results.values[1, -1])
    assert (qrl.evaluate(task, mine.policy().iloc[::-1]) == qrl.evaluate(task, mine)).all()

    assert (qrl.evaluate(task, mine.q()) == qrl.evaluate(task, mine)).all()

    wide, narrow = grid("...\n..G", discount=1), grid("#..\n#.G", discount=1)
    optimum = qrl.solve(wide)
    for policy in (optimum, optimum.policy, {"(1,0)": "right", "(2,0)": "down", "(1,1)": "right"}):
        assert qrl.evaluate(narrow, policy).tolist() == [-2, -1, -1, 0]


def test_a_policy_from_another_layout_of_the_same_size_is_refused(grid):
    upper, lower = grid("...\n.#G"), grid(".#.\n..G")
    with pytest.raises(qrl.InputError, match=r"no state '\(1,1\)'"):
        qrl.evaluate(lower, qrl.solve(upper).policy)
    with pytest.raises(qrl.InputError, match="'right' is not among the legal actions"):
        qrl.evaluate(lower, dict.fromkeys(lower.state_names, "right"))


def test_plotting_changes_no_global_setting(runs):
    program = "import matplotlib as m, qrl; old = dict(m.rcParams.copy()); qrl.plot, qrl.report"
    subprocess.run([sys.executable, "-c", f"{program}; assert old == dict(m.rcParams.copy())"], check=True)
    before = dict(mpl.rcParams.copy())
    qrl.plot(*runs, font="serif")
    assert dict(mpl.rcParams.copy()) == before


def test_labels_are_mathematics_and_names_stay_text(runs):
    texts = qrl.plot(*runs).legends[0].get_texts()
    assert [text.get_text() for text in texts] == [r"\$5 or \$6", r"S($\lambda$) & co"]
    with pytest.raises(qrl.InputError, match="label: matplotlib cannot set"):
        qrl.plot(qrl.learn(runs[0].task, method="sarsa", label=r"$\input{x}$", seeds=1))


def test_it_draws_on_the_users_axes(runs):
    figure = Figure((5, 2))
    left, right = figure.subplots(1, 2)
    assert qrl.plot(runs[0].task, ax=left) is qrl.plot(*runs, ax=right, figure="regret") is figure
    assert (len(left.images), len(right.lines), figure.get_figheight()) == (1, 2, 2)


def test_width_font_and_style(runs, write):
    style = write("paper.mplstyle", "\ufeffaxes.facecolor: yellow\r\nfont.size: 20\r\n")
    figure = qrl.plot(*runs, width=3.3, font="DejaVu Serif", font_size=7, style=style)
    label = figure.axes[0].xaxis.label
    assert (figure.get_figwidth(), label.get_fontname(), label.get_fontsize()) == (3.3, "DejaVu Serif", 7)
    assert figure.axes[0].get_facecolor() == (1, 1, 0, 1)
    for settings, why in [
        ({"font": "No Such Font"}, "not installed"),
        ({"style": write("key.mplstyle", "axes.facecolour: red")}, "no setting 'axes.facecolour'"),
        ({"style": write("value.mplstyle", "lines.linewidth: thick")}, "line 1"),
    ]:
        with pytest.raises(qrl.InputError, match=why):
            qrl.plot(*runs, **settings)


def test_a_report_keeps_the_users_files_and_sets_labels_in_latex(runs, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    assert qrl.report(*runs, path=tmp_path) == tmp_path / "index.html"
    assert (tmp_path / "summary.csv.kept").read_text() == "mine"
    table = (tmp_path / "summary.tex").read_text()
    assert r"\$5 or \$6 &" in table
    assert r"S($\lambda$) \& co &" in table
    with pytest.raises(qrl.InputError, match="share a name"):
        qrl.report(runs[0], runs[0], path=tmp_path)


def test_rliable_takes_the_scores_and_agrees(runs, tmp_path):
    library, metrics = pytest.importorskip("rliable.library"), pytest.importorskip("rliable.metrics")
    tasks = runs[0].task, qrl.environment(kind="hanoi", disks=3)
    early = [qrl.learn(task, method=name, steps=600, seeds=8) for task in tasks for name in ("q_learning", "sarsa")]
    qrl.report(*early, path=tmp_path)
    stored = np.load(tmp_path / "scores.npz")
    scores = dict(zip(stored["learners"], stored["scores"], strict=True))
    theirs, _ = library.get_interval_estimates(scores, lambda each: np.array([metrics.aggregate_iqm(each)]), reps=50)
    ours = pd.read_csv(tmp_path / "interquartile_mean.csv").query("share_of_steps == 1").interquartile_mean
    assert ours.max() > 0
    assert stored["scores"].std() > 0.1
    assert ours.tolist() == pytest.approx([theirs[name][0] for name in scores])


def test_checkpoints_lie_as_far_apart_as_asked(runs):
    coarse = qrl.learn(runs[0].task, method="sarsa", seeds=1, steps=100, checkpoint_ratio=2)
    fine = qrl.learn(runs[0].task, method="sarsa", seeds=1, steps=14, checkpoint_ratio=1.01)
    assert (coarse.results.steps.tolist(), fine.results.steps.tolist()) == (
        [0, 10, 20, 40, 80, 100],
        [0, *range(10, 15)],
    )
